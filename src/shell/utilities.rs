//! The small programs that make text and files, which a later step may run or pass to git.

use std::path::{Path, PathBuf};

use super::cursor::unescape;
use super::files::{SimulatedFile, path_word};
use super::walk::{PathState, Walker};
use super::{ExitStatus, Options, Programs, UNKNOWN, Word, filters, limits, syntax};

impl<P: Programs> Walker<'_, P> {
    /// Returns `None` if this is no such program, or its effect cannot be worked out.
    pub fn utility(&mut self, words: &[Word], way: &mut PathState<P>) -> Option<ExitStatus> {
        let (name, args) = (words[0].program(), &words[1..]);
        let printed = match name {
            "printf" if args.first().is_some_and(|first| first == "-v") => {
                let name = args.get(1).map(Word::as_str).filter(|name| syntax::is_name(name))?;
                let value = printf(&args[2..]).map_or_else(Word::unknown, Word::from);
                way.scope.assign(name, vec![value]);
                String::new()
            }
            "tee" => {
                let (options, input) =
                    (Options::parse(args, ""), way.input.take().unwrap_or_else(Word::unknown));
                for path in options.operands.iter().map(|file| way.scope.spelt_path(file)) {
                    way.files.write(path, &input, options.has("-a --append"));
                }
                input.to_string()
            }
            "mkdir" => {
                let options = Options::parse(args, "-m --mode");
                for path in options.operands.iter().filter_map(|dir| way.scope.path(dir)) {
                    way.files.0.set(path, SimulatedFile::Directory);
                }
                return Some(if options.has("-p --parents") {
                    ExitStatus::Success
                } else {
                    ExitStatus::Either
                });
            }
            "mktemp" => {
                let path = self.temporary(args, way)?;
                format!("{}\n", path.display())
            }
            "cp" | "mv" | "install" | "ln" => {
                let [from, to] = &Options::parse(args, "-m --mode").operands[..] else {
                    return None;
                };
                let (from, mut to) = (way.scope.path(from)?, way.scope.path(to)?);
                if way.files.is_dir(&to) {
                    to.push(from.file_name()?);
                }
                way.files.copy(from, to);
                return Some(ExitStatus::Either);
            }
            "grep" | "sed" if self.is_spent() => return None,
            "grep" => {
                let finds = filters::grep_finds(args, way.input.as_ref()?)?;
                self.spend_steps(limits::STEPS_FOR_A_PREDICTION);
                return Some(Some(finds).into());
            }
            "sed" => self.sed(args, way)?,
            "echo" | "printf" if way.output.is_none() => String::new(),
            _ if way.output.is_none() => return None,
            "echo" => echo(args),
            "printf" => printf(args)?,
            "pwd" => format!("{}\n", path_word(way.scope.dir.as_deref())),
            "dirname" => match args.last()?.known()?.trim_end_matches('/').rsplit_once('/') {
                Some(("", _)) => "/\n".into(),
                split => format!("{}\n", split.map_or(".", |(dir, _)| dir)),
            },
            "basename" => {
                let name =
                    Path::new(args.first()?.known().filter(|_| args.len() == 1)?).file_name()?;
                format!("{}\n", name.display())
            }
            "realpath" | "readlink" => {
                let options = Options::parse(args, "");
                let path = way
                    .scope
                    .path(options.operands.first().filter(|_| options.only("-f -e -m"))?)?;
                format!("{}\n", dunce::canonicalize(&path).unwrap_or(path).display())
            }
            "which" | "command" => format!("{UNKNOWN}/{}\n", args.last()?),
            "cat" => return Some(self.cat(args, way)),
            _ => return None,
        };
        way.print(&printed);
        Some(if matches!(name, "which" | "command") {
            ExitStatus::Either
        } else {
            ExitStatus::Success
        })
    }

    fn sed(&mut self, args: &[Word], way: &mut PathState<P>) -> Option<String> {
        self.spend_steps(limits::STEPS_FOR_A_PREDICTION);
        match args {
            [script] => filters::sed_replaces(script, way.input.as_ref()?),
            [in_place, script, file] if in_place == "-i" => {
                // Only a script, or a file that the text has written, is likely to be read again.
                let path = way.scope.path(file)?;
                (file.as_str().ends_with("sh") || way.files.0.contains_key(&path)).then_some(())?;
                let edited = filters::sed_replaces(script, &way.read(file, limits::DATA)?)?;
                way.files.write(path, &edited.into(), false);
                Some(String::new())
            }
            _ => None,
        }
    }

    fn cat(&mut self, args: &[Word], way: &mut PathState<P>) -> ExitStatus {
        let mut files = Options::parse(args, "").operands;
        if files.is_empty() {
            files.push("-".into());
        }
        let mut status = ExitStatus::Success;
        for file in &files {
            let text = way.read(file, self.most_data()).unwrap_or_else(Word::unknown);
            self.spend(text.as_str().len());
            way.print(text.as_str());
            status = status.join(text.known().map(|_| true).into());
        }
        status
    }

    /// Makes up a name. The true one cannot be known, but all that matters is that it is new.
    fn temporary(&mut self, args: &[Word], way: &mut PathState<P>) -> Option<PathBuf> {
        let options = Options::parse(args, "-p --suffix");
        let template = options.operands.first();
        let dir = options.value("-p --tmpdir").and_then(|dir| way.scope.path(dir));
        let dir = dir.unwrap_or_else(std::env::temp_dir);
        self.temporaries += 1;
        let stem = template.and_then(Word::known).unwrap_or("tmp.XXXXXX");
        let path = super::resolve(Some(&dir), &format!("{stem}{}", self.temporaries).into())?;
        if options.has("-d --directory") {
            way.files.0.set(path.clone(), SimulatedFile::Directory);
        }
        Some(path)
    }
}

fn echo(args: &[Word]) -> String {
    let is_flag = |arg: &&Word| {
        arg.as_str()
            .strip_prefix('-')
            .is_some_and(|rest| !rest.is_empty() && rest.chars().all(|c| "neE".contains(c)))
    };
    let (flags, words) = args.split_at(args.iter().take_while(is_flag).count());
    let has = |letter| flags.iter().any(|flag| flag.as_str().contains(letter));
    let line = Word::join(words, " ");
    let line = if has('e') { unescape(line.as_str()) } else { line.to_string() };
    if has('n') { line } else { line + "\n" }
}

fn printf(args: &[Word]) -> Option<String> {
    let mut args = args.iter().skip_while(|arg| *arg == "--").peekable();
    let format = unescape(args.next()?.as_str());
    let mut printed = String::new();
    loop {
        let (mut rest, mut took_any) = (format.as_str(), false);
        while let Some((plain, directive)) = rest.split_once('%') {
            printed.push_str(plain);
            let (width, after) =
                directive.split_at(directive.find(|c: char| c.is_ascii_alphabetic() || c == '%')?);
            rest = &after[1..];
            if after.starts_with('%') {
                printed.push('%');
                continue;
            }
            took_any = true;
            let value = args.next().map_or("", Word::as_str);
            match (width, &after[..1]) {
                ("", "s" | "d") => printed.push_str(value),
                ("", "b") => printed.push_str(&unescape(value)),
                ("", "q") => printed.push_str(&shlex::try_quote(value).ok()?),
                _ => printed.push(UNKNOWN),
            }
        }
        printed.push_str(rest);
        if !took_any || args.peek().is_none() {
            return Some(printed);
        }
        if printed.len() > limits::TEXT {
            return None;
        }
    }
}
