//! The plain uses of the filters that pick a branch's name out of git's output.

use super::cursor::unescape;
use super::{Options, UNKNOWN, Word, pattern};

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
        "egrep" => grep(&[&["-E".into()], args].concat(), input)?,
        "sed" => sed(args, input)?,
        "tr" => return tr(args, input),
        _ => return None,
    };
    Some(lines.into_iter().map(|line| line + "\n").collect())
}

/// Returns the start that each line shares once a filter has picked among unknown names.
pub fn shared_start(name: &str, args: &[Word], input: &Word) -> Option<String> {
    let (start, rest) = input.as_str().split_once(UNKNOWN)?;
    let options = Options::parse(args, "-n");
    let start = match (name, &options.operands[..]) {
        ("head" | "tail" | "sort", []) if options.only("-1 -n -V -r -u") => start,
        ("grep", [pattern]) if options.only("-E") => {
            let is_plain = |c: char| c.is_ascii_alphanumeric() || "/_-".contains(c);
            let anchored = pattern.as_str().strip_prefix('^');
            anchored.filter(|text| text.chars().all(is_plain)).unwrap_or(start)
        }
        _ => return None,
    };
    let is_one_name = !start.contains(char::is_whitespace) && rest.trim_end().is_empty();
    (is_one_name && !start.is_empty()).then(|| format!("{start}{UNKNOWN}\n"))
}

