//! The common programs whose job is to start another.
//!
//! They are taken off so that `permissions` sees the program behind them, and a script behind them
//! is followed. To find a push or a merge no entry is needed: `landing` looks into any other program.

use super::invoke::Streams;
use super::paths::merge_paths;
use super::state::{Environment, Jump};
use super::walk::{PathState, PathStates, Walker};
use super::{ExitStatus, Options, Programs, UNKNOWN, Word, limits, syntax};

/// The words that start a wrapper, its options that take a value, and its operands of its own.
const WRAPPERS: &[(&str, &str, usize)] = &[
    ("exec", "-a", 0),
    ("env", "-u --unset -C --chdir -S --split-string", 0),
    ("sudo", "-u --user -g --group -h --host -p --prompt -C -D --chdir -R -T -U", 0),
    ("doas", "-u -C", 0),
    ("time", "-f --format -o --output", 0),
    ("timeout", "-k --kill-after -s --signal", 1),
    ("gtimeout", "-k --kill-after -s --signal", 1),
    ("flock", "-w --wait --timeout -E --conflict-exit-code", 1),
    ("nice", "-n --adjustment", 0),
    ("ionice", "-c --class -n --classdata", 0),
    ("taskset", "", 1),
    ("chrt", "", 1),
    ("stdbuf", "-i --input -o --output -e --error", 0),
    ("strace", "-e -o -s -p -E -u", 0),
    ("caffeinate", "-t -w", 0),
    ("sshpass", "-p -f -d -P", 0),
    ("ssh-agent", "-a -t", 0),
    ("proxychains4", "-f", 0),
    ("retry", "-t --times -d --delay -u --until -w --while", 0),
    ("screen", "-S -c -t", 0),
    ("xcrun", "--sdk", 0),
    ("wsl", "-d --distribution -u --user", 0),
    ("dotenv", "-e -f -v -c", 0),
    ("direnv exec", "", 1),
    ("npx", "-p --package", 0),
    ("npm exec", "-p --package", 0),
    ("pixi run", "-e --environment", 0),
    ("uv run", "-p --python --with --extra --group --project --env-file", 0),
    ("conda run", "-n --name -p --prefix", 0),
    ("micromamba run", "-n --name -p --prefix", 0),
];

/// Those that have neither.
const PLAIN: &str = "builtin, command, nohup, setsid, noglob, unbuffer, chronic, busybox, winpty, cross-env, rtk proxy, \
    rtk err, rtk summary, rtk, pnpm exec, yarn exec, bundle exec, poetry run, pipenv run, pdm run, devbox run";

/// These may run their command with an environment other than their own.
const DETACHING: [&str; 10] =
    ["sudo", "doas", "su", "screen", "tmux", "at", "batch", "wsl", "nix", "nix-shell"];

const XARGS_VALUED: &str =
    "-I -n --max-args -L -P --max-procs -d --delimiter -a --arg-file -E -s -j --jobs";

