//! Rewrites the common forms of PowerShell as bash, so that one walk serves both.
//!
//! Every block is taken as one that may or may not run, and every expression as unknown.

use super::cursor::Cursor;
use super::{UNKNOWN, Word, limits};

/// Returns as bash what `pwsh ARGS` or `cmd ARGS` runs, if that can be seen.
pub(super) fn script_of(
    program: &str,
    args: &[Word],
    read: impl Fn(&Word) -> Option<Word>,
) -> Option<String> {
    let after = |flags: &[&str]| {
        let at = args
            .iter()
            .position(|arg| flags.iter().any(|flag| arg.as_str().eq_ignore_ascii_case(flag)))?;
        Some(&args[at + 1..])
    };
    let text = match (program, after(&["-command", "-c", "/c", "//c", "/k"])) {
        ("cmd", line) => {
            return Some(
                Word::join(line?, " ").as_str().replace('\\', "/").replace("cd /d ", "cd "),
            );
        }
        (_, Some(line)) => Word::join(line, " "),
        (_, None) => match args.iter().find(|arg| is_script(arg.as_str())) {
            Some(file) => read(file)?,
            None => Word::join(
                &args[args.iter().position(|arg| !arg.as_str().starts_with('-'))?..],
                " ",
            ),
        },
    };
    Some(to_bash(text.as_str()))
}

pub fn to_bash(text: &str) -> String {
    Cursor::new(text).statements(None)
}

impl Cursor<'_> {
    /// Translates up to and including `end`.
    fn statements(&mut self, end: Option<char>) -> String {
        self.depth += 1;
        if self.depth > limits::NESTING {
            // What is left stays readable, in a form that the parser refuses.
            return format!("\n;;{}", std::mem::take(&mut self.rest));
        }
        let (mut bash, mut words) = (String::from(":\n"), Vec::new());
        loop {
            self.rest = self.rest.trim_start_matches([' ', '\t', '\r', ',']);
            if self.eat("`\n") || self.eat("`\r\n") {
            } else if self.eat("<#") {
                self.until("#>");
            } else if self.rest.starts_with('#') {
                self.rest = &self.rest[self.rest.find('\n').unwrap_or(self.rest.len())..];
            } else if let Some(joint) = ["&&", "||", "|"].into_iter().find(|joint| self.eat(joint))
            {
                bash.extend([&statement(&std::mem::take(&mut words)), " ", joint, " "]);
                self.rest = self.rest.trim_start();
            } else if self.eat(";") || self.eat("\n") {
                bash += &(statement(&std::mem::take(&mut words)) + "\n");
            } else if self.eat("{") {
                let (head, body) =
                    (statement(&std::mem::take(&mut words)), self.statements(Some('}')));
                bash.extend([&head, "\nif ", &UNKNOWN.to_string(), "; then ", &body, "\nfi\n"]);
            } else if self.rest.is_empty() || end.is_some_and(|end| self.rest.starts_with(end)) {
                self.next();
                self.depth -= 1;
                return bash + &statement(&words);
            } else if !(self.eat("& ") || self.eat(")") || self.eat("}")) {
                words.push(self.argument());
            }
        }
    }

    /// Returns one word, quoted for bash.
    fn argument(&mut self) -> String {
        if let Some(redirect) =
            ["2>&1", "*>&1", "2>", "*>", ">>", ">"].into_iter().find(|mark| self.eat(mark))
        {
            return redirect.replace('*', "2");
        }
        self.eat("&");
        if self.eat("=") {
            return "=".into();
        }
        let is_variable = self.rest.starts_with('$');
        let mut word = String::new();
        let ends = |rest: &str| {
            rest.starts_with([' ', '\t', '\r', '\n', ';', '|', ',', ')', '}', '{', '>'])
                || rest.starts_with("&&")
                || (is_variable && rest.starts_with('='))
        };
        while !ends(self.rest)
            && let Some(c) = self.next()
        {
            match c {
                '@' if self.eat("'") => word += &quote(self.until("\n'@")),
                '@' if self.eat("\"") => word += &quote(self.until("\n\"@")),
                '@' if self.eat("{") => word += &quote(&format!("@{{{}}}", self.until("}"))),
                '@' if self.rest.starts_with('(') => {}
                '\'' => word += &quote(self.until("'")),
                '"' => {
                    word += "''";
                    while let Some(c) = self.next().filter(|c| *c != '"') {
                        word += &self.expandable(c);
                    }
                }
                '(' => word += &self.substitution(),
                _ => word += &self.expandable(c),
            }
        }
        word
    }

    fn substitution(&mut self) -> String {
        format!("\"$({})\"", self.statements(Some(')')))
    }

    fn expandable(&mut self, c: char) -> String {
        match c {
            '$' if self.eat("(") => self.substitution(),
            '$' if self.eat("{") => variable(self.until("}")),
            '$' => {
                self.eat("env:");
                let length = self.rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
                let (name, rest) = self.rest.split_at(length.unwrap_or(self.rest.len()));
                self.rest = rest;
                variable(name)
            }
            '`' => self.next().map(|c| quote(&c.to_string())).unwrap_or_default(),
            '\\' => "/".into(),
            _ if c.is_alphanumeric() || "-_./:+=".contains(c) => c.into(),
            _ => quote(&c.to_string()),
        }
    }
}

fn statement(words: &[String]) -> String {
    let [first, args @ ..] = words else { return ":".into() };
    if let ([equals, value @ ..], Some(name)) =
        (args, first.strip_prefix("\"${").and_then(|name| name.strip_suffix("}\"")))
        && equals == "="
    {
        return match value {
            [only] if only.starts_with(['\'', '"']) || only.parse::<u64>().is_ok() => {
                format!("export {name}={only}")
            }
            _ => format!("export {name}=\"$({})\"", statement(value)),
        };
    }
    let operands =
        || args.iter().filter(|arg| !arg.starts_with('-')).cloned().collect::<Vec<_>>().join(" ");
    match first.to_lowercase().as_str() {
        "cd" | "set-location" | "sl" | "chdir" => format!("cd {}", operands()),
        "push-location" | "pushd" => format!("pushd {}", operands()),
        "pop-location" | "popd" => "popd".into(),
        "invoke-expression" | "iex" | "start-process" | "saps" | "start" => {
            format!("pwsh -c {}", operands())
        }
        "write-output" | "write-host" | "echo" => format!("echo {}", args.join(" ")),
        "invoke-restmethod" | "irm" | "invoke-webrequest" | "iwr" => {
            let translate = |arg: &String| match arg.to_lowercase().as_str() {
                "-method" => "-X".into(),
                "-body" => "-d".into(),
                "-uri" => "--url".into(),
                "-headers" | "-contenttype" => "-H".into(),
                other if other.starts_with('-') => "-s".into(),
                _ => arg.clone(),
            };
            format!("curl {}", args.iter().map(translate).collect::<Vec<_>>().join(" "))
        }
        name @ ("git" | "git.exe" | "gh" | "gh.exe") => format!("{name} {}", args.join(" ")),
        "." => format!("pwsh -File {}", args.join(" ")),
        name if is_script(name) => format!("pwsh -File {}", words.join(" ")),
        // The quotes keep `if`, `while` and the like from being bash's own.
        _ => format!("''{}", words.join(" ")),
    }
}

/// PowerShell's names ignore case.
fn variable(name: &str) -> String {
    if super::syntax::is_name(name) {
        format!("\"${{{}}}\"", name.to_uppercase())
    } else {
        UNKNOWN.into()
    }
}

fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', "'\\''"))
}

fn is_script(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, extension)| extension.eq_ignore_ascii_case("ps1"))
}