fn ends(name: &str, args: &[Word], mut lines: Vec<String>) -> Option<Vec<String>> {
    let count = Word::join(args, "");
    let count = count.as_str().strip_prefix('-')?.trim_start_matches('n');
    let count = match count.strip_prefix('+').filter(|_| name == "tail") {
        Some(first) => lines.len().saturating_sub(first.parse::<usize>().ok()?.saturating_sub(1)),
        None => count.parse::<usize>().ok()?.min(lines.len()),
    };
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

/// Knows `/PATTERN/ {print $N}`, with quoted text beside the fields.
fn awk(args: &[Word], input: &str) -> Option<Vec<String>> {
    let options = Options::parse(args, "-F");
    let [program] = &options.operands[..] else { return None };
    let (guard, action) = program.as_str().split_once('{')?;
    let (is_negated, guard) =
        guard.trim().strip_prefix('!').map_or((false, guard), |rest| (true, rest));
    let guard = if guard.trim().is_empty() {
        ""
    } else {
        guard.trim().strip_prefix('/')?.strip_suffix('/')?
    };
    let guard = pattern::regex(guard, true, false)?;
    let items = action.trim().strip_suffix('}')?.trim().strip_prefix("print")?;
    let print = |line: &str| {
        let fields: Vec<_> = match options.value("-F") {
            Some(separator) => line.split(separator.as_str()).collect(),
            None => line.split_whitespace().collect(),
        };
        let item = |(index, piece): (usize, &str)| match piece.trim() {
            _ if index % 2 == 1 => Some(piece.to_owned()),
            "" => Some(String::new()),
            "$0" => Some(line.into()),
            "$NF" => Some((*fields.last()?).into()),
            field => {
                let number: usize = field.strip_prefix('$')?.parse().ok()?;
                Some(fields.get(number.checked_sub(1)?).copied().unwrap_or_default().into())
            }
        };
        // Every second piece is quoted.
        items.split('"').enumerate().map(item).collect::<Option<String>>()
    };
    if items.is_empty() || items.contains('\\') || items.len() > 200 {
        return None;
    }
    input.lines().filter(|line| guard.is_match(line) != is_negated).map(print).collect()
}

fn grep(args: &[Word], input: &str) -> Option<Vec<String>> {
    let options = Options::parse(args, "-e");
    let sources: Vec<_> = options.values("-e").chain(&options.operands).map(Word::as_str).collect();
    let reads_files = options.operands.len() != usize::from(options.value("-e").is_none());
    if reads_files || !options.only("-e -E -F -v -i -x -w -o -q") {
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
    if options.has("-o") {
        let [pattern] = &patterns[..] else { return None };
        let found = input.lines().flat_map(|line| pattern.find_iter(line));
        return Some(
            found.filter(|found| !found.is_empty()).map(|found| found.as_str().into()).collect(),
        );
    }
    let is_kept =
        |line: &&str| patterns.iter().any(|pattern| pattern.is_match(line)) != options.has("-v");
    Some(input.lines().filter(is_kept).map(str::to_owned).collect())
}

fn sed(args: &[Word], input: &str) -> Option<Vec<String>> {
    let options = Options::parse(args, "-e");
    let scripts: Vec<_> = options.values("-e").chain(&options.operands).collect();
    let reads_files = options.operands.len() != usize::from(options.value("-e").is_none());
    let steps: Vec<_> = scripts.iter().flat_map(|script| sed_steps(script.as_str())).collect();
    if reads_files
        || !options.only("-e -E -r -n")
        || steps.len() > if options.has("-n") { 1 } else { 8 }
    {
        return None;
    }
    steps.iter().try_fold(input.lines().map(str::to_owned).collect(), |lines: Vec<_>, step| {
        sed_step(step.trim(), &options, &lines)
            .filter(|lines| lines.iter().map(String::len).sum::<usize>() <= LONGEST_INPUT)
    })
}

/// Splits at each `;`, unless the script is one substitution that has some in it.
fn sed_steps(script: &str) -> Vec<&str> {
    let delimiter = script.strip_prefix('s').and_then(|rest| rest.chars().next());
    let is_one = delimiter.is_some_and(|delimiter| script.matches(delimiter).count() == 3);
    if is_one { vec![script] } else { script.split(';').collect() }
}

/// Knows `/PATTERN/d`, and `s/OLD/NEW/` with the flags `g` and `p`.
fn sed_step(script: &str, options: &Options, lines: &[String]) -> Option<Vec<String>> {
    let lines = lines.iter().map(String::as_str);
    if let Some(unwanted) = script.strip_prefix('/').and_then(|rest| rest.strip_suffix("/d")) {
        let unwanted = pattern::regex(unwanted, options.has("-E -r"), false)?;
        return Some(
            lines
                .filter(|line| !unwanted.is_match(line) && !options.has("-n"))
                .map(Into::into)
                .collect(),
        );
    }
    let script = script.strip_prefix('s')?;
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
    Some(lines.filter(is_printed).map(edit).collect())
}

fn tr(args: &[Word], input: &str) -> Option<String> {
    let options = Options::leading(args, "");
    let sets = options.operands.iter().map(|set| characters(set.as_str()));
    let sets: Vec<_> = sets.collect::<Option<_>>().filter(|_| options.only("-c -d -s"))?;
    let (first, last) = (sets.first()?, sets.last()?);
    let is_chosen = |c: &char| first.contains(c) != options.has("-c");
    let swap = |c: char| match first.iter().rposition(|old| *old == c) {
        _ if !is_chosen(&c) => Some(c),
        Some(at) => last.get(at).or(last.last()).copied(),
        None => last.last().copied().filter(|_| last.len() == 1),
    };
    // GNU's tr works on bytes, and BSD's on characters.
    let input = Some(input).filter(|input| input.is_ascii())?.chars();
    let mut output: Vec<_> = match sets.len() {
        _ if options.has("-d") => input.filter(|c| !is_chosen(c)).collect(),
        1 if options.has("-s") => input.collect(),
        2 => input.map(swap).collect::<Option<_>>()?,
        _ => return None,
    };
    let is_squeezed = |c: &char| if sets.len() == 1 { is_chosen(c) } else { last.contains(c) };
    output.dedup_by(|next, c| options.has("-s") && next == c && is_squeezed(c));
    Some(output.into_iter().collect())
}

/// Lists one of tr's sets.
fn characters(set: &str) -> Option<Vec<char>> {
    let classes = [
        ("[:upper:]", "A-Z"),
        ("[:lower:]", "a-z"),
        ("[:digit:]", "0-9"),
        ("[:alpha:]", "A-Za-z"),
        ("[:alnum:]", "0-9A-Za-z"),
        ("[:space:]", "\t-\r "),
    ];
    let set = classes.iter().fold(unescape(set), |set, (class, range)| set.replace(class, range));
    if !set.is_ascii() || set.len() > 200 || set.contains("[:") || set.contains("*]") {
        return None;
    }
    let (mut listed, mut rest) = (Vec::new(), set.as_bytes());
    loop {
        let (first, last, after) = match rest {
            [first, b'-', last, after @ ..] => (first, last, after),
            [only, after @ ..] => (only, only, after),
            [] => return Some(listed),
        };
        listed.extend((*first..=*last).map(char::from));
        rest = after;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::process::Command;

    #[test]
    fn tr_prints_what_the_program_prints() {
        let input = "Fix:  the DIV--by/0 bug_2\r\n";
        for args in [
            "[:upper:] [:lower:]",
            "[A-Z] [a-z]",
            "/_ -",
            "-d [:space:]",
            "-d \\r\\n",
            "-cd [:alnum:]",
            "-cs a-z0-9 -",
            "-c [:alpha:]\\n _",
            "-s -",
            "-s [:space:] -",
            "-ds 0-9 -",
        ] {
            let words: Vec<_> = args.split(' ').map(Word::from).collect();
            let printed = Command::new("tr").args(args.split(' ')).input(input).run().unwrap();
            assert_eq!(tr(&words, input).unwrap().as_bytes(), printed.stdout, "{args}");
        }
    }
}
