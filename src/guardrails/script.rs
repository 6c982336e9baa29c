//! Starts the script in the surroundings that Claude Code would give it.

use std::fmt;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;

use crate::hook::{Event, Host};
use crate::model::text;
use crate::process::{Command, Output};
use crate::{env, platform};

/// Programs that exit with 1 or 2 when their script is missing, as a script does to deny.
const INTERPRETERS: [&str; 14] = [
    "python", "py", "uv", "node", "tsx", "bun", "deno", "sh", "bash", "dash", "zsh", "ruby",
    "perl", "php",
];
/// How they say so, on the line that names the script.
const COMPLAINTS: [&str; 5] =
    ["no such file", "can't open", "cannot find", "module not found", "failed to spawn"];

pub struct Script {
    /// The program and its arguments.
    pub words: Vec<String>,
    /// Relative to the project.
    pub plugin_root: Option<PathBuf>,
    pub timeout: Duration,
}

/// The directories of one run.
struct Dirs {
    work: PathBuf,
    project: PathBuf,
    plugin: PathBuf,
}

impl Script {
    /// Returns what the script printed, or why it could not be run.
    pub(super) fn run(&self, event: &Event, payload: &Value) -> Result<Output, String> {
        let dirs = self.dirs(event, payload);
        let mut words: Vec<_> =
            self.words.iter().enumerate().map(|(at, word)| dirs.place(at, word)).collect();
        // A whole command line in one word is how Claude Code's own settings give it.
        if matches!(&*words, [line] if line.contains(' ') && !dirs.work.join(line).is_file()) {
            words.splice(..0, ["sh".into(), "-c".into()]);
        } else if words.first().is_some_and(|program| needs_a_shell(&dirs.work.join(program))) {
            words.insert(0, "sh".into());
        }
        let (program, args) = words.split_first().ok_or("give its command after `--`")?;
        let script = Command::new(program)
            .args(args)
            .dir(&dirs.work)
            .env("CLAUDE_PROJECT_DIR", &dirs.project)
            .env("CLAUDE_PLUGIN_ROOT", &dirs.plugin);
        let script = script.input(format!("{payload}\n")).timeout(self.timeout);
        let output = script.output().map_err(|error| error.message)?;
        let is_missing = matches!(output.code, Some(126 | 127))
            || !output.succeeded() && dirs.lacks_script(&words, &output.stderr);
        if is_missing { Err(text::clip(output.stderr.trim(), 300).into()) } else { Ok(output) }
    }

    fn dirs(&self, event: &Event, payload: &Value) -> Dirs {
        let here = std::env::current_dir().unwrap_or_default();
        let about = payload["tool_input"]["file_path"].as_str().map(Path::new).or(event.dir());
        let roots = &event.workspace.roots;
        let holding = roots.iter().rfind(|root| about.is_some_and(|path| path.starts_with(root)));
        let given = if event.host == Host::Cursor { None } else { env::path("CLAUDE_PROJECT_DIR") };
        let project = given.or_else(|| holding.or(roots.first()).cloned()).unwrap_or(here.clone());
        let plugin = env::path("CURSOR_PLUGIN_ROOT")
            .or_else(|| Some(project.join(self.plugin_root.as_ref()?)))
            .or_else(|| env::path("CLAUDE_PLUGIN_ROOT"))
            .or_else(|| self.words.iter().rev().find_map(|word| plugin_holding(&here.join(word))))
            .unwrap_or(project.clone());
        let work = event.cwd.iter().chain([&project]).find(|dir| dir.is_dir()).cloned();
        Dirs { work: work.unwrap_or(here), project, plugin }
    }
}

/// Claude Code starts a hook through a shell, which also runs a script that has no `#!` line.
fn needs_a_shell(program: &Path) -> bool {
    let mut start = Vec::new();
    let read = std::fs::File::open(program).and_then(|file| file.take(128).read_to_end(&mut start));
    let is_executable = program.metadata().is_ok_and(|file| platform::is_executable(&file));
    cfg!(unix) && is_executable && read.is_ok() && !start.starts_with(b"#!") && !start.contains(&0)
}

