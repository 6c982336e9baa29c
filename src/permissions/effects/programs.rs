//! What common programs do with their arguments.

use std::path::Path;

use super::test_runs::is_test_run;
use super::{Access, Effects, SideEffects, embedded, find, mode};
use crate::command::{GhCall, among};
use crate::permissions::Content;
use crate::shell::{Options, Word};

/// These open no file, or show only names.
const LOOKERS: &str = ": . [ [[ basename break cd column command continue date declare df dirname du echo eval exit
    export expr false file get-childitem get-location hash id local ls nproc popd printenv printf ps pushd pwd read
    readlink readonly realpath return seq set shift sleep source stat test test-path tr trap true type typeset uname
    lsof man pgrep unset wait whereis which whoami write-host write-output";
const READERS: &str = "b2sum base32 base64 bat cat cksum cloc cmp comm cut diff fold get-content head hexdump join jq
    less md5sum more nl od paste rev select-string sha1sum sha256sum sha512sum shasum strings tac tail tokei wc
    bzcat delta xzcat zcat";
const EDITORS: &str =
    "add-content dos2unix ed emacs ex nano new-item nvim out-file set-content sponge touch vi vim";
const INTERPRETERS: &str = "bun deno node perl php python python3 ruby";
/// With one of these a test runner or a linter rewrites files.
const REWRITING_OPTIONS: &str = "--bless --fix --snapshot-update --update --update-snapshots --updateSnapshot --write -u -update";
const OUTPUT_OPTIONS: &str = "--basetemp --junit-xml --junitxml --log-file --output --outputFile --output-file -coverprofile";

pub fn effects(
    program: &str,
    args: &[Word],
    stdin: Option<&str>,
    effects: &mut Effects,
) -> SideEffects {
    let plain = || Options::parse(args, "");
    match program {
        "" => {}
        "env" | "exec" if args.is_empty() => {}
        // What a shell is given to run is judged as commands of its own.
        "bash" | "sh" | "zsh" if args.first().is_some_and(|arg| among(arg, "-c -lc -ec")) => {}
        _ if among(program, LOOKERS) => {}
        _ if among(program, READERS) => effects.add(plain().operands, &Access::Read),
        _ if among(program, EDITORS) => effects.write(plain().operands),
        "grep" | "egrep" | "fgrep" | "rg" | "ag" => {
            let args = Options::parse(
                args,
                "-e -f -g -t -A -B -C -m --regexp --file --glob --include --exclude",
            );
            let files = if args.has("-e -f --regexp --file") {
                &args.operands
            } else {
                args.after_first_operand()
            };
            effects.add(files.iter().chain(args.values("-f --file")), &Access::Search);
            return if args.has("--pre") { SideEffects::Unknown } else { SideEffects::Plain };
        }
        "sort" | "tree" => {
            let args = Options::parse(args, "-o --output");
            effects.write(args.values("-o --output"));
            effects.add(args.operands, &Access::Read);
        }
        "uniq" | "xxd" => {
            let args = Options::parse(args, "-f -s -w -l -g");
            effects.add(args.operands.first(), &Access::Read);
            effects.write(args.after_first_operand());
        }
        "tee" => {
            let args = plain();
            let content = match stdin {
                Some(text) if !args.has("-a --append") => Content::Whole(text.into()),
                _ => Content::Unknown,
            };
            let files = args.operands.iter().filter(|file| !super::is_device(file));
            effects.add(files, &Access::Write(content));
        }
        "truncate" => effects.write(Options::parse(args, "-s -r").operands),
        "mkdir" => effects.add(Options::parse(args, "-m").operands, &Access::Make),
        "rm" | "rmdir" | "unlink" | "shred" | "trash" | "remove-item" | "del" | "chattr" => {
            effects.add(plain().operands, &Access::Remove);
        }
        "chmod" | "chown" | "chgrp" => mode::effects(program, args, effects),
        "cp" | "mv" | "ln" | "install" | "rsync" | "scp" | "copy-item" | "move-item" => {
            copy(program, args, effects);
        }
        "tar" | "unzip" => return archive(program, args, effects),
        "dd" => {
            effects
                .add(args.iter().filter_map(|arg| arg.as_str().strip_prefix("if=")), &Access::Read);
            effects.write(args.iter().filter_map(|arg| arg.as_str().strip_prefix("of=")));
        }
        "sed" | "awk" | "gawk" | "yq" => return filter(program, args, effects),
        "fd" if plain().has("-x -X --exec --exec-batch") => return SideEffects::Unknown,
        "find" | "fd" => find::effects(args, effects),
        "gh" if GhCall::read(args).only_reads() => {}
        "gh" => return SideEffects::Unknown,
        _ if is_test_run(program, args) => {
            effects.write(Options::parse(args, OUTPUT_OPTIONS).values(OUTPUT_OPTIONS));
            // Python's own `-u` only turns buffering off.
            let skip = program.starts_with("python") && args.first().is_some_and(|arg| arg == "-u");
            let rewrites = args.iter().skip(skip.into()).any(|arg| among(arg, REWRITING_OPTIONS));
            return if rewrites { SideEffects::Unknown } else { SideEffects::Plain };
        }
        _ => return other(program, args, stdin, effects),
    }
    SideEffects::Plain
}

