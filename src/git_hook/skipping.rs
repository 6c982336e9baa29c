//! The steps of a command that could keep git's hook from seeing a push in the same command.

use std::path::Path;

use crate::command::{ConfigAction, ConfigCall, GitCall};
use crate::shell::{Invocation, Word};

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

/// Returns whether `word` names git's hook, a tool that manages it, or a way past it.
pub fn names_a_switch(word: &Word) -> bool {
    const SIGNS: [&str; 7] =
        ["-no-v", "jj git", "hookspath", ".git/hooks", "pre-push", "husky", "lefthook"];
    let word = word.as_str().to_ascii_lowercase();
    SIGNS.iter().any(|sign| word.contains(sign))
}

/// Returns whether the program with this path is in a directory of `PATH`.
pub fn is_on_path(program: &str) -> bool {
    let dirs = crate::env::path("PATH").unwrap_or_default();
    std::env::split_paths(&dirs).any(|dir| Path::new(program).parent() == Some(&dir))
}
