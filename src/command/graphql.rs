//! The mutations in a GraphQL request.

use serde_json::Value;

use super::{Request, word};
use crate::shell::{UNKNOWN, Word};

pub struct Query<'a> {
    tokens: Vec<Token<'a>>,
    request: &'a Request,
}

impl<'a> Query<'a> {
    pub fn read(text: &'a Word, request: &'a Request) -> Self {
        Self { tokens: tokens(text.as_str()), request }
    }

    /// Returns whether nothing of it is known before the command runs.
    pub fn is_hidden(&self) -> bool {
        matches!(self.tokens[..], [Token::Name(name)] if name.contains(UNKNOWN))
    }

    /// Returns each field that has arguments, if the query is a mutation.
    pub fn mutations(&self) -> Vec<Mutation<'_>> {
        let tokens = &self.tokens;
        let mut mutations = Vec::new();
        if !tokens.contains(&Token::Name("mutation")) {
            return mutations;
        }
        for (at, pair) in tokens.windows(2).enumerate() {
            let [Token::Name(name), Token::Mark('(')] = pair else { continue };
            let is_operation = at > 0 && tokens[at - 1] == Token::Name("mutation");
            let arguments = tokens[at + 2..].split(|token| *token == Token::Mark(')')).next();
            if let Some(arguments) = arguments.filter(|_| !is_operation) {
                mutations.push(Mutation { name, arguments, request: self.request });
            }
        }
        mutations
    }
}

#[derive(PartialEq, Eq)]
enum Token<'a> {
    Name(&'a str),
    Text(&'a str),
    Mark(char),
}

/// One field of a mutation.
pub struct Mutation<'a> {
    pub name: &'a str,
    arguments: &'a [Token<'a>],
    request: &'a Request,
}

impl Mutation<'_> {
    /// Returns the argument `key`, at any depth, be it written out or passed as a variable.
    pub fn argument(&self, key: &str) -> Option<Word> {
        let variable = |name: &str| {
            let fields = &self.request.fields;
            fields
                .get("variables")
                .and_then(|variables| variables.get(name))
                .or_else(|| fields.get(name))
        };
        let written = self.arguments.windows(3).find_map(|tokens| match tokens {
            [Token::Name(name), Token::Mark(':'), value] if *name == key => Some(value),
            _ => None,
        });
        match written {
            Some(Token::Text(text)) => Some((*text).into()),
            Some(Token::Name(name)) => Some(
                name.strip_prefix('$')
                    .and_then(variable)
                    .and_then(word)
                    .unwrap_or_else(Word::unknown),
            ),
            Some(Token::Mark(_)) | None => self.arguments.iter().find_map(|token| match token {
                Token::Name(name) => nested(variable(name.strip_prefix('$')?)?, key),
                _ => None,
            }),
        }
    }
}

fn nested(value: &Value, key: &str) -> Option<Word> {
    let fields = value.as_object()?;
    fields.get(key).and_then(word).or_else(|| fields.values().find_map(|value| nested(value, key)))
}

fn tokens(mut query: &str) -> Vec<Token<'_>> {
    let is_name = |c: char| c.is_alphanumeric() || matches!(c, '_' | '$' | UNKNOWN);
    let mut tokens = Vec::new();
    while let Some(c) = query.chars().next() {
        let rest = &query[c.len_utf8()..];
        let (token, after) = if let Some(block) = query.strip_prefix("\"\"\"") {
            let (text, after) = block.split_once("\"\"\"").unwrap_or((block, ""));
            (Some(Token::Text(text)), after)
        } else if c == '"' {
            let mut is_escaped = false;
            let ends = |c| {
                let ends = c == '"' && !is_escaped;
                is_escaped = c == '\\' && !is_escaped;
                ends
            };
            let (text, after) = rest.split_once(ends).unwrap_or((rest, ""));
            (Some(Token::Text(text)), after)
        } else if c == '#' {
            (None, rest.split_once('\n').map_or("", |(_, after)| after))
        } else if is_name(c) {
            let (name, after) = query.split_at(query.find(|c| !is_name(c)).unwrap_or(query.len()));
            (Some(Token::Name(name)), after)
        } else {
            ((!c.is_whitespace()).then_some(Token::Mark(c)), rest)
        };
        tokens.extend(token);
        query = after;
    }
    tokens
}
