//! Which files a command runs as code. `git apply FILE` names a file too, and runs none.

use crate::command::among;
use crate::shell::{Command, Word};

/// Interpreters, compilers, and the tools that start those. A version may follow the name.
const RUNNERS: &str = "bash bun c++ cargo cc clang clang++ dart dash deno dotnet elixir g++ gcc go groovy java javac
    kotlin lua node perl php powershell pwsh python rscript ruby rustc scala sh sqlite swift ts-node tsx zsh";
/// These run the command that follows, in a project's own environment.
const LAUNCHERS: &str = "bundle bunx npx pdm pipenv pnpm poetry uv yarn";

/// Returns the words of `command` that may be the path of code that it runs.
pub fn scripts(command: &Command) -> Vec<&str> {
    let mut words = &command.words[..];
    if let [launcher, rest @ ..] = words
        && among(launcher.program_name(), LAUNCHERS)
    {
        let has_verb = rest.first().is_some_and(|verb| among(verb, "run exec"));
        words = &rest[has_verb.into()..];
    }
    let Some((program, args)) = words.split_first() else { return Vec::new() };
    let name = program.program_name();
    if among(name.trim_end_matches(|c: char| c == '.' || c.is_ascii_digit()), RUNNERS) {
        let mut args: Vec<_> = args.iter().filter_map(Word::known).collect();
        // What follows a script, or a module that is no runner, is only data for that.
        let is_script = |at: &usize| {
            args[*at].contains(['.', '/'])
                && !args[at.saturating_sub(1)..=*at].iter().any(|it| it.starts_with('-'))
        };
        if let Some(script) = (0..args.len()).find(is_script) {
            args.truncate(script + 1);
        }
        let module = args.windows(2).find(|pair| pair[0] == "-m" && name.starts_with("python"));
        if module.is_some_and(|pair| !among(pair[1], "pytest unittest")) {
            return Vec::new();
        }
        args.extend(command.reads.iter().filter_map(Word::known));
        return args;
    }
    program.known().filter(|path| path.contains('/')).into_iter().collect()
}
