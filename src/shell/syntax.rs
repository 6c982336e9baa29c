//! The parser's tree, cut down to what a walk needs.

use std::rc::Rc;

use rable::{ListOperator, NodeKind};

use super::limits;
use super::quoting::{self, Part, Text};

/// Why some text could not be parsed, as it reads after "because".
pub type Parsed<T> = Result<T, String>;

#[derive(Debug, PartialEq, Eq)]
pub enum Node {
    Simple {
        assignments: Vec<Assignment>,
        words: Vec<Text>,
        redirects: Vec<Redirect>,
    },
    /// `export`, `local` or the like, and the values given to it. It succeeds whatever those do.
    Declared(Box<Node>, Vec<Assignment>),
    Sequence(Vec<Node>),
    /// Each later command runs if the success of the one before equals its flag.
    Chain(Box<Node>, Vec<(bool, Node)>),
    Pipeline(Vec<Node>),
    Not(Box<Node>),
    Subshell(Box<Node>),
    Background(Box<Node>),
    Redirected(Box<Node>, Vec<Redirect>),
    If {
        condition: Box<Node>,
        then: Box<Node>,
        otherwise: Box<Node>,
    },
    While {
        condition: Box<Node>,
        body: Box<Node>,
        /// What runs between rounds, even after `continue`.
        step: Box<Node>,
    },
    For {
        name: String,
        items: Vec<Text>,
        body: Box<Node>,
    },
    Case {
        subject: Text,
        arms: Vec<Arm>,
    },
    Function(String, Rc<Node>),
    /// One test in `[[ ]]`.
    Test {
        left: Option<Text>,
        operator: String,
        right: Text,
    },
    Arithmetic(Text),
}

#[derive(Debug, PartialEq, Eq)]
pub struct Assignment {
    pub name: String,
    pub appends: bool,
    pub value: Value,
}

impl Assignment {
    /// Returns the commands of `NAME=$(COMMANDS)`.
    pub fn lone_substitution(&self) -> Option<&Node> {
        let Value::Scalar(text) = &self.value else { return None };
        match &text[..] {
            [Part { kind: quoting::PartKind::Command(node), .. }] if !self.appends => Some(node),
            _ => None,
        }
    }

    /// Returns whether the value has no substitution that could fail.
    pub fn is_plain(&self) -> bool {
        let Value::Scalar(text) = &self.value else { return true };
        !text.iter().any(|part| matches!(part.kind, quoting::PartKind::Command(_)))
    }
}

#[derive(Debug, PartialEq, Eq)]
pub enum Value {
    Scalar(Text),
    Array(Vec<Text>),
}

