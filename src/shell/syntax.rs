//! The tree of a script, with only what a walk needs.

use std::cell::OnceCell;
use std::rc::Rc;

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
    /// The words of one test in `[[ ]]`.
    Test(Vec<Text>),
    Arithmetic(Text),
    /// Commands in whose text there is no sign of what a glance looks for, with the programs they name.
    Quiet(Box<Node>, Vec<String>),
    /// Commands whose structure is in doubt, because something among them is not closed or not open.
    Malformed(Box<Node>),
}

#[derive(Debug, PartialEq, Eq)]
pub struct Assignment {
    pub name: String,
    pub appends: bool,
    pub value: Value,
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
    /// A here-string, or a heredoc, whose body is only read once its line has ended.
    Input(Rc<OnceCell<Text>>),
    /// `>&2` and the like.
    Divert,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Arm {
    pub patterns: Vec<Text>,
    pub body: Node,
    pub falls_through: bool,
}

/// One word, before it is expanded.
pub type Text = Vec<Part>;

#[derive(Debug, PartialEq, Eq)]
pub struct Part {
    pub kind: PartKind,
    pub quoted: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub enum PartKind {
    Literal(String),
    Parameter(Box<Parameter>),
    Command(Box<Node>),
    /// `<(...)` or `>(...)`.
    Process(Box<Node>),
    Arithmetic(Text),
}

/// `${NAME[INDEX] OPERATOR ARGUMENT}`. A leading `#` counts as the operator `len`.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Parameter {
    pub name: String,
    pub index: Option<Text>,
    pub operator: &'static str,
    pub argument: Text,
}

impl Assignment {
    pub fn has_substitution(&self) -> bool {
        let Value::Scalar(text) = &self.value else { return false };
        text.iter().any(|part| matches!(part.kind, PartKind::Command(_)))
    }
}

impl Part {
    pub fn variable(name: &str, quoted: bool) -> Self {
        let parameter = Parameter { name: name.into(), ..Parameter::default() };
        Self { kind: PartKind::Parameter(parameter.into()), quoted }
    }
}

/// Returns the word's text, if it has no quotes and no expansions.
pub fn plain(word: &Text) -> Option<&str> {
    match &word[..] {
        [Part { kind: PartKind::Literal(text), quoted: false }] => Some(text),
        _ => None,
    }
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit()) && name_length(text) == text.len()
}

pub fn name_length(text: &str) -> usize {
    text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count()
}