fn copy(program: &str, args: &[Word], effects: &mut Effects) {
    let args = Options::parse(
        args,
        if program == "rsync" { "-e --exclude" } else { "-t -m -o -g -S --target-directory" },
    );
    let mut sources: Vec<_> = args.operands.iter().collect();
    let Some(destination) = args.values("-t --target-directory").next().or_else(|| sources.pop())
    else {
        return;
    };
    if !program.starts_with("ln") {
        effects.add(&sources, &Access::Search);
    }
    if matches!(program, "mv" | "move-item") {
        effects.add(&sources, &Access::Remove);
    }
    if program == "rsync" && args.names().any(|name| name.starts_with("--del")) {
        effects.add([destination], &Access::Remove);
    }
    // The destination may be the new file, or the directory that it goes into.
    effects.add([destination], &Access::Write(Content::Unknown));
    let names =
        sources.iter().filter_map(|source| Path::new(source.as_str()).file_name()?.to_str());
    effects.write(names.map(|name| format!("{destination}/{name}")));
}

/// An archive is not opened, so of what it unpacks only the directory is known.
fn archive(program: &str, args: &[Word], effects: &mut Effects) -> SideEffects {
    let is_tar = program == "tar";
    let mut args = args.to_vec();
    // tar takes its first options without a dash, as in `tar xzf FILE`.
    if is_tar
        && let Some(first) = args.first_mut()
        && !first.as_str().starts_with('-')
    {
        *first = format!("-{first}").into();
    }
    let args = Options::parse(&args, if is_tar { "-f -C --file --directory" } else { "-d" });
    effects.add(args.all_words(), &Access::Search);
    if is_tar && args.has("-c --create") {
        effects.write(args.values("-f --file"));
    } else if args.has(if is_tar { "-t --list" } else { "-l -p -t" }) {
        let runs_a_program = args.has("-I --use-compress-program --checkpoint-action");
        return if runs_a_program { SideEffects::Unknown } else { SideEffects::Plain };
    } else {
        effects.write(args.values("-C --directory -d"));
    }
    SideEffects::Unknown
}

/// Programs that run a script over files, and may put the result back.
fn filter(program: &str, args: &[Word], effects: &mut Effects) -> SideEffects {
    let args =
        Options::parse(args, if program == "sed" { "-e -f --expression" } else { "-f -v -F" });
    let has_script_option = args.values("-e -f --expression").next().is_some();
    let files = if has_script_option { &args.operands } else { args.after_first_operand() };
    if args.has("-i --in-place --inplace") {
        // BSD's sed takes an empty suffix as an argument of its own, before the script.
        let skip = usize::from(args.operand(0) == Some("") && !has_script_option);
        effects.write(files.iter().skip(skip).filter(|file| *file != ""));
    } else {
        effects.add(files, &Access::Read);
    }
    let escapes = |script: &str| {
        ["system(", "> \"", ">\"", "| \"", "|\""].iter().any(|sign| script.contains(sign))
    };
    if program.ends_with("awk") && args.operand(0).is_some_and(escapes) {
        SideEffects::Unknown
    } else {
        SideEffects::Plain
    }
}

fn other(program: &str, args: &[Word], stdin: Option<&str>, effects: &mut Effects) -> SideEffects {
    let outputs = match program {
        "curl" => "-o --output",
        "wget" => "-O --output-document",
        _ => "",
    };
    let parsed = Options::parse(args, outputs);
    effects.write(parsed.values(outputs));
    for word in parsed.all_words().map(Word::as_str) {
        // curl names a file to send as `@FILE` or `field=@FILE`.
        let path = match word.rsplit_once('@') {
            Some((_, file)) if program == "curl" => file,
            _ => word,
        };
        effects.add([path], &Access::Search);
    }
    if among(program, "patch apply_patch") && !parsed.has("--dry-run") {
        effects.write(embedded::patched(stdin.unwrap_or_default()));
    } else if program == "perl" && parsed.has("-i") {
        effects.write(parsed.after_first_operand());
    } else if among(
        program.trim_end_matches(|c: char| c == '.' || c.is_ascii_digit()),
        INTERPRETERS,
    ) {
        for code in args.iter().map(Word::as_str).chain(stdin) {
            embedded::code(code, effects);
        }
    }
    if matches!(args, [only] if among(only, "--version -version -V --help")) {
        SideEffects::Plain
    } else {
        SideEffects::Unknown
    }
}
