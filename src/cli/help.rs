//! The first page of `--help`: the commands in groups, the daily ones first.

use std::fmt::Write;

use clap::Command;
use clap::builder::StyledStr;

/// The aliases and the plumbing are in no group. They work as ever, and the reference has them.
const GROUPS: [(&str, &[&str]); 5] = [
    ("Every day", &["status", "review", "show", "inbox", "log"]),
    ("Deciding", &["overrule", "pause", "resume"]),
    ("Setting up", &["install", "doctor", "backtest", "explain", "uninstall"]),
    ("Teams and CI", &["enroll", "publish", "verify"]),
    ("Workflows and other agents", &["flow", "cursor", "mcp", "adapt"]),
];

/// Clap can list subcommands under only one heading, so the list is part of the template.
pub fn grouped(cli: Command) -> Command {
    let (header, literal) = (*cli.get_styles().get_header(), *cli.get_styles().get_literal());
    let mut template = StyledStr::from("{about-with-newline}\n{usage-heading} {usage}\n");
    for (heading, names) in GROUPS {
        let _ = write!(template, "\n{header}{heading}:{header:#}\n");
        for command in names.iter().filter_map(|name| cli.find_subcommand(name)) {
            let about = command.get_about().map(ToString::to_string).unwrap_or_default();
            let _ = writeln!(template, "  {literal}{:10}{literal:#} {about}", command.get_name());
        }
    }
    let _ = write!(
        template,
        "\n{header}Options:{header:#}\n{{options}}\n\n\
         `mergeseal help COMMAND` says more. `mergeseal man` also lists the aliases and the plumbing.{{after-help}}"
    );
    cli.help_template(template)
}

#[test]
fn each_command_is_in_a_group_or_is_known_to_be_left_out() {
    use clap::CommandFactory;

    let left_out = "codex claude copilot rp review-backend run-checks hook pre-push prune migrate \
        advance-fix-queue advance-critic-queue completions man";
    let grouped = GROUPS.iter().flat_map(|(_, names)| names.iter().copied());
    let mut named: Vec<_> = grouped.chain(left_out.split_whitespace()).collect();
    let cli = super::Cli::command();
    let shown = cli.get_subcommands().filter(|command| !command.is_hide_set());
    let mut all: Vec<_> = shown.map(Command::get_name).collect();
    named.sort_unstable();
    all.sort_unstable();
    assert_eq!(named, all);
}
