//! `mergeseal show`

mod sections;

use std::path::PathBuf;

use sections::Section;

use crate::briefing::Work;
use crate::briefing::account::Account;
use crate::cli::ui::{self, Format, Page};
use crate::model::{Exit, Result, Standing, text};
use crate::project::Project;
use crate::workflow;

#[derive(clap::Args)]
pub struct Args {
    /// The commit or the branch, checked out or not [default: HEAD]
    #[arg(value_name = "COMMIT|BRANCH")]
    name: Option<String>,
    /// Show this pull request, as the forge has it now
    #[arg(long, value_name = "N", conflicts_with_all = ["name", "target"])]
    pr: Option<u64>,
    /// The branch that it is meant for [default: the one that it was reviewed against]
    #[arg(long, value_name = "BRANCH")]
    target: Option<String>,
    /// Show only these findings
    #[arg(long, value_name = "ID[,ID]")]
    finding: Option<String>,
    /// Print Markdown, for a pull request or an issue
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
    #[arg(from_global)]
    start_in: Option<PathBuf>,
    #[command(flatten)]
    pub format: Format,
}

pub fn run(args: &Args) -> Result<Exit> {
    let pull =
        args.pr.map(|number| Work::of_pull_request(&Project::here()?, number)).transpose()?;
    let project = &Project::here()?.offline();
    let named = || Work::to_read(project, args.name.as_deref(), args.target.as_deref());
    let work = pull.map_or_else(named, Ok)?;
    let mut account = Account::of(project, &work)?;
    // A person keeps the account's own advice, which says how to overrule.
    if account.next.is_some()
        && account.standing != Standing::NeedsPerson
        && !super::is_person()
        && let Some(step) = workflow::towards_landing(project, &work.commit, &work.target)
    {
        account.next = Some(step.to_string());
    }
    if let Some(id) = &args.finding {
        account = account.only(id)?;
    }
    if args.start_in.is_some() {
        account = account.for_a_reader_elsewhere(project);
    }
    if args.format.json {
        ui::json(&account);
        return Ok(Exit::Done);
    }
    let sections = match args.finding {
        Some(_) => sections::findings(&account),
        None => sections::all(&account),
    };
    if args.markdown {
        ui::raw(markdown(&sections, account.next.as_deref()));
    } else {
        page(&sections, account.next.as_deref()).page();
    }
    Ok(Exit::Done)
}

/// Prints what a person needs for a decision: how it stands, and the findings that block.
pub fn print_for_decision(account: &Account) {
    page(&sections::for_decision(account), None).print();
}

fn page(sections: &[Section], next: Option<&str>) -> Page {
    let mut page = Page::default();
    for (place, section) in sections.iter().enumerate() {
        if place > 0 {
            page.add("");
        }
        let title = section.title.as_ref().map(|title| format!(": {}", text::line(title)));
        page.add_labelled(section.tone, &section.label, &title.unwrap_or_default());
        for line in &section.lines {
            page.add(format!("  {line}").trim_end());
        }
    }
    if let Some(next) = next {
        page.add(&format!("Next: {}", text::line(next)));
    }
    page
}

/// Only the labels, which are our own words, stand outside the code blocks.
fn markdown(sections: &[Section], next: Option<&str>) -> String {
    let mut parts = Vec::new();
    for Section { label, title, lines, .. } in sections {
        let lines: Vec<_> = title.iter().chain(lines).cloned().collect();
        parts.push(format!("### {label}\n\n{}", ui::code_block(&lines, usize::MAX)));
    }
    parts.extend(
        next.map(|next| format!("### Next\n\n{}", ui::code_block(&[next.into()], usize::MAX))),
    );
    parts.join("\n")
}
