//! The plain uses of the filters that pick a branch's name out of git's output.

use super::cursor::unescape;
use super::{Options, Word, pattern};

/// More than this is not a list of names.
const LONGEST_INPUT: usize = 1 << 16;

/// Returns what the filter prints, if it is one that is known and all that it is given is known.
pub fn apply(name: &str, args: &[Word], input: Option<&Word>) -> Option<String> {
    let input = input?.known().filter(|input| input.len() <= LONGEST_INPUT)?;
    if args.iter().any(|arg| arg.known().is_none()) {
        return None;
    }
    let lines = input.lines().map(str::to_owned);
    let lines: Vec<String> = match name {
        "head" | "tail" => ends(name, args, lines.collect())?,
        "sort" | "uniq" if args.iter().all(|arg| arg == "-u") => {
            let mut lines: Vec<_> = lines.collect();
            if name == "sort" {
                lines.sort();
            }
            if name == "uniq" || !args.is_empty() {
                lines.dedup();
            }
            lines
        }
        "cut" => cut(args, input)?,
        "awk" => awk(args, input)?,
        "grep" => grep(args, input)?,
        "sed" => sed(args, input)?,
        "tr" => return tr(args, input),
        _ => return None,
    };
    Some(lines.into_iter().map(|line| line + "\n").collect())
}

fn ends(name: &str, args: &[Word], mut lines: Vec<String>) -> Option<Vec<String>> {
    let count = Word::join(args, "");
    let count = count.as_str().strip_prefix('-')?.trim_start_matches('n');
    let count = count.parse::<usize>().ok().filter(|_| !count.starts_with('+'))?.min(lines.len());
    Some(if name == "head" {
        lines.drain(..count).collect()
    } else {
        lines.split_off(lines.len() - count)
    })
}

fn cut(args: &[Word], input: &str) -> Option<Vec<String>> {
    let options = Options::parse(args, "-d -f -c");
    let range = options.value("-f -c").filter(|_| options.operands.is_empty())?.as_str();
    let (first, last) = range.split_once('-').unwrap_or((range, range));
    let skipped = first.parse::<usize>().ok()?.checked_sub(1)?;
    let last = if last.is_empty() { usize::MAX } else { last.parse().ok()? };
    let delimiter = options.value("-d").map_or("\t", Word::as_str);
    let cut = |line: &str| match options.value("-c") {
        Some(_) => line.chars().take(last).skip(skipped).collect(),
        None if !line.contains(delimiter) => line.into(),
        None => line.split(delimiter).take(last).skip(skipped).collect::<Vec<_>>().join(delimiter),
    };
    Some(input.lines().map(cut).collect())
}

/// Knows `/PATTERN/ {print $N}`.
fn awk(args: &[Word], input: &str) -> Option<Vec<String>> {
    let options = Options::parse(args, "-F");
    let [program] = &options.operands[..] else { return None };
    let (guard, action) = program.as_str().split_once('{')?;
    let guard = if guard.trim().is_empty() {
        ""
    } else {
        guard.trim().strip_prefix('/')?.strip_suffix('/')?
    };
    let guard = pattern::regex(guard, true, false)?;
    let field =
        action.trim().strip_suffix('}')?.trim().strip_prefix("print")?.trim().strip_prefix('$')?;
    let print = |line: &str| {
        let fields: Vec<_> = match options.value("-F") {
            Some(separator) => line.split(separator.as_str()).collect(),
            None => line.split_whitespace().collect(),
        };
        let number = if field == "NF" { fields.len() } else { field.parse().ok()? };
        Some(fields.get(number.checked_sub(1)?).copied().unwrap_or_default().to_owned())
    };
    input.lines().filter(|line| guard.is_match(line)).map(print).collect()
}

fn grep(args: &[Word], input: &str) -> Option<Vec<String>> {
    let options = Options::parse(args, "-e");
    let sources: Vec<_> = options.values("-e").chain(&options.operands).map(Word::as_str).collect();
    let reads_files = options.operands.len() != usize::from(options.value("-e").is_none());
    if reads_files || !options.only("-e -E -F -v -i -x -w") {
        return None;
    }
    let compile = |source: &&str| {
        let extended = options.has("-E -F");
        let source = if options.has("-F") { regex_lite::escape(source) } else { (*source).into() };
        let group = if extended { format!("({source})") } else { format!("\\({source}\\)") };
        let (start, end) = if options.has("-x") {
            ("^", "$")
        } else if options.has("-w") {
            ("\\b", "\\b")
        } else {
            ("", "")
        };
        pattern::regex(&format!("{start}{group}{end}"), extended, options.has("-i"))
    };
    let patterns: Vec<_> = sources.iter().map(compile).collect::<Option<_>>()?;
    let is_kept =
        |line: &&str| patterns.iter().any(|pattern| pattern.is_match(line)) != options.has("-v");
    Some(input.lines().filter(is_kept).map(str::to_owned).collect())
}

/// Knows `s/OLD/NEW/` with the flags `g` and `p`.
fn sed(args: &[Word], input: &str) -> Option<Vec<String>> {
    let options = Options::parse(args, "-e");
    let scripts: Vec<_> = options.values("-e").chain(&options.operands).collect();
    let script = match scripts[..] {
        [script] if options.only("-e -E -r -n") => script.as_str().strip_prefix('s')?,
        _ => return None,
    };
    let delimiter = script.chars().next()?;
    let script = script.replace(&format!("\\{delimiter}"), "\0");
    let pieces: Vec<_> =
        script.split(delimiter).map(|piece| piece.replace('\0', &delimiter.to_string())).collect();
    let [_, old, new, flags] = &pieces[..] else { return None };
    let new = new.replace('$', "$$").replace("\\1", "${1}").replace("\\2", "${2}");
    if new.contains(['&', '\\']) || !flags.chars().all(|flag| "gp".contains(flag)) {
        return None;
    }
    let old = pattern::regex(old, options.has("-E -r"), false)?;
    let is_printed =
        |line: &&str| !options.has("-n") || (flags.contains('p') && old.is_match(line));
    let edit =
        |line| old.replacen(line, usize::from(!flags.contains('g')), new.as_str()).into_owned();
    Some(input.lines().filter(is_printed).map(edit).collect())
}

fn tr(args: &[Word], input: &str) -> Option<String> {
    let set = |word: &Word| {
        let listed = match word.as_str() {
            "[:upper:]" | "A-Z" => ('A'..='Z').collect(),
            "[:lower:]" | "a-z" => ('a'..='z').collect(),
            "[:space:]" => " \t\r\n".into(),
            text if text.len() > 2 && text.contains(['-', '[']) => return None,
            text => unescape(text),
        };
        Some(listed.chars().collect::<Vec<_>>())
    };
    let [first, second] = args else { return None };
    let second = set(second)?;
    if first == "-d" {
        return Some(input.replace(&second[..], ""));
    }
    let first = set(first).filter(|_| !first.as_str().starts_with('-') || first == "-")?;
    let swap = |c| {
        first
            .iter()
            .position(|old| *old == c)
            .map_or(Some(c), |at| second.get(at).or(second.last()).copied())
    };
    input.chars().map(swap).collect()
}