impl<P: Programs> Walker<'_, P> {
    /// Runs what a wrapper wraps. Returns `None` if `words` is no wrapper, or wraps nothing.
    pub fn wrapped(
        &mut self,
        words: &[Word],
        streams: &Streams,
        way: &PathState<P>,
    ) -> Option<PathStates<P>> {
        let (name, args) = (&*words[0].program_name(), &words[1..]);
        let after = |mark: &str| Some(&args[args.iter().position(|arg| arg == mark)? + 1..]);
        let (options, command) = match name {
            "xargs" | "parallel" => return Some(self.xargs(name, args, streams, way.clone())),
            "find" => return Some(self.find(words, streams, way.clone())),
            "watch" => {
                let line = Word::join(&Options::leading(args, "-n --interval").operands, " ");
                (Options::default(), shell(&line))
            }
            "tmux" => (Options::default(), shell(&tmux_line(args)?)),
            "at" | "batch" => (Options::default(), vec!["sh".into()]),
            "su" | "script" | "nix-shell" => {
                let options = Options::parse(args, "-c --command --run");
                (Options::default(), shell(options.value("-c --command --run")?))
            }
            "mise" | "op" | "doppler" | "infisical" | "dotenvx" | "aws-vault" => {
                (Options::default(), after("--")?.to_vec())
            }
            "nix" => (Options::default(), after("-c").or(after("--command"))?.to_vec()),
            _ => unwrap(name, args)?,
        };
        if name == "command" && options.has("-v -V") {
            return None;
        }
        let split = options.value("-S --split-string").filter(|_| name == "env");
        let split = split
            .and_then(|line| shlex::split(line.as_str()))
            .into_iter()
            .flatten()
            .map(Word::from);
        let command: Vec<_> = split.chain(command).collect();
        let settings = command.iter().map_while(|word| {
            word.as_str().split_once('=').filter(|(name, _)| syntax::is_name(name))
        });
        let settings: Vec<_> = settings.collect();
        let command = Some(&command[settings.len()..]).filter(|command| !command.is_empty())?;
        self.spend_steps(words.len());
        if matches!(name, "builtin" | "command") {
            return Some(self.inner(command, streams, way.clone()));
        }
        let mut ways = self.isolated(way.clone(), |walker, mut way| {
            let scope = &mut way.scope;
            if DETACHING.contains(&name) || (name == "exec" && options.has("-c")) {
                scope.environment = scope.environment.max(Environment::Doubtful);
            }
            if name == "env" {
                if options.has("-i --ignore-environment") || args[0] == *"-" {
                    scope.environment = Environment::Cleared;
                    scope.variables.edit().clear();
                }
                options
                    .values("-u --unset")
                    .for_each(|name| scope.export(name.as_str(), Vec::new()));
            }
            if let Some(dir) =
                options.value(if name == "env" { "-C --chdir" } else { "-D --chdir" })
            {
                scope.dir = scope.path(dir).map(Into::into);
            }
            for (name, value) in settings {
                scope.export(name, vec![value.into()]);
            }
            walker.inner(command, streams, way)
        });
        for way in ways.iter_mut().filter(|_| name == "exec") {
            way.jump = Some(Jump::Exit);
        }
        Some(ways)
    }

    fn inner(&mut self, command: &[Word], streams: &Streams, way: PathState<P>) -> PathStates<P> {
        self.deeper(&Word::join(command, " "), way, |walker, way| {
            walker.program(command, streams, way)
        })
    }

    fn xargs(
        &mut self,
        name: &str,
        args: &[Word],
        streams: &Streams,
        mut way: PathState<P>,
    ) -> PathStates<P> {
        let options = Options::leading(args, XARGS_VALUED);
        let mut command = options.operands.clone();
        let input =
            match (command.iter().position(|word| word == ":::"), options.value("-a --arg-file")) {
                (Some(at), _) => Some(Word::join(&command.split_off(at)[1..], "\n")),
                (None, Some(file)) => way.read(file, self.most_data()),
                (None, None) => way.input.take(),
            };
        if command.is_empty() {
            command.push("echo".into());
        }
        let has_braces = command.iter().any(|word| word.as_str().contains("{}"));
        let implied =
            (options.has("-i --replace") || (name == "parallel" && has_braces)).then_some("{}");
        let slot =
            options.value("-I").map(Word::as_str).or(implied).filter(|slot| !slot.is_empty());
        let by_line = slot.is_some() || options.has("-d --delimiter -0 --null");
        let input = input.unwrap_or_else(Word::unknown);

        let item = |text: &str| {
            if Word::from(text).is_opaque() {
                Word::unknown_many()
            } else {
                text.trim().trim_matches(['"', '\'']).into()
            }
        };
        let words_of = |line: &str| -> Vec<Word> {
            let words = line.split(|c: char| !by_line && c.is_whitespace());
            words.filter(|word| !word.is_empty()).map(item).collect()
        };
        let mut lines: Vec<_> = input.as_str().split(['\n', '\0']).map(words_of).collect();
        lines.retain(|line| !line.is_empty());
        if lines.iter().flatten().count() > limits::ROUNDS {
            lines = vec![vec![Word::unknown_many()]];
        }
        let count = options.value("-n --max-args").and_then(|count| count.as_str().parse().ok());
        let is_one_line_each = name == "parallel" || options.has("-L -l --max-lines");
        let items = lines.concat();
        let mut commands: Vec<Vec<Word>> = match slot {
            Some(slot) => items.iter().map(|item| fill(&command, slot, item.as_str())).collect(),
            None if is_one_line_each => {
                lines.iter().map(|line| [&command[..], line].concat()).collect()
            }
            None => items
                .chunks(count.unwrap_or(usize::MAX).max(1))
                .map(|items| [&command, items].concat())
                .collect(),
        };
        if commands.is_empty() && slot.is_none() && !options.has("-r --no-run-if-empty") {
            commands.push(command);
        }
        if name == "parallel" {
            commands = commands.iter().map(|words| shell(&Word::join(words, " "))).collect();
        }
        self.in_turn(&commands, streams, way)
    }

    fn find(&mut self, words: &[Word], streams: &Streams, mut way: PathState<P>) -> PathStates<P> {
        self.note(words, streams, &way);
        let args = &words[1..];
        let mut starts: Vec<_> = args
            .iter()
            .map(Word::as_str)
            .take_while(|arg| !arg.starts_with(['-', '(', '!']))
            .collect();
        if starts.is_empty() {
            starts.push(".");
        }
        let only_starts = args.windows(2).any(|pair| pair[0] == *"-maxdepth" && pair[1] == *"0");
        let found = |start: &&str| {
            if only_starts {
                (*start).to_owned()
            } else {
                format!("{}/{UNKNOWN}", start.trim_end_matches('/'))
            }
        };
        let found: Vec<_> = starts.iter().map(found).collect();
        let mut commands = Vec::new();
        for clause in args.split(|arg| arg == ";" || arg == "+") {
            let Some(at) = clause
                .iter()
                .position(|arg| ["-exec", "-execdir", "-ok", "-okdir"].contains(&arg.as_str()))
            else {
                continue;
            };
            for path in &found {
                let elsewhere = clause[at]
                    .as_str()
                    .ends_with("dir")
                    .then(|| ["env", "-C", path].map(Word::from));
                commands.push(
                    elsewhere
                        .into_iter()
                        .flatten()
                        .chain(fill(&clause[at + 1..], "{}", path))
                        .collect(),
                );
            }
        }
        if commands.is_empty() {
            way.print(&(found.join("\n") + "\n"));
        }
        let ways = self.in_turn(&commands, streams, way);
        ways.into_iter().map(|way| way.with_status(ExitStatus::Either)).collect()
    }

    fn in_turn(
        &mut self,
        commands: &[Vec<Word>],
        streams: &Streams,
        way: PathState<P>,
    ) -> PathStates<P> {
        commands.iter().fold(vec![way.with_status(ExitStatus::Success)], |ways, command| {
            let run = |way| self.isolated(way, |walker, way| walker.inner(command, streams, way));
            let after = ways.into_iter().flat_map(run).collect();
            merge_paths(after)
        })
    }
}

