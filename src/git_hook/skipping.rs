//! The steps of a command that could keep git's hook from seeing a push in the same command.

use std::path::Path;

use crate::command::{ConfigAction, ConfigCall, GitCall};
use crate::shell::{self, Invocation, Word};

pub fn could_switch_off(call: &Invocation, program: &str) -> bool {
    let is_switch = |key: &str| Word::from(key).is_opaque() || super::is_switch(key);
    match program {
        "git" => GitCall::read(&call.words[1..]).is_some_and(|git| {
            let mut inline = git.globals.values("-c --config-env").map(Word::as_str);
            inline.any(|setting| setting.split('=').next().is_some_and(is_switch))
                || (git.verb == *"lfs"
                    && git.args.iter().any(|arg| arg == "--force" || arg == "-f"))
                || (git.verb == *"config"
                    && match ConfigCall::read(&git.args).action {
                        ConfigAction::Read => false,
                        ConfigAction::Edit | ConfigAction::DropSection { .. } => true,
                        ConfigAction::Set { name, .. } | ConfigAction::Unset { name } => {
                            is_switch(name.as_str())
                        }
                    })
        }),
        // Their words are prose.
        "gh" | "glab" | "mergeseal" => false,
        _ => call.words.iter().chain(call.input).any(names_a_switch),
    }
}

/// Returns whether git's hook might not judge a push by `command`, or one after it.
pub fn may_be_skipped_by(command: &shell::Command) -> bool {
    command.words.iter().any(|word| names_a_switch(word) || word.as_str().ends_with("send-pack"))
        || command.environment_cleared
        || command.changed_variables.iter().any(|name| super::is_switch(name))
}

/// Returns whether `word` names git's hook, a tool that manages it, or a way past it.
pub fn names_a_switch(word: &Word) -> bool {
    const SIGNS: [&str; 7] =
        ["-no-v", "jj git", "hookspath", ".git/hooks", "pre-push", "husky", "lefthook"];
    let word = word.as_str().to_ascii_lowercase();
    SIGNS.iter().any(|sign| word.contains(sign))
}

/// The hook is only known to be in place for the gits on `PATH`.
pub fn is_another_git(call: &Invocation) -> bool {
    let dirs = crate::env::path("PATH").unwrap_or_default();
    let dir = Path::new(call.words[0].as_str()).parent().filter(|dir| dir.iter().count() > 0);
    dir.is_some_and(|dir| std::env::split_paths(&dirs).all(|listed| listed != dir))
}

/// Returns a variable on which the hook rests, if the command has changed one for `call`.
pub fn changed_switch<'a>(call: &'a Invocation) -> Option<&'a String> {
    call.changed_variables()?
        .find(|name| super::is_switch(name) && !(*name == "PATH" && only_adds_tools(call)))
}

/// Returns whether `PATH` has only gained directories with no git and no mergeseal, as a virtualenv's.
fn only_adds_tools(call: &Invocation) -> bool {
    let dirs = call.variable("PATH").map_or("", Word::as_str).split(':').map(Word::from);
    // The one unknown is the `PATH` that the shell had.
    let (unknown, added): (Vec<_>, Vec<_>) = dirs.partition(Word::is_opaque);
    let is_harmless = |dir: &Word| {
        let has =
            |dir: &Path| ["git", "mergeseal"].iter().any(|name| call.has_file(&dir.join(name)));
        shell::resolve(call.dir, dir).is_some_and(|dir| !has(&dir))
    };
    unknown.len() == 1 && added.iter().all(is_harmless)
}
