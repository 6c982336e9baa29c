//! Takes one word apart into literal text and expansions.

use super::Parser;
use crate::shell::cursor::unescape;
use crate::shell::limits;
use crate::shell::syntax::{Node, Parameter, Part, PartKind, Text, name_length};

/// These end a word, unless they are quoted.
pub const ENDS: &[u8] = b" \t\r\n;&|()<>";

const EXTENDED_GLOB: [char; 5] = ['*', '?', '@', '+', '!'];
const OPERATORS: [&str; 15] =
    [":-", ":=", ":+", ":?", "##", "%%", "//", "-", "=", "+", "?", "#", "%", "/", ":"];

pub fn literal(text: &str) -> Text {
    vec![Part { kind: PartKind::Literal(text.into()), quoted: true }]
}

impl<'a> Parser<'a> {
    pub(super) fn word(&mut self, ends: &[u8]) -> Text {
        self.words += 1;
        if self.words > limits::WORDS {
            self.give_up(format!("it has more than {} words", limits::WORDS));
        }
        let (start, mut parts) = (self.cursor.rest, Vec::with_capacity(1));
        if let [b'~', after @ ..] = start.as_bytes()
            && after.first().is_none_or(|next| *next == b'/' || ends.contains(next))
        {
            self.cursor.next();
            parts.push(Part::variable("HOME", true));
        }
        loop {
            let taken = &start[..start.len() - self.cursor.rest.len()];
            match self.cursor.rest.as_bytes() {
                [b'<' | b'>', b'(', ..] => {
                    self.cursor.rest = &self.cursor.rest[2..];
                    let commands = self.nested(|parser| parser.closed_by(")"));
                    parts.push(Part { kind: PartKind::Process(commands.into()), quoted: true });
                }
                // An extended glob, or in zsh the qualifier of a glob. Either makes it fit fewer names.
                [b'(', next, ..] if *next != b')' && ends == ENDS && is_glob(taken) => {
                    self.cursor.until(")");
                    push(
                        &mut parts,
                        if taken.ends_with(EXTENDED_GLOB) { "(*)" } else { "" },
                        false,
                    );
                }
                [first, ..] if !ends.contains(first) => self.unquoted(ends, &mut parts),
                _ => return parts,
            }
        }
    }

    fn unquoted(&mut self, ends: &[u8], parts: &mut Text) {
        let start = self.cursor.rest;
        match self.cursor.next() {
            Some('\'') => {
                self.is_malformed |= !self.cursor.rest.contains('\'');
                push(parts, self.cursor.until("'"), true);
            }
            Some('"') => self.in_quotes(b'"', parts),
            Some('\\') if self.cursor.eat("\n") => {}
            Some('\\') => push(parts, self.one(), true),
            Some('$') if self.cursor.eat("'") => {
                push(parts, &unescape(self.cursor.until_unescaped('\'')), true);
            }
            Some('$') if self.cursor.rest.starts_with('"') => {}
            Some(opener @ ('$' | '`')) => {
                parts.push(self.nested(|parser| parser.expansion(opener, false)));
            }
            _ => push(
                parts,
                self.run_from(start, |byte| ends.contains(byte) || b"'\"\\$`<>".contains(byte)),
                false,
            ),
        }
    }

    /// Reads up to `end`, or with a zero, all that is left.
    fn in_quotes(&mut self, end: u8, parts: &mut Text) {
        if self.cursor.rest.starts_with('"') {
            push(parts, "", true);
        }
        loop {
            let start = self.cursor.rest;
            match self.cursor.next() {
                None => return self.is_malformed |= end != 0,
                Some('"') if end != 0 => return,
                Some('\\') if self.cursor.eat("\n") => {}
                Some('\\') if self.cursor.rest.starts_with(['$', '`', '\\', end.into()]) => {
                    push(parts, self.one(), true);
                }
                Some(opener @ ('$' | '`')) => {
                    parts.push(self.nested(|parser| parser.expansion(opener, true)));
                }
                Some(_) => push(parts, self.run_from(start, |byte| b"\"\\$`".contains(byte)), true),
            }
        }
    }

    /// Reads a heredoc or an arithmetic expression, in which quotes are plain characters.
    pub(super) fn unquoted_body(&mut self) -> Text {
        let mut parts = Vec::new();
        self.in_quotes(0, &mut parts);
        parts
    }

