//! A simple command: its assignments, its words and its redirections.

use std::cell::OnceCell;
use std::rc::Rc;

use super::words::{self, ENDS};
use super::{Parser, braces};
use crate::shell::limits;
use crate::shell::syntax::{
    Assignment, Node, Part, Redirect, Text, Value, is_name, name_length, plain,
};

const REDIRECTIONS: [&str; 12] =
    ["<<<", "<<-", "<<", "<>", "<&", "<", "&>>", "&>", ">>", ">&", ">|", ">"];

impl Parser<'_> {
    pub(super) fn simple(&mut self) -> Node {
        let (mut assignments, mut words, mut redirects) = (Vec::new(), Vec::new(), Vec::new());
        let mut values = Vec::new();
        loop {
            let first = words.first().and_then(plain);
            let declares =
                matches!(first, Some("export" | "local" | "declare" | "typeset" | "readonly"));
            if let Some(redirect) = self.redirect() {
                redirects.extend(redirect);
            } else if (words.is_empty() || declares)
                && let Some(assignment) = self.assignment()
            {
                // `local a=$1` is read as `local a; a=$1`, which gives its value the rules of an assignment.
                words.extend(declares.then(|| words::literal(&assignment.name)));
                if declares { &mut values } else { &mut assignments }.push(assignment);
            } else if words.len() == 1 && (self.eat("()") || self.eat("( )")) {
                return self.function_body(&words[0]);
            } else if self.is_at_word() && self.keyword() != "}" {
                self.arguments(&mut words);
            } else {
                break;
            }
        }
        // Zsh has brackets in places where bash has none.
        self.is_malformed |= self.is_at("(");
        // What a heredoc holds comes after the command's own text.
        let program = words.first().map_or(Some(""), plain).filter(|_| self.heredocs.is_empty());
        self.programs.push(program.map(Into::into));
        let simple = Node::Simple { assignments, words, redirects };
        if values.is_empty() { simple } else { Node::Declared(simple.into(), values) }
    }

    pub(super) fn is_at_word(&mut self) -> bool {
        self.skip_blanks();
        match self.cursor.rest.as_bytes() {
            [b'<' | b'>', b'(', ..] => true,
            [first, ..] => !ENDS.contains(first),
            [] => false,
        }
    }

    pub(super) fn argument(&mut self) -> Text {
        self.skip_blanks();
        self.word(ENDS)
    }

    /// Reads one word, which braces may turn into several arguments.
    pub(super) fn arguments(&mut self, words: &mut Vec<Text>) {
        let start = self.cursor.rest;
        let word = self.word(ENDS);
        match braces::expand(&start[..start.len() - self.cursor.rest.len()]) {
            Some(choices) => {
                words.extend(choices.iter().map(|raw| self.apart(raw, |inner| inner.word(&[]))));
            }
            None => words.push(word),
        }
    }

    /// Reads words up to the `)` that closes them.
    pub(super) fn array(&mut self) -> Vec<Text> {
        let mut items = Vec::new();
        self.skip_lines();
        while self.is_at_word() {
            self.arguments(&mut items);
            self.skip_lines();
        }
        self.expect(")");
        items
    }

    fn assignment(&mut self) -> Option<Assignment> {
        let (name, rest) = self.cursor.rest.split_at(name_length(self.cursor.rest));
        let index = rest
            .strip_prefix('[')
            .and_then(|index| index.bytes().take(limits::ROUNDS).position(|byte| byte == b']'));
        let rest = &rest[index.map_or(0, |length| length + 2)..];
        self.cursor.rest =
            rest.strip_prefix('+').unwrap_or(rest).strip_prefix('=').filter(|_| is_name(name))?;
        // Keys and indices are not kept, so an array that is given any has unknown items.
        let unknown = || vec![Part::variable("", false)];
        let value = if self.cursor.eat("(") {
            let has_keys = self.cursor.rest.trim_start().starts_with('[');
            Value::Array(self.array().into_iter().chain(has_keys.then(unknown)).collect())
        } else if index.is_some() {
            Value::Array(vec![self.word(ENDS), unknown()])
        } else {
            Value::Scalar(self.word(ENDS))
        };
        Some(Assignment {
            name: name.into(),
            appends: index.is_some() || rest.starts_with('+'),
            value,
        })
    }

    /// Reads a redirection, if one comes next. One that only joins two streams is `Some(None)`.
    #[expect(clippy::option_option, reason = "as described")]
    pub(super) fn redirect(&mut self) -> Option<Option<Redirect>> {
        self.skip_blanks();
        let start = self.cursor.rest;
        // The stream is a number, or as in `{lock}>file` a variable that gets one.
        let named = start.strip_prefix('{').map(|name| name_length(name) + 2);
        let named = named.filter(|length| start.as_bytes().get(length - 1) == Some(&b'}'));
        let digits = start.bytes().take(3).take_while(u8::is_ascii_digit).count();
        let (stream, rest) = start.split_at(named.unwrap_or(digits));
        if !rest.starts_with(['<', '>', '&']) || rest[1..].starts_with('(') {
            return None;
        }
        let operator = REDIRECTIONS.into_iter().find(|operator| rest.starts_with(operator))?;
        self.cursor.rest = &rest[operator.len()..];
        self.skip_blanks();
        let start = self.cursor.rest;
        let mut word = self.word(ENDS);
        let is_stream = plain(&word).is_some_and(|word| word == "-" || word.parse::<u8>().is_ok());
        let is_stdout = matches!(stream, "" | "1");
        Some(match operator {
            ">&" if is_stream => is_stdout.then_some(Redirect::Divert),
            "<&" => None,
            "<<" | "<<-" => {
                let body = Rc::new(OnceCell::new());
                self.heredocs.push((&start[..start.len() - self.cursor.rest.len()], body.clone()));
                Some(Redirect::Input(body))
            }
            "<<<" => {
                word.extend(words::literal("\n"));
                Some(Redirect::Input(Rc::new(word.into())))
            }
            "<" => Some(Redirect::Read { file: word, is_stdin: matches!(stream, "" | "0") }),
            _ => Some(Redirect::Write {
                file: word,
                is_stdout,
                appends: matches!(operator, ">>" | "&>>" | "<>"),
            }),
        })
    }

    /// Reads a body up to its delimiter, which the `)` of a substitution may follow at once.
    pub(super) fn heredoc(&mut self, typed: &str) -> Text {
        let (delimiter, text) = (typed.replace(['\'', '"', '\\'], ""), self.cursor.rest);
        let mut length = 0;
        self.cursor.rest = "";
        for line in text.split_inclusive('\n') {
            if let Some(rest) = line.trim_start_matches('\t').strip_prefix(&delimiter)
                && (matches!(rest, "" | "\n" | "\r\n") || (rest.starts_with(')') && self.depth > 0))
            {
                let taken =
                    if rest.starts_with(')') { line.len() - rest.len() } else { line.len() };
                self.cursor.rest = &text[length + taken..];
                break;
            }
            length += line.len();
        }
        if delimiter == typed {
            self.apart(&text[..length], Parser::unquoted_body)
        } else {
            words::literal(&text[..length])
        }
    }
}