#[derive(Debug, PartialEq, Eq)]
pub enum Redirect {
    Read {
        file: Text,
        is_stdin: bool,
    },
    Write {
        file: Text,
        is_stdout: bool,
        appends: bool,
    },
    /// A heredoc or a here-string.
    Input(Text),
    /// `>&2` and the like.
    Divert,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Arm {
    pub patterns: Vec<Text>,
    pub body: Node,
    pub falls_through: bool,
}

const NOTHING: Node = Node::Sequence(Vec::new());

pub fn parse(text: &str) -> Parsed<Node> {
    limits::check(text)?;
    parse_checked(text).or_else(|why| {
        with_heredocs_ended(text).and_then(|text| parse_checked(&text).ok()).ok_or(why)
    })
}

/// Bash lets `EOF)` end a heredoc and its substitution at once, and the parser does not.
fn with_heredocs_ended(text: &str) -> Option<String> {
    let (mut mended, mut delimiter) = (String::new(), "");
    for line in text.split_inclusive('\n') {
        match line
            .trim_start_matches('\t')
            .strip_prefix(delimiter)
            .filter(|_| !delimiter.is_empty())
        {
            Some(rest) if rest.starts_with(')') => mended.extend([delimiter, "\n", rest]),
            _ => mended.push_str(line),
        }
        if let Some((_, after)) = line.split_once("$(").and_then(|(_, rest)| rest.split_once("<<"))
        {
            delimiter =
                after.split_whitespace().next().unwrap_or_default().trim_matches(['-', '\'', '"']);
        }
    }
    (mended.len() != text.len()).then_some(mended)
}

/// Parses part of a text that is within the limits.
pub fn parse_checked(text: &str) -> Parsed<Node> {
    let nodes = rable::parse(text, has_extglob(text)).map_err(|error| {
        format!("line {} is not valid bash ({})", error.line(), error.message())
    })?;
    nodes.iter().map(lower).collect::<Parsed<_>>().map(Node::Sequence)
}

/// With extended globs on, `!(cmd)` would be a pattern and not a command.
pub fn has_extglob(text: &str) -> bool {
    text.contains("extglob")
}

fn lower(node: &rable::Node) -> Parsed<Node> {
    let boxed = |node| lower(node).map(Box::new);
    let (lowered, redirects): (_, &[_]) = match &node.kind {
        NodeKind::Command { assignments, words, redirects } => {
            return simple(assignments, words, redirects);
        }
        NodeKind::List { .. } => (list(node)?, &[]),
        NodeKind::Pipeline { commands, .. } => {
            (Node::Pipeline(commands.iter().map(lower).collect::<Parsed<_>>()?), &[])
        }
        NodeKind::If { condition, then_body, else_body, redirects } => {
            let otherwise = Box::new(else_body.as_deref().map_or(Ok(NOTHING), lower)?);
            (
                Node::If { condition: boxed(condition)?, then: boxed(then_body)?, otherwise },
                redirects,
            )
        }
        NodeKind::While { condition, body, redirects } => (
            Node::While {
                condition: boxed(condition)?,
                body: boxed(body)?,
                step: Box::new(NOTHING),
            },
            redirects,
        ),
        NodeKind::Until { condition, body, redirects } => {
            let condition = Box::new(Node::Not(boxed(condition)?));
            (Node::While { condition, body: boxed(body)?, step: Box::new(NOTHING) }, redirects)
        }
        NodeKind::ForArith { init, cond, incr, body, redirects } => {
            let part = |text: &str| quoting::body(text).map(Node::Arithmetic);
            let (condition, step) = (Box::new(part(cond)?), Box::new(part(incr)?));
            let rounds = Node::While { condition, body: boxed(body)?, step };
            (Node::Sequence(vec![part(init)?, rounds]), redirects)
        }
        NodeKind::For { var, words, body, redirects }
        | NodeKind::Select { var, words, body, redirects } => {
            let items = words.as_deref().map_or_else(|| quoting::words("\"$@\""), arguments)?;
            (Node::For { name: var.clone(), items, body: boxed(body)? }, redirects)
        }
        NodeKind::Case { word, patterns, redirects } => {
            let arms = patterns.iter().map(arm).collect::<Parsed<_>>()?;
            (Node::Case { subject: text(word)?, arms }, redirects)
        }
        NodeKind::Function { name, body } => {
            (Node::Function(name.clone(), lower(body)?.into()), &[])
        }
        NodeKind::Subshell { body, redirects } => (Node::Subshell(boxed(body)?), redirects),
        NodeKind::BraceGroup { body, redirects }
        | NodeKind::ConditionalExpr { body, redirects } => (lower(body)?, redirects),
        NodeKind::Coproc { command, .. } => (Node::Background(boxed(command)?), &[]),
        NodeKind::Negation { pipeline: inner } | NodeKind::CondNot { operand: inner } => {
            (Node::Not(boxed(inner)?), &[])
        }
        NodeKind::Time { pipeline: inner, .. } | NodeKind::CondParen { inner } => {
            (lower(inner)?, &[])
        }
        NodeKind::ArithmeticCommand { raw_content, redirects, .. } => {
            (Node::Arithmetic(quoting::body(raw_content)?), redirects)
        }
        NodeKind::CondAnd { left, right } => {
            (Node::Chain(boxed(left)?, vec![(true, lower(right)?)]), &[])
        }
        NodeKind::CondOr { left, right } => {
            (Node::Chain(boxed(left)?, vec![(false, lower(right)?)]), &[])
        }
        NodeKind::UnaryTest { op, operand } => {
            (Node::Test { left: None, operator: op.clone(), right: text(operand)? }, &[])
        }
        NodeKind::BinaryTest { op, left, right } => {
            (Node::Test { left: Some(text(left)?), operator: op.clone(), right: text(right)? }, &[])
        }
        NodeKind::Empty | NodeKind::Comment { .. } => (NOTHING, &[]),
        _ => return Err("it uses syntax that mergeseal does not know".into()),
    };
    if redirects.is_empty() {
        return Ok(lowered);
    }
    Ok(Node::Redirected(Box::new(lowered), lower_redirects(redirects)?))
}

/// The parser nests a list to the left, one level for each operator. This makes it flat.
fn list(mut node: &rable::Node) -> Parsed<Node> {
    let mut later = Vec::new();
    while let NodeKind::List { items } = &node.kind
        && let [first, rest @ ..] = &items[..]
    {
        later.push((first.operator, rest.first()));
        node = &first.command;
    }
    let (mut done, mut current) = (Vec::new(), lower(node)?);
    for (operator, next) in later.into_iter().rev() {
        let next = next.map_or(Ok(NOTHING), |item| lower(&item.command))?;
        current = match (operator, current) {
            (Some(joint @ (ListOperator::And | ListOperator::Or)), current) => {
                let (first, mut links) = match current {
                    Node::Chain(first, links) => (first, links),
                    other => (Box::new(other), Vec::new()),
                };
                links.push((joint == ListOperator::And, next));
                Node::Chain(first, links)
            }
            (Some(ListOperator::Background), current) => {
                done.push(Node::Background(Box::new(current)));
                next
            }
            (Some(ListOperator::Semi) | None, current) => {
                done.push(current);
                next
            }
        };
    }
    done.push(current);
    Ok(Node::Sequence(done))
}

fn simple(
    prefix: &[rable::Node],
    words: &[rable::Node],
    redirects: &[rable::Node],
) -> Parsed<Node> {
    let mut assignments = Vec::new();
    for raw in prefix.iter().map(raw) {
        assignments.extend(assignment(raw)?);
    }
    let redirects = lower_redirects(redirects)?;
    let declares =
        |word| ["export", "local", "declare", "typeset", "readonly"].contains(&raw(word));
    if !words.first().is_some_and(declares) {
        return Ok(Node::Simple { assignments, words: arguments(words)?, redirects });
    }
    // `local a=$1` is read as `local a; a=$1`, which gives its value the rules of an assignment.
    let (mut names, mut values) = (Vec::new(), Vec::new());
    for word in words {
        let value = assignment(raw(word))?;
        names.extend(quoting::words(value.as_ref().map_or(raw(word), |value| &value.name))?);
        values.extend(value);
    }
    Ok(Node::Declared(Box::new(Node::Simple { assignments, words: names, redirects }), values))
}

fn assignment(raw: &str) -> Parsed<Option<Assignment>> {
    let Some((target, value)) = raw.split_once('=') else { return Ok(None) };
    let name = target.split(['[', '+']).next().unwrap_or_default();
    if !quoting::is_name(name) {
        return Ok(None);
    }
    let value = match value.strip_prefix('(').and_then(|items| items.strip_suffix(')')) {
        // Keys and indices are not kept, so an array that is given any has unknown items.
        Some(items) if items.trim_start().starts_with('[') => {
            Value::Array(quoting::list(items)?.into_iter().chain([unknown_items()]).collect())
        }
        Some(items) => Value::Array(quoting::list(items)?),
        None if target.contains('[') => Value::Array(vec![quoting::word(value)?, unknown_items()]),
        None => Value::Scalar(quoting::word(value)?),
    };
    Ok(Some(Assignment { name: name.into(), appends: name != target, value }))
}

fn unknown_items() -> Text {
    vec![Part { kind: quoting::PartKind::Parameter(quoting::Parameter::default()), quoted: false }]
}

fn lower_redirects(nodes: &[rable::Node]) -> Parsed<Vec<Redirect>> {
    nodes.iter().filter_map(|node| redirect(node).transpose()).collect()
}

fn redirect(node: &rable::Node) -> Parsed<Option<Redirect>> {
    Ok(match &node.kind {
        NodeKind::HereDoc { content, quoted: true, .. } => {
            Some(Redirect::Input(vec![Part::quoted(content)]))
        }
        NodeKind::HereDoc { content, .. } => Some(Redirect::Input(quoting::body(content)?)),
        NodeKind::Redirect { op, target, fd, varfd } => {
            let is = |standard| varfd.is_none() && [-1, standard].contains(fd);
            let is_descriptor = raw(target).bytes().all(|byte| byte.is_ascii_digit());
            match op.as_str() {
                ">&" if is_descriptor => is(1).then_some(Redirect::Divert),
                "<&" | ">&-" => None,
                "<<<" => {
                    let mut line = text(target)?;
                    line.push(Part::quoted("\n"));
                    Some(Redirect::Input(line))
                }
                "<" => Some(Redirect::Read { file: text(target)?, is_stdin: is(0) }),
                _ => Some(Redirect::Write {
                    file: text(target)?,
                    is_stdout: is(1),
                    appends: op.ends_with(">>") || op == "<>",
                }),
            }
        }
        _ => None,
    })
}

fn arm(arm: &rable::CasePattern) -> Parsed<Arm> {
    Ok(Arm {
        patterns: arm.patterns.iter().map(text).collect::<Parsed<_>>()?,
        body: arm.body.as_ref().map_or(Ok(NOTHING), lower)?,
        falls_through: arm.terminator.ends_with('&'),
    })
}

fn arguments(words: &[rable::Node]) -> Parsed<Vec<Text>> {
    let mut all = Vec::with_capacity(words.len());
    for word in words {
        all.extend(quoting::words(raw(word))?);
    }
    Ok(all)
}

fn text(word: &rable::Node) -> Parsed<Text> {
    quoting::word(raw(word))
}

fn raw(word: &rable::Node) -> &str {
    match &word.kind {
        NodeKind::Word { value, .. } | NodeKind::CondTerm { value, .. } => value,
        _ => "",
    }
}
