//! Reads bash, and the common forms of zsh, in one pass.
//!
//! It is our own because of what a gate needs of it. It takes linear time on any text, and it never
//! gives up: whatever it cannot make sense of is skipped, and the commands around that are kept.

mod braces;
mod compound;
mod simple;
mod words;

use std::cell::OnceCell;
use std::mem;
use std::rc::Rc;

use memchr::memmem;

use super::cursor::Cursor;
use super::limits;
use super::syntax::{Node, Text};

/// These end the list of commands that comes before them.
const CLOSERS: [&str; 8] = ["then", "elif", "else", "fi", "do", "done", "esac", "}"];

#[derive(Default)]
struct Parser<'a> {
    cursor: Cursor<'a>,
    /// The heredocs whose bodies follow this line, each with its delimiter as it was typed.
    heredocs: Vec<(&'a str, Rc<OnceCell<Text>>)>,
    depth: usize,
    words: usize,
    is_malformed: bool,
    /// In a long text, how much of it is left at each sign of what a glance looks for, least first.
    signs: Option<Vec<usize>>,
    /// The program of each simple command so far; `None` for one that must not be passed over.
    programs: Vec<Option<String>>,
    /// The limit that the text has passed, as it reads after "because".
    past_limit: Option<String>,
}

/// Fails only for text that is past a limit.
pub fn parse(text: &str, signs: &str) -> Result<Node, String> {
    if text.len() > limits::TEXT {
        return Err(format!("it is longer than {} MB", limits::TEXT >> 20));
    }
    let mut parser = Parser { cursor: Cursor::new(text), ..Parser::default() };
    if text.len() > limits::SHORT_TEXT {
        let text = text.to_ascii_lowercase();
        let found =
            signs.split_whitespace().flat_map(|sign| memmem::find_iter(text.as_bytes(), sign));
        parser.signs.insert(found.map(|at| text.len() - at).collect()).sort_unstable();
    }
    let script = parser.script();
    match parser.past_limit {
        Some(why) => Err(why),
        None if parser.is_malformed => Ok(Node::Malformed(script.into())),
        None => Ok(script),
    }
}

impl<'a> Parser<'a> {
    fn script(&mut self) -> Node {
        let mut lists = vec![self.list()];
        while !self.cursor.rest.is_empty() {
            self.is_malformed = true;
            self.cursor.rest = &self.cursor.rest[self.keyword().len().max(1)..];
            lists.push(self.list());
        }
        Node::Sequence(lists)
    }

    /// Reads commands up to whatever closes them.
    fn list(&mut self) -> Node {
        let mut nodes = Vec::new();
        loop {
            self.skip_lines();
            let rest = self.cursor.rest;
            if matches!(rest.as_bytes(), [] | [b')', ..] | [b';', b';' | b'&', ..])
                || CLOSERS.contains(&self.keyword())
            {
                return Node::Sequence(nodes);
            }
            if self.cursor.eat(";") {
                continue;
            }
            let (first, node) = (self.programs.len(), self.chain());
            let node = match self.quiet_programs(rest, first) {
                Some(programs) => Node::Quiet(node.into(), programs),
                None => node,
            };
            let is_background = self.eat("&!") || self.eat("&|") || self.eat("&");
            nodes.push(if is_background { Node::Background(node.into()) } else { node });
        }
    }

    /// Returns the programs from the index `first` on, if all that was read since `start` is quiet.
    fn quiet_programs(&self, start: &str, first: usize) -> Option<Vec<String>> {
        let signs = self.signs.as_ref()?;
        let next = signs.get(signs.partition_point(|left| *left <= self.cursor.rest.len()));
        next.is_none_or(|left| *left > start.len())
            .then(|| self.programs[first..].iter().cloned().collect())?
    }

    fn chain(&mut self) -> Node {
        let (first, mut links) = (self.pipeline(), Vec::new());
        while let Some(operator) = ["&&", "||"].into_iter().find(|operator| self.eat(operator)) {
            self.skip_lines();
            links.push((operator == "&&", self.pipeline()));
        }
        if links.is_empty() { first } else { Node::Chain(first.into(), links) }
    }

    fn pipeline(&mut self) -> Node {
        let mut is_negated = false;
        loop {
            match self.keyword() {
                "!" => is_negated = !is_negated,
                // With options it is the program of that name.
                "time" if !self.cursor.rest[4..].trim_start().starts_with('-') => {}
                "coproc" | "nocorrect" => {}
                _ => break,
            }
            self.cursor.rest = &self.cursor.rest[self.keyword().len()..];
        }
        let mut stages = vec![self.command()];
        while !self.is_at("||") && (self.eat("|&") || self.eat("|")) {
            self.skip_lines();
            stages.push(self.command());
        }
        let node = if stages.len() == 1 { stages.remove(0) } else { Node::Pipeline(stages) };
        if is_negated { Node::Not(node.into()) } else { node }
    }

    /// Reads a construct that may hold others. The stack cannot grow without a bound.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        self.depth += 1;
        if self.depth > limits::SYNTAX_DEPTH {
            self.give_up(format!("it is nested more than {} deep", limits::SYNTAX_DEPTH));
        }
        let read = read(self);
        self.depth -= 1;
        read
    }

    /// Reads `text`, which was cut out of the script, as a whole of its own.
    fn apart<'b, T>(&mut self, text: &'b str, read: impl FnOnce(&mut Parser<'b>) -> T) -> T {
        let (depth, words) = (self.depth, self.words);
        let mut inner = Parser { cursor: Cursor::new(text), depth, words, ..Parser::default() };
        let read = inner.nested(read);
        self.words = inner.words;
        self.is_malformed |= inner.is_malformed;
        inner.past_limit.into_iter().for_each(|why| self.give_up(why));
        read
    }

    fn give_up(&mut self, why: String) {
        (self.past_limit, self.cursor.rest) = (Some(why), "");
    }

    /// Skips blanks, and a comment.
    fn skip_blanks(&mut self) {
        loop {
            let rest = self.cursor.rest;
            self.cursor.rest = match rest.as_bytes() {
                [b' ' | b'\t' | b'\r', ..] => &rest[1..],
                [b'\\', b'\n', ..] => &rest[2..],
                [b'#', ..] => &rest[rest.find('\n').unwrap_or(rest.len())..],
                _ => return,
            };
        }
    }

    fn skip_lines(&mut self) {
        while self.eat("\n") {
            for (delimiter, body) in mem::take(&mut self.heredocs) {
                body.get_or_init(|| self.heredoc(delimiter));
            }
        }
    }

    fn is_at(&mut self, start: &str) -> bool {
        self.skip_blanks();
        self.cursor.rest.starts_with(start)
    }

    fn eat(&mut self, start: &str) -> bool {
        self.skip_blanks();
        self.cursor.eat(start)
    }

    /// Returns the next word without taking it, if it is short enough to be a keyword.
    fn keyword(&mut self) -> &'a str {
        self.skip_blanks();
        let rest = self.cursor.rest;
        let length = rest.bytes().take(10).take_while(|byte| !words::ENDS.contains(byte)).count();
        rest.get(..length).unwrap_or_default()
    }

    fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.keyword() == keyword && self.cursor.eat(keyword)
    }

    fn expect(&mut self, closer: &str) {
        self.is_malformed |= !(self.eat_keyword(closer) || (closer == ")" && self.eat(")")));
    }
}
