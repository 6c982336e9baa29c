//! Takes one word apart into literal text and expansions.
//!
//! The parser's own account of a word will not do: it leaves backticks, heredocs, `${x:-...}` and
//! deeply nested substitutions as plain text, and each of those can run a command.

use super::cursor::{Cursor, unescape};
use super::syntax::{self, Node, Parsed};
use super::{UNKNOWN, limits};

pub type Text = Vec<Part>;

#[derive(Debug, PartialEq, Eq)]
pub struct Part {
    pub kind: PartKind,
    pub quoted: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub enum PartKind {
    Literal(String),
    Parameter(Parameter),
    Command(Node),
    /// `<(...)` or `>(...)`.
    Process(Node),
    Arithmetic(Text),
}

/// `${NAME[INDEX] OPERATOR ARGUMENT}`. A leading `#` or `!` counts as the operator `len` or `ref`.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Parameter {
    pub name: String,
    pub index: Option<Text>,
    pub operator: &'static str,
    pub argument: Text,
}

const OPERATORS: [&str; 19] = [
    ":-", ":=", ":+", ":?", "##", "%%", "//", "^^", ",,", "-", "=", "+", "?", "#", "%", "/", ":",
    "@", "^",
];

impl Part {
    pub fn quoted(text: &str) -> Self {
        Self { kind: PartKind::Literal(text.into()), quoted: true }
    }
}

pub fn is_name(text: &str) -> bool {
    !text.is_empty() && name_length(text) == text.len() && !text.as_bytes()[0].is_ascii_digit()
}

fn name_length(text: &str) -> usize {
    text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count()
}

pub fn word(raw: &str) -> Parsed<Text> {
    Cursor::new(raw).word(&[])
}

/// Reads an argument, which braces may turn into several.
pub fn words(raw: &str) -> Parsed<Vec<Text>> {
    let (mut done, mut waiting) = (Vec::new(), vec![raw.to_owned()]);
    while let Some(next) = waiting.pop() {
        match super::braces::expand_first(&next) {
            Some(_) if done.len() + waiting.len() > limits::ROUNDS => {
                return Ok(vec![
                    word(&format!("{}{UNKNOWN}", &raw[..raw.find('{').unwrap_or(0)]))
                        .or_else(|_| word(raw))?,
                ]);
            }
            Some(choices) => waiting.extend(choices.into_iter().rev()),
            None => done.push(word(&next)?),
        }
    }
    Ok(done)
}

/// Reads what stands between the brackets of an array.
pub fn list(raw: &str) -> Parsed<Vec<Text>> {
    let mut cursor = Cursor::new(raw.trim_start());
    let mut items = Vec::new();
    while !cursor.rest.is_empty() {
        if cursor.rest.starts_with('#') {
            cursor.until("\n");
        } else {
            items.push(cursor.word(&[' ', '\t', '\n'])?);
        }
        cursor.rest = cursor.rest.trim_start();
    }
    Ok(items)
}

/// Reads a heredoc or an arithmetic expression, in which quotes are plain characters.
pub fn body(raw: &str) -> Parsed<Text> {
    let mut parts = Vec::new();
    Cursor::new(raw).in_quotes(None, &mut parts)?;
    Ok(parts)
}

impl<'a> Cursor<'a> {
    fn word(&mut self, stops: &[char]) -> Parsed<Text> {
        let mut parts = Vec::new();
        if let Some(after) = self.rest.strip_prefix('~')
            && (after.is_empty() || after.starts_with('/') || after.starts_with(stops))
        {
            self.rest = after;
            let home = Parameter { name: "HOME".into(), ..Parameter::default() };
            parts.push(Part { kind: PartKind::Parameter(home), quoted: true });
        }
        while !self.rest.starts_with(stops)
            && let Some(c) = self.next()
        {
            match c {
                '\'' => push(&mut parts, self.until("'"), true),
                '"' => self.in_quotes(Some('"'), &mut parts)?,
                '\\' if self.eat("\n") => {}
                '\\' => push_char(&mut parts, self.next().unwrap_or(c), true),
                '$' if self.eat("'") => {
                    push(&mut parts, &unescape(self.until_unescaped('\'')), true);
                }
                '$' if self.rest.starts_with('"') => {}
                '$' | '`' => self.expansion(c, false, &mut parts)?,
                '<' | '>' if self.eat("(") => {
                    parts.push(Part { kind: PartKind::Process(self.commands()?), quoted: true });
                }
                _ => push_char(&mut parts, c, false),
            }
        }
        Ok(parts)
    }

    fn in_quotes(&mut self, end: Option<char>, parts: &mut Text) -> Parsed<()> {
        let mut is_empty = true;
        while let Some(c) = self.next().filter(|c| Some(*c) != end) {
            is_empty = false;
            match c {
                '\\' if self.eat("\n") => {}
                '\\' if self.rest.starts_with(['$', '`', '\\', end.unwrap_or('$')]) => {
                    push_char(parts, self.next().unwrap_or(c), true);
                }
                '$' | '`' => self.expansion(c, true, parts)?,
                _ => push_char(parts, c, true),
            }
        }
        if is_empty {
            push(parts, "", true);
        }
        Ok(())
    }

