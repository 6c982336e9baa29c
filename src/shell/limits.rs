//! How much text is read. The parser recurses without a bound of its own in several places, and
//! its time grows steeply with nested substitutions, so text is measured before it gets there.

/// The longest command, script or value, in bytes.
pub const TEXT: usize = 8 << 20;
/// The longest file that is read for its data, as by `cat`. A longer one is unknown.
pub const DATA: usize = 128 << 10;
/// How deep substitutions, function calls and scripts may nest.
pub const NESTING: usize = 32;
/// How many ways through the text are kept apart before they are blurred into one.
pub const WAYS: usize = 64;
pub const WAYS_IN_A_LONG_WALK: usize = 4;
/// How many rounds of a loop are followed one by one.
pub const ROUNDS: usize = 128;
/// The steps that any walk may take. Each byte of text buys one more.
pub const STEPS: usize = 50_000;

const BRACKETS: usize = 5_000;
const OPERATORS: usize = 400_000;
const EXPANSIONS: usize = 50_000;
const PREFIXES: usize = 1_000;

/// Says why `text` is not to be parsed, if so. Quotes are ignored: only the parser can find them.
pub fn check(text: &str) -> Result<(), String> {
    if text.len() > TEXT {
        return Err(format!("it is longer than {} MB", TEXT >> 20));
    }
    let (mut operators, mut expansions, mut nesting) = (0, 0, 0);
    // For each open bracket, whether it began a substitution.
    let mut open = Vec::new();
    let mut previous = b' ';
    for byte in text.bytes() {
        match byte {
            b'(' | b'{' => {
                let expands = previous == b'$' || (byte == b'(' && b"<>".contains(&previous));
                open.push(expands);
                expansions += usize::from(expands);
                nesting += usize::from(expands);
            }
            b')' | b'}' if previous != b'\\' => nesting -= usize::from(open.pop() == Some(true)),
            b';' | b'&' | b'|' | b'\n' => operators += 1,
            _ => {}
        }
        if nesting > NESTING || open.len() > BRACKETS {
            return Err(too_deep());
        }
        previous = byte;
    }
    if operators > OPERATORS || expansions > EXPANSIONS {
        return Err(too_long());
    }
    let mut run = 0;
    for word in text.split_ascii_whitespace() {
        run = if matches!(word, "!" | "time" | "-p" | "coproc" | "\\") { run + 1 } else { 0 };
        if run > PREFIXES {
            return Err(too_deep());
        }
    }
    Ok(())
}

pub fn too_deep() -> String {
    format!("it is nested more than {NESTING} deep")
}

pub fn too_long() -> String {
    "it has too many steps to follow".into()
}