    fn one(&mut self) -> &'a str {
        let start = self.cursor.rest;
        self.cursor.next();
        self.run_from(start, |_| true)
    }

    /// Moves on to the next byte that `is_special`, and returns all since `start`.
    fn run_from(&mut self, start: &'a str, is_special: impl Fn(&u8) -> bool) -> &'a str {
        let rest = self.cursor.rest;
        self.cursor.rest =
            &rest[rest.as_bytes().iter().position(is_special).unwrap_or(rest.len())..];
        &start[..start.len() - self.cursor.rest.len()]
    }

    fn expansion(&mut self, opener: char, quoted: bool) -> Part {
        let kind = if opener == '`' {
            let escaped = self.cursor.until_unescaped('`');
            let script = escaped.replace("\\`", "`").replace("\\$", "$").replace("\\\\", "\\");
            let script = if quoted { script.replace("\\\"", "\"") } else { script };
            self.programs.push(None);
            // Bash parses these only when it gets there, and goes on if it cannot. So does `eval`.
            let words = vec![literal("eval"), literal(&script)];
            let (assignments, redirects) = (Vec::new(), Vec::new());
            PartKind::Command(Node::Simple { assignments, words, redirects }.into())
        } else if let Some(expression) = self.arithmetic() {
            PartKind::Arithmetic(expression)
        } else if self.cursor.eat("(") {
            PartKind::Command(self.closed_by(")").into())
        } else if self.cursor.eat("{") {
            PartKind::Parameter(self.braced().into())
        } else {
            match self.name(false) {
                "" => PartKind::Literal("$".into()),
                // In zsh, `$file:t` is a part of the value.
                _ if matches!(
                    self.cursor
                        .rest
                        .strip_prefix(':')
                        .map_or("", |rest| &rest[..name_length(rest)]),
                    "t" | "h" | "l" | "u" | "r"
                ) =>
                {
                    self.cursor.rest = &self.cursor.rest[2..];
                    return Part::variable("", quoted);
                }
                name => return Part::variable(name, quoted),
            }
        };
        Part { kind, quoted }
    }

    /// Takes `((...))`, unless the brackets turn out to be those of two subshells.
    pub(super) fn arithmetic(&mut self) -> Option<Text> {
        let inner = self.cursor.rest.strip_prefix("((")?;
        let mut open = 1;
        let end = inner.bytes().take(limits::ARITHMETIC).position(|byte| {
            open += i32::from(byte == b'(') - i32::from(byte == b')');
            open == 0
        })?;
        self.cursor.rest = inner[end..].strip_prefix("))")?;
        Some(self.apart(&inner[..end], Parser::unquoted_body))
    }

    fn braced(&mut self) -> Parameter {
        let mut parameter = Parameter::default();
        // Zsh splits a value only when it is asked to, as bash always does.
        let is_plain =
            self.cursor.eat("=") || self.cursor.eat("(z)") || self.cursor.rest.starts_with("#}");
        if !is_plain && self.cursor.eat("#") {
            parameter.operator = "len";
        }
        parameter.name = self.name(true).into();
        if self.cursor.eat("[") {
            parameter.index = Some(self.word(b"]"));
            self.cursor.next();
        }
        if parameter.operator.is_empty() && !self.cursor.rest.starts_with('}') {
            parameter.operator =
                OPERATORS.into_iter().find(|mark| self.cursor.eat(mark)).unwrap_or("other");
        }
        parameter.argument = self.word(b"}");
        self.is_malformed |= !self.cursor.eat("}");
        parameter
    }

    fn name(&mut self, braced: bool) -> &'a str {
        let length = match self.cursor.rest.bytes().next() {
            Some(b'0'..=b'9') if !braced => 1,
            Some(b'@' | b'*' | b'#' | b'?' | b'$' | b'!' | b'-') => 1,
            _ => name_length(self.cursor.rest),
        };
        let (name, rest) = self.cursor.rest.split_at(length);
        self.cursor.rest = rest;
        name
    }
}

fn is_glob(word: &str) -> bool {
    word.ends_with(EXTENDED_GLOB)
        || word.bytes().rev().take(limits::ROUNDS).any(|byte| byte == b'*')
}

fn push(parts: &mut Text, text: &str, quoted: bool) {
    match parts.last_mut() {
        Some(Part { kind: PartKind::Literal(last), quoted: same }) if *same == quoted => {
            last.push_str(text);
        }
        _ => parts.push(Part { kind: PartKind::Literal(text.into()), quoted }),
    }
}