fn unwrap(name: &str, args: &[Word]) -> Option<(Options, Vec<Word>)> {
    let plain = PLAIN
        .contains(name)
        .then(|| PLAIN.split(", "))
        .into_iter()
        .flatten()
        .map(|start| (start, "", 0));
    let (args, valued, own) =
        WRAPPERS.iter().copied().chain(plain).find_map(|(start, valued, own)| {
            let args = match start.strip_prefix(name)? {
                "" => args,
                verb => {
                    args.split_first()
                        .filter(|(first, _)| Some(first.as_str()) == verb.strip_prefix(' '))?
                        .1
                }
            };
            Some((args, valued, own))
        })?;
    let options = Options::leading(args, valued);
    let command = match options.operands.get(own..)? {
        [flag, line] if flag == "-c" || flag == "--command" => shell(line),
        [dash, command @ ..] if dash == "-" || dash == "--" => command.to_vec(),
        command => command.to_vec(),
    };
    Some((options, command))
}

/// Returns the line that tmux would run, or would type into a shell.
fn tmux_line(args: &[Word]) -> Option<Word> {
    let operands = Options::leading(args, "-L -S -f").operands;
    let (verb, args) = operands.split_first()?;
    let mut words = Options::leading(args, "-s -t -n -c -e -x -y").operands;
    match verb.as_str() {
        "send-keys" | "send" => words.retain(|key| key != "Enter" && key != "C-m"),
        "new-session" | "new" | "new-window" | "neww" | "split-window" | "splitw" => {
            if words.len() > 1 {
                return Some(shlex::try_join(words.iter().map(Word::as_str)).ok()?.into());
            }
        }
        _ => return None,
    }
    Some(Word::join(&words, " "))
}

fn shell(line: &Word) -> Vec<Word> {
    vec!["sh".into(), "-c".into(), line.clone()]
}

fn fill(command: &[Word], slot: &str, item: &str) -> Vec<Word> {
    command.iter().map(|word| word.as_str().replace(slot, item).into()).collect()
}
