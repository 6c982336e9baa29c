//! Runs a test's scripts. Most are a few plain commands, and a shell would add half to their cost.

use super::{Ran, World};

#[derive(Clone, Copy, PartialEq, Eq)]
enum OnFailure {
    GoOn,
    Stop,
}

impl World {
    /// Runs a bash script in the repository.
    pub fn run(&self, script: &str) -> Ran {
        self.run_script(script, OnFailure::GoOn)
    }

    /// Runs a bash script whose every step must succeed, and returns its trimmed output.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        self.run_script(script, OnFailure::Stop).ok().stdout.trim().into()
    }

    fn run_script(&self, script: &str, on_failure: OnFailure) -> Ran {
        let Some(commands) = self.plain_commands(script) else {
            let mut bash = self.command("bash");
            bash.arg("--norc").args((on_failure == OnFailure::Stop).then_some("-e"));
            bash.args(["-c", script]);
            return Ran::of(bash, b"");
        };
        let mut all = Ran { code: Some(0), stdout: String::new(), stderr: String::new() };
        for words in commands {
            let mut command = self.command(&words[0]);
            command.args(&words[1..]);
            let ran = Ran::of(command, b"");
            all.code = ran.code;
            all.stdout += &ran.stdout;
            all.stderr += &ran.stderr;
            if ran.code != Some(0) && on_failure == OnFailure::Stop {
                break;
            }
        }
        all
    }

    /// Returns the words of each command, if the script only runs git and mergeseal one after the
    /// other, with nothing for a shell to expand.
    fn plain_commands(&self, script: &str) -> Option<Vec<Vec<String>>> {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || " -_./:,=^@+';\n".contains(c);
        if !script.chars().all(is_plain) {
            return None;
        }
        let mut commands = Vec::new();
        for command in script.split([';', '\n']).filter(|it| !it.trim().is_empty()) {
            // A separator inside quotes leaves them open here, which is an error.
            let words = shlex::split(command)?;
            let program = words.first()?.as_str();
            if !["git", "mergeseal"].contains(&program) || !self.bin.join(program).exists() {
                return None;
            }
            commands.push(words);
        }
        Some(commands)
    }
}