    fn expansion(&mut self, opener: char, quoted: bool, parts: &mut Text) -> Parsed<()> {
        self.depth += 1;
        if self.depth > limits::NESTING {
            return Err(limits::too_deep());
        }
        let kind = if opener == '`' {
            self.backticks(quoted)
        } else if let Some(expression) = self.arithmetic() {
            let mut inner = Vec::new();
            Cursor { rest: expression, depth: self.depth }.in_quotes(None, &mut inner)?;
            PartKind::Arithmetic(inner)
        } else if self.eat("(") {
            PartKind::Command(self.commands()?)
        } else if self.eat("{") {
            PartKind::Parameter(self.braced()?)
        } else {
            match self.name(false) {
                "" => PartKind::Literal("$".into()),
                name => {
                    PartKind::Parameter(Parameter { name: name.into(), ..Parameter::default() })
                }
            }
        };
        self.depth -= 1;
        parts.push(Part { kind, quoted });
        Ok(())
    }

    fn backticks(&mut self, quoted: bool) -> PartKind {
        let mut inner = Cursor::new(self.until_unescaped('`'));
        let mut script = String::new();
        while let Some(c) = inner.next() {
            let escapes = c == '\\'
                && inner.rest.starts_with(['$', '`', '\\', if quoted { '"' } else { '$' }]);
            script.extend(if escapes { inner.next() } else { Some(c) });
        }
        // Bash parses these only when it gets there, and goes on if it cannot. So does `eval`.
        let words = vec![vec![Part::quoted("eval")], vec![Part::quoted(&script)]];
        PartKind::Command(Node::Simple { assignments: Vec::new(), words, redirects: Vec::new() })
    }

    /// Takes `((...))`, unless the brackets turn out to be a subshell in a substitution.
    fn arithmetic(&mut self) -> Option<&'a str> {
        let inner = self.rest.strip_prefix("((")?;
        let mut open = 1;
        let end = inner.bytes().position(|byte| {
            open += i32::from(byte == b'(') - i32::from(byte == b')');
            open == 0
        })?;
        self.rest = inner[end..].strip_prefix("))")?;
        Some(&inner[..end])
    }

    /// Takes commands up to the `)` that ends them.
    fn commands(&mut self) -> Parsed<Node> {
        let end = closing_bracket(self.rest).ok_or("a `$(` in it is never closed")?;
        let script = &self.rest[..end];
        self.rest = &self.rest[end + 1..];
        syntax::parse_checked(script)
    }

    fn braced(&mut self) -> Parsed<Parameter> {
        let mut parameter = Parameter::default();
        if !self.rest.get(1..).is_some_and(|rest| rest.starts_with('}')) {
            let prefix = [("#", "len"), ("!", "ref")].into_iter().find(|(mark, _)| self.eat(mark));
            parameter.operator = prefix.map_or("", |(_, operator)| operator);
        }
        parameter.name = self.name(true).into();
        if self.eat("[") {
            parameter.index = Some(self.word(&[']'])?);
            self.next();
        }
        if parameter.operator.is_empty() && !self.rest.starts_with('}') {
            parameter.operator = OPERATORS.into_iter().find(|mark| self.eat(mark)).unwrap_or("@");
        }
        parameter.argument = self.word(&['}'])?;
        self.next();
        Ok(parameter)
    }

    fn name(&mut self, braced: bool) -> &'a str {
        let length = match self.rest.bytes().next() {
            Some(b'0'..=b'9') if !braced => 1,
            Some(b'@' | b'*' | b'#' | b'?' | b'$' | b'!' | b'-') => 1,
            _ => name_length(self.rest),
        };
        let (name, rest) = self.rest.split_at(length);
        self.rest = rest;
        name
    }
}

/// Finds the first `)` that the parser does not expect. It is shown twice as much text each time,
/// so that many short substitutions in a long heredoc cost no more than their own length.
fn closing_bracket(text: &str) -> Option<usize> {
    let mut reach = 0;
    while let Some(offset) =
        text.as_bytes().get(reach..).and_then(|rest| memchr::memchr(b')', rest))
    {
        let shown = &text[..=reach + offset];
        if let Err(error) = rable::parse(shown, false)
            && error.message().contains("')'")
            && let Some((end, ')')) = shown.char_indices().nth(error.pos())
        {
            return Some(end);
        }
        reach = (shown.len() * 2).min(text.rfind(')')?).max(shown.len());
    }
    None
}

fn push(parts: &mut Text, text: &str, quoted: bool) {
    match parts.last_mut() {
        Some(Part { kind: PartKind::Literal(last), quoted: same }) if *same == quoted => {
            last.push_str(text);
        }
        _ => parts.push(Part { kind: PartKind::Literal(text.into()), quoted }),
    }
}

fn push_char(parts: &mut Text, c: char, quoted: bool) {
    push(parts, c.encode_utf8(&mut [0; 4]), quoted);
}