impl fmt::Display for Script {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words: Vec<_> = self.words.iter().map(|word| text::shell_word(word)).collect();
        write!(f, "`{}`", text::clip(&words.join(" "), 200))
    }
}

impl Dirs {
    /// Makes a word that names a file absolute, as the script does not run where we were started.
    fn place(&self, position: usize, word: &str) -> String {
        let is_on_path = position == 0 && !word.contains('/');
        let is_placeholder = ["${CLAUDE_", "$CLAUDE_"].iter().any(|start| word.starts_with(start))
            && !word.contains(' ');
        let found = [std::path::absolute(word).unwrap_or_default(), self.project.join(word)];
        match found.into_iter().find(|path| !is_on_path && path.is_file()) {
            Some(path) if self.work.join(word) != path => path.to_string_lossy().into(),
            // Claude Code fills these in when it runs a program without a shell.
            _ if is_placeholder => self.expand(word),
            _ => word.into(),
        }
    }

    /// Returns whether `words` runs an interpreter that has complained of a missing script.
    fn lacks_script(&self, words: &[String], stderr: &str) -> bool {
        let Some(interpreter) = words.iter().position(|word| is_interpreter(word)) else {
            return false;
        };
        match &words[interpreter + 1..] {
            [flag, line, ..] if flag == "-c" => {
                let words = shlex::split(line).unwrap_or_default();
                let words: Vec<_> = words.iter().map(|word| self.expand(word)).collect();
                self.lacks_script(&words, stderr)
            }
            [flag, module, ..] if flag == "-m" => {
                stderr.trim_end().ends_with(&format!("No module named {module}"))
            }
            args => self.script_among(args).is_some_and(|script| {
                let name = script.file_name().unwrap_or_default().to_string_lossy();
                let complains = |line: &str| {
                    line.contains(&*name)
                        && COMPLAINTS.iter().any(|said| line.to_lowercase().contains(said))
                };
                !script.exists() && stderr.lines().any(complains)
            }),
        }
    }

    /// Returns the file that an interpreter's `args` name, unless only a shell could tell.
    fn script_among(&self, args: &[String]) -> Option<PathBuf> {
        let operands = || args.iter().filter(|arg| !arg.starts_with('-'));
        let is_path = |arg: &&String| arg.contains(['.', '/']) || self.work.join(arg).is_file();
        // What follows `uv run` may be a program on `PATH`.
        let first = operands().next().filter(|first| *first != "run");
        let script = with_home(operands().find(is_path).or(first)?);
        (!script.to_string_lossy().contains('$')).then(|| self.work.join(script))
    }

    fn expand(&self, word: &str) -> String {
        let variables =
            [("CLAUDE_PROJECT_DIR", &self.project), ("CLAUDE_PLUGIN_ROOT", &self.plugin)];
        variables.into_iter().fold(word.into(), |word, (name, dir)| {
            let dir = dir.to_string_lossy();
            word.replace(&format!("${{{name}}}"), &dir).replace(&format!("${name}"), &dir)
        })
    }
}

/// Takes `/usr/bin/python3.12` and `python.exe` for `python`.
fn is_interpreter(word: &str) -> bool {
    let name = Path::new(word).file_name().unwrap_or_default().to_string_lossy();
    INTERPRETERS
        .contains(&name.trim_end_matches(".exe").trim_end_matches(|c: char| !c.is_alphabetic()))
}

fn with_home(path: &str) -> PathBuf {
    let under_home = ["~/", "$HOME/", "${HOME}/"].iter().find_map(|home| path.strip_prefix(home));
    under_home.and_then(|rest| Some(env::home().ok()?.join(rest))).unwrap_or_else(|| path.into())
}

/// Returns the root of the plugin that `file` belongs to: the directory with the manifest or, since
/// that is optional, with `hooks/hooks.json`.
pub(super) fn plugin_holding(file: &Path) -> Option<PathBuf> {
    let is_root =
        |dir: &&Path| dir.join(".claude-plugin").is_dir() || dir.join("hooks/hooks.json").is_file();
    file.is_file()
        .then(|| file.ancestors().skip(1).find(is_root).map(|dir| dir.components().collect()))?
}
