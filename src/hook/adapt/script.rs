//! Starts the script in the surroundings that Claude Code would give it.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;

use crate::env;
use crate::hook::{Event, Host};
use crate::model::text;
use crate::process::{Command, Output};

/// Programs that exit with 1 or 2 when their script is missing, as a script does to deny.
const INTERPRETERS: [&str; 10] =
    ["python", "node", "sh", "bash", "dash", "zsh", "ruby", "perl", "php", "bun"];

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
        let words: Vec<_> =
            self.words.iter().enumerate().map(|(at, word)| dirs.place(at, word)).collect();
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
        let given = env::path("CLAUDE_PROJECT_DIR").filter(|_| event.host != Host::Cursor);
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
        let found = [std::path::absolute(word).unwrap_or_default(), self.project.join(word)];
        match found.into_iter().find(|path| !is_on_path && path.is_file()) {
            Some(path) if self.work.join(word) != path => path.to_string_lossy().into(),
            // Claude Code fills these in when it runs a program without a shell.
            _ if word.starts_with("${CLAUDE_") && !word.contains(' ') => self.expand(word),
            _ => word.into(),
        }
    }

    /// Returns whether `words` is an interpreter that has complained of a script that is not there.
    fn lacks_script(&self, words: &[String], stderr: &str) -> bool {
        let Some((program, args)) = words.split_first() else { return false };
        let program = Path::new(program).file_name().unwrap_or_default().to_string_lossy();
        if !INTERPRETERS.contains(&program.trim_end_matches(|c: char| !c.is_alphabetic())) {
            return false;
        }
        match args {
            [flag, line, ..] if flag == "-c" => {
                let words = shlex::split(line).unwrap_or_default();
                self.lacks_script(
                    &words.iter().map(|word| self.expand(word)).collect::<Vec<_>>(),
                    stderr,
                )
            }
            _ => args.iter().find(|arg| *arg != "-u").is_some_and(|script| {
                let name = Path::new(script).file_name().unwrap_or_default().to_string_lossy();
                !script.starts_with(['-', '~', '$'])
                    && !self.work.join(script).exists()
                    && stderr.contains(&*name)
            }),
        }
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

/// Returns the root of the plugin that `file` belongs to: the directory with the manifest or, since
/// that is optional, with `hooks/hooks.json`.
pub(super) fn plugin_holding(file: &Path) -> Option<PathBuf> {
    let is_root =
        |dir: &&Path| dir.join(".claude-plugin").is_dir() || dir.join("hooks/hooks.json").is_file();
    file.is_file()
        .then(|| file.ancestors().skip(1).find(is_root).map(|dir| dir.components().collect()))?
}
