//! Holds `docs/commands.md` to the argument definitions.

use std::fmt::Write;
use std::path::Path;

use clap::{Arg, Command, CommandFactory};

use super::{Cli, EXIT_CODES};
use crate::{env, file};

/// Each has the same subcommands as `codex`.
const OTHER_BACKENDS: [&str; 3] = ["claude", "copilot", "rp"];
/// A run of this many arguments that an earlier command has too is not listed again.
const SHARED_ROWS: usize = 4;

#[derive(Default)]
struct Page {
    text: String,
    /// Each command so far, with its rows.
    listed: Vec<(String, Vec<String>)>,
}

impl Page {
    fn of(mut cli: Command) -> String {
        let mut page = Self {
            text: format!(
                "# Commands\n\n<!-- Generated: run `MERGESEAL_UPDATE=1 cargo test` after changing an argument. -->\n\n\
                 {EXIT_CODES}.\n\nA command marked `[--json]` prints one JSON value with that flag, errors included.\n"
            ),
            ..Self::default()
        };
        cli.build();
        page.add_subcommands(&cli);
        page.text
    }

    fn add_subcommands(&mut self, parent: &Command) {
        let is_shown = |command: &&Command| !command.is_hide_set() && command.get_name() != "help";
        for command in parent.get_subcommands().filter(is_shown) {
            let name = command.get_bin_name().unwrap().trim_start_matches("mergeseal ");
            let has_json = command.get_arguments().any(|arg| arg.get_id() == "json");
            let level = if name.contains(' ') { "###" } else { "##" };
            let json = if has_json { " `[--json]`" } else { "" };
            let about = command.get_about().unwrap();
            writeln!(self.text, "\n{level} `{name}`{json}\n\n{about}.").unwrap();
            if OTHER_BACKENDS.contains(&name) {
                self.text.push_str("It has the subcommands of `codex`.\n");
                continue;
            }
            let is_inherited =
                |arg: &Arg| parent.get_arguments().any(|own| own == arg && own.is_global_set());
            let is_listed = |arg: &&Arg| {
                !arg.is_hide_set()
                    && !is_inherited(arg)
                    && !["help", "json"].contains(&arg.get_id().as_str())
            };
            self.add_table(name, command.get_arguments().filter(is_listed).map(row).collect());
            self.add_subcommands(command);
        }
    }

    fn add_table(&mut self, name: &str, rows: Vec<String>) {
        if let Some((earlier, _)) =
            self.listed.iter().find(|(_, theirs)| rows.len() > 1 && *theirs == rows)
        {
            return writeln!(self.text, "It has the arguments of `{earlier}`.").unwrap();
        }
        let mut shown = rows.clone();
        let shared = |theirs: &[String]| {
            theirs.iter().rev().zip(rows.iter().rev()).take_while(|(a, b)| a == b).count()
        };
        if let Some((earlier, theirs)) =
            self.listed.iter().find(|(_, theirs)| shared(theirs) >= SHARED_ROWS)
        {
            let first = shown.drain(rows.len() - shared(theirs)..).next().unwrap();
            let first = first.split(" | ").next().unwrap();
            shown.push(format!("{first} and the rest | As for `{earlier}` |"));
        }
        if !shown.is_empty() {
            writeln!(self.text, "\n| Argument | Meaning |\n|---|---|\n{}", shown.join("\n"))
                .unwrap();
        }
        self.listed.push((name.into(), rows));
    }
}

fn row(arg: &Arg) -> String {
    let mut help = arg.get_help().unwrap_or_else(|| panic!("{arg} has no help")).to_string();
    if arg.get_action().takes_values() {
        let choices: Vec<_> =
            arg.get_possible_values().iter().map(|value| value.get_name().to_owned()).collect();
        if !choices.is_empty() {
            write!(help, " [one of: {}]", choices.join(", ")).unwrap();
        }
        for default in arg.get_default_values() {
            write!(help, " [default: {}]", default.display()).unwrap();
        }
    }
    let [arg, help] = [arg.to_string(), help].map(|cell| cell.replace('|', "\\|"));
    format!("| `{arg}` | {help} |")
}

#[test]
fn the_reference_page_is_up_to_date() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/commands.md");
    let page = Page::of(Cli::command());
    if env::var("MERGESEAL_UPDATE").is_some() {
        file::write(&path, &page).unwrap();
    }
    assert!(file::read_text(&path).unwrap() == Some(page), "run: MERGESEAL_UPDATE=1 cargo test");
}
