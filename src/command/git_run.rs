//! A git command as it would run: where, with which settings, and what it would start.

use std::path::{Path, PathBuf};

use super::GitCall;
use crate::shell::{self, Invocation, Options, Script, Word};

/// One git command, with the options before it applied.
pub struct Git<'a> {
    pub call: &'a Invocation<'a>,
    pub dir: Option<PathBuf>,
    /// Where the repository is looked for: `dir`, unless `--git-dir` is given.
    pub place: Option<PathBuf>,
    pub inline: Vec<(String, Word)>,
    pub verb: Word,
    pub args: Vec<Word>,
}

impl<'a> Git<'a> {
    pub fn new(call: &'a Invocation) -> Self {
        let dir = call.dir.map(Path::to_owned);
        let count = call.variable("GIT_CONFIG_COUNT").and_then(|count| count.as_str().parse().ok());
        let pair = |n| {
            let value =
                call.variable(&format!("GIT_CONFIG_VALUE_{n}")).cloned().unwrap_or_default();
            Some((setting_name(call.variable(&format!("GIT_CONFIG_KEY_{n}"))?.as_str()), value))
        };
        let inline = (0..count.unwrap_or(0)).map_while(pair).collect();
        Self { call, place: dir.clone(), dir, inline, verb: Word::default(), args: Vec::new() }
    }

    /// Takes in all that follows `git`. Returns `None` if that only prints help.
    pub fn read(&mut self, words: &[Word]) -> Option<()> {
        let GitCall { globals: options, verb, args } = GitCall::read(words)?;
        for dir in options.values("-C") {
            self.dir = shell::resolve(self.dir.as_deref(), dir);
            self.place.clone_from(&self.dir);
        }
        if let Some(git_dir) = options.value("--git-dir").or_else(|| self.call.variable("GIT_DIR"))
        {
            self.place = shell::resolve(self.dir.as_deref(), git_dir);
        }
        for setting in options.values("-c").map(Word::as_str) {
            let (name, value) = setting.split_once('=').unwrap_or((setting, "true"));
            self.inline.push((setting_name(name), value.into()));
        }
        for (name, variable) in
            options.values("--config-env").filter_map(|setting| setting.as_str().split_once('='))
        {
            self.inline.push((
                setting_name(name),
                self.call.variable(variable).cloned().unwrap_or_else(Word::unknown),
            ));
        }
        self.verb = verb;
        self.args = args;
        Some(())
    }

    /// Returns the shell text that the command runs by itself.
    pub fn scripts(&self) -> Vec<Script> {
        let script = |text: Word, dir: Option<PathBuf>| Script { text, arguments: Vec::new(), dir };
        match (self.verb.as_str(), &Options::leading(&self.args, "").operands[..]) {
            ("rebase", _) => {
                let options = Options::parse(&self.args, "-x --exec");
                options
                    .values("-x --exec")
                    .map(|text| script(text.clone(), self.dir.clone()))
                    .collect()
            }
            ("bisect", [run, command @ ..]) if run == "run" => {
                vec![Script {
                    arguments: command.to_vec(),
                    ..script("\"$@\"".into(), self.dir.clone())
                }]
            }
            ("submodule", [each, rest @ ..]) if each == "foreach" => {
                let (text, arguments) = match Options::leading(rest, "").operands {
                    words if words.len() == 1 => (words[0].clone(), Vec::new()),
                    words => ("\"$@\"".into(), words),
                };
                let top = self.dir.as_deref().and_then(crate::git::worktree_root);
                let listed = top
                    .and_then(|top| crate::file::read_text(&top.join(".gitmodules")).ok()?)
                    .unwrap_or_default();
                let paths = listed
                    .lines()
                    .filter_map(|line| line.trim().strip_prefix("path")?.trim().strip_prefix('='));
                let dirs: Vec<_> = paths.map(|path| top.map(|top| top.join(path.trim()))).collect();
                let dirs = if top.is_some() { dirs } else { vec![None] };
                dirs.into_iter()
                    .map(|dir| Script { text: text.clone(), arguments: arguments.clone(), dir })
                    .collect()
            }
            _ => Vec::new(),
        }
    }
}

/// Returns whether these arguments to an unknown program are those of `git push`.
pub fn looks_like_a_push(args: &[Word]) -> bool {
    let Some(git) = GitCall::read(args).filter(|git| git.verb == *"push") else { return false };
    // A lone operand is more often an image or a package than a remote.
    match &Options::parse(&git.args, "").operands[..] {
        [only] => only == "origin" || only == "upstream",
        _ => true,
    }
}

/// Returns a setting's name as git stores it: the section and the key in lower case.
pub fn setting_name(name: &str) -> String {
    match name.find('.').zip(name.rfind('.')) {
        Some((first, last)) => {
            name[..first].to_lowercase() + &name[first..last] + &name[last..].to_lowercase()
        }
        None => name.to_lowercase(),
    }
}
