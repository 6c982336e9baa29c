//! What a walk reports, with programs that do nothing.

use std::path::Path;

use super::*;

struct Idle;

impl Facts for () {
    fn join(&mut self, (): &Self) {}

    fn size(&self) -> usize {
        0
    }
}

impl Programs for Idle {
    type Facts = ();
    const SIGNS: &'static str = "";

    fn wants_a_glance(&mut self) -> bool {
        panic!("the text could not be followed")
    }

    fn run(&mut self, _: &Invocation, (): &()) -> Prediction<()> {
        Prediction::default()
    }

    fn unreadable(&mut self, _: &str, why: &str) {
        panic!("{why}");
    }
}

/// Returns each run of the program `x`.
fn runs(text: &str) -> Vec<Command> {
    let dir = Some(Path::new("/no/such"));
    let mut commands = walk(&text.into(), dir, STEPS, &mut Trees::default(), &mut Idle).commands;
    commands.retain(|command| command.words.first().is_some_and(|first| first == "x"));
    commands
}

fn patterns(words: &[Word]) -> String {
    words.iter().map(Word::pattern).collect::<Vec<_>>().join("|")
}

#[test]
fn words_are_known_partly_known_or_unknown() {
    for (text, expected) in [
        (r#"x a\ b 'c d' "e'f" $'g\th' "" $"#, "a b|c d|e'f|g\th||$"),
        (r#"v='a b'; x $v "$v" ${v}c "${v% *}" ${#v}"#, "a|b|a b|a|bc|a|*"),
        (r#"x "fix/$UNSET" $(date) *.rs"#, "fix/*|*|*.rs"),
        ("x a{1..2}{b,c} {} '{d,e}'", "a1b|a1c|a2b|a2c|{}|{d,e}"),
        (r#"f() { shift; x "$@" $#; }; f a 'b c' d"#, "b c|d|2"),
        (r#"e=; x $e "${e:-d e}" ${e-b} ${e:+c}"#, "d e"),
        (r#"a=(b 'c d'); x "${a[@]}" ${a[0]} "${a[*]}""#, "b|c d|b|b c d"),
        (r#"x "$(echo "$(echo "`echo a`)")")""#, "a)"),
        ("x \"$(cat <<'E'\n) \" '\nE\n)\"", ") \" '"),
        ("find .review -name a -exec x {} +", ".review/*"),
        ("find .review | xargs x -f", "-f|.review/*"),
        ("sudo -u me env A=1 timeout 5 x a", "a"),
        ("a=(b c d); i=1; x ${a[0]} ${a[i]} $a", "b|*|b|c|d"),
        ("set -- -a -b c; while getopts ab: o; do :; done; x $OPTARG", "c"),
        ("i=1; ((i += 2)); x $i $((1 + 1))", "*|*"),
        ("x $(echo a/b | sed 's|^a/||') $(echo a | tr a b)", "b|*"),
    ] {
        let found: Vec<_> = runs(text).iter().map(|run| patterns(&run.words[1..])).collect();
        assert_eq!(found, [expected], "{text}");
    }
}

#[test]
fn a_command_carries_its_directory_and_its_redirections() {
    let home = crate::env::var("HOME").unwrap_or_else(|| "*".into());
    let run = &runs("cd ../a && x <in >~/out 2>>\"$HOME/log\" 3>&1 <<<text")[0];
    assert_eq!(run.dir.as_deref(), Some(Path::new("/no/a")));
    assert_eq!(patterns(&run.writes), format!("{home}/out|{home}/log"));
    assert_eq!((patterns(&run.reads), run.stdin.clone()), ("in".into(), Some("text\n".into())));
    assert_eq!(runs("cd \"$UNSET\" && x")[0].dir, None);
}

#[test]
fn only_variables_that_the_program_inherits_count_as_changed() {
    for (text, expected) in [
        ("A=1 x", "A"),
        ("A=1; x", ""),
        ("A=1 true; (export B=1); x", ""),
        ("A=1; export A B=2; x", "A B"),
        ("PATH=/tmp:$PATH; x", "PATH"),
        ("unset HOME; x", "HOME"),
        ("env -u A B=1 bash -c x", "A B"),
        ("set -a; A=1; x", "A"),
        ("f() { x; }; A=1 f", "A"),
        ("set -a; cd /; bash -c x", ""),
    ] {
        assert_eq!(runs(text)[0].changed_variables.join(" "), expected, "{text}");
    }
    assert!(runs("env -i sh -c x")[0].environment_cleared);
}

/// Bash is the reference for what is valid, and for the arguments that a command gets.
#[test]
fn random_words_expand_as_in_bash() {
    const PIECES: [&str; 20] = [
        "a",
        " ",
        " ",
        "'b c'",
        "\"\"",
        "\\ ",
        "$v",
        "\"$v\"",
        "$e",
        "\"$@\"",
        "$1",
        "${v#p}",
        "${e:-d}",
        "\"${v##* }\"",
        "$(echo f g)",
        "\"$(echo ')')\"",
        "`echo h`",
        "{i,j}",
        "$'\\t'",
        "\"${l[@]}\"",
    ];
    let mut random = fastrand::Rng::with_seed(7);
    let mut line =
        || (0..random.usize(1..6)).map(|_| PIECES[random.usize(..PIECES.len())]).collect();
    // `$v` and a letter would be another name. Braces after a substitution are not worked out.
    let is_known = |line: &String| {
        let has_late_braces = line.split_once("echo").is_some_and(|(_, rest)| rest.contains("{i"));
        !has_late_braces && ["$va", "$ea", "$v{", "$e{"].iter().all(|name| !line.contains(name))
    };
    let lines: Vec<String> = (0..400).map(|_| line()).filter(is_known).collect();
    let start = "v='p q'; e=; l=(m 'n o'); set -- r 's t'\n";
    let calls = lines.iter().map(|line| format!("x . {line}\n")).collect::<Vec<_>>().concat();
    let script = format!("x() {{ local IFS='|'; echo \"$*\"; }}\n{start}{calls}");
    let printed = crate::process::Command::new("bash").input(script).run().unwrap().text();
    assert_eq!(printed.lines().count(), lines.len());
    for (line, expected) in lines.iter().zip(printed.lines()) {
        assert_eq!(
            patterns(&runs(&format!("{start}x . {line}"))[0].words[1..]),
            expected,
            "{line}"
        );
    }
}
