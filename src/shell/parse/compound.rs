//! The commands that hold other commands.

use super::Parser;
use crate::shell::syntax::{Arm, Node, Part, Text, plain};

impl Parser<'_> {
    pub(super) fn command(&mut self) -> Node {
        let keyword = self.keyword();
        let read: fn(&mut Self) -> Node = match keyword {
            "{" => |parser| parser.closed_by("}"),
            "if" => Self::if_rest,
            "while" => {
                |parser| Node::While { condition: parser.list().into(), body: parser.body().into() }
            }
            "until" => |parser| {
                let condition = Node::Not(parser.list().into()).into();
                Node::While { condition, body: parser.body().into() }
            },
            "for" | "select" => Self::for_rest,
            "repeat" => |parser| {
                let condition = Node::Arithmetic(parser.argument()).into();
                Node::While { condition, body: parser.body().into() }
            },
            "case" => Self::case_rest,
            "function" => |parser| {
                let name = parser.argument();
                parser.eat("()");
                parser.function_body(&name)
            },
            "[[" => Self::test_rest,
            "" if self.is_at("(") => Self::bracketed,
            _ => return self.simple(),
        };
        self.cursor.eat(keyword);
        let node = self.nested(read);
        let redirects: Vec<_> = std::iter::from_fn(|| self.redirect()).flatten().collect();
        if redirects.is_empty() { node } else { Node::Redirected(node.into(), redirects) }
    }

    pub(super) fn closed_by(&mut self, closer: &str) -> Node {
        let list = self.list();
        self.expect(closer);
        list
    }

    pub(super) fn function_body(&mut self, name: &Text) -> Node {
        self.programs.push(None);
        self.skip_lines();
        Node::Function(plain(name).unwrap_or_default().into(), self.nested(Self::command).into())
    }

    fn bracketed(&mut self) -> Node {
        if let Some(expression) = self.arithmetic() {
            return Node::Arithmetic(expression);
        }
        self.eat("(");
        Node::Subshell(self.closed_by(")").into())
    }

    /// Reads the body of a loop. In zsh one command needs no `do`.
    fn body(&mut self) -> Node {
        self.eat(";");
        self.skip_lines();
        if self.eat_keyword("do") { self.closed_by("done") } else { self.chain() }
    }

    fn if_rest(&mut self) -> Node {
        let (condition, then) = (self.closed_by("then").into(), self.list().into());
        let otherwise = if self.eat_keyword("elif") {
            self.nested(Self::if_rest)
        } else {
            self.eat_keyword("else");
            self.closed_by("fi")
        };
        Node::If { condition, then, otherwise: otherwise.into() }
    }

    fn for_rest(&mut self) -> Node {
        self.skip_blanks();
        if let Some(expression) = self.arithmetic() {
            return Node::While {
                condition: Node::Arithmetic(expression).into(),
                body: self.body().into(),
            };
        }
        let name = plain(&self.argument()).unwrap_or_default().into();
        self.skip_lines();
        let mut items = Vec::new();
        if self.eat("(") {
            items = self.array();
        } else if self.eat_keyword("in") {
            while self.is_at_word() {
                self.arguments(&mut items);
            }
        } else {
            items.push(vec![Part::variable("@", true)]);
        }
        Node::For { name, items, body: self.body().into() }
    }

    fn case_rest(&mut self) -> Node {
        let (subject, mut arms) = (self.argument(), Vec::new());
        self.skip_lines();
        self.expect("in");
        self.skip_lines();
        while self.keyword() != "esac" && (self.eat("(") || self.is_at_word()) {
            let mut patterns = vec![self.argument()];
            while self.eat("|") {
                patterns.push(self.argument());
            }
            self.expect(")");
            let body = self.list();
            let end = [";;&", ";;", ";&"].into_iter().find(|end| self.eat(end));
            arms.push(Arm { patterns, body, falls_through: end.is_some_and(|end| end != ";;") });
            self.skip_lines();
        }
        self.expect("esac");
        Node::Case { subject, arms }
    }

    /// Reads what follows `[[`. With brackets in it, it is taken for one test that cannot be decided.
    fn test_rest(&mut self) -> Node {
        let mut words = Vec::new();
        self.skip_lines();
        while !self.cursor.rest.is_empty() && self.keyword() != "]]" {
            words.push(self.word(b" \t\r\n"));
            self.skip_lines();
        }
        self.expect("]]");
        let has = |wanted| words.iter().any(|word| plain(word) == Some(wanted));
        let has_brackets =
            words.iter().any(|word| plain(word).is_some_and(|word| word.starts_with('(')));
        if has_brackets || (has("&&") && has("||")) {
            return Node::Test(words);
        }
        let (is_and, mut tests) = (has("&&"), vec![Vec::new()]);
        for word in words {
            match (plain(&word), tests.last_mut()) {
                (Some("&&" | "||"), _) | (_, None) => tests.push(Vec::new()),
                (_, Some(test)) => test.push(word),
            }
        }
        let first = Node::Test(tests.remove(0));
        Node::Chain(
            first.into(),
            tests.into_iter().map(|test| (is_and, Node::Test(test))).collect(),
        )
    }
}
