//! Takes a person through the work that waits for them. The caller has made sure that it is one.

use crate::app::overrule;
use crate::briefing::Work;
use crate::briefing::account::{Account, State};
use crate::briefing::overview::Item;
use crate::cli::gate::overrule::{print_set_aside, share};
use crate::cli::gate::show;
use crate::cli::ui::{self, Format};
use crate::model::{Result, Standing};
use crate::project::Project;

/// Whether the person wants to see more.
enum Then {
    GoOn,
    Quit,
}

pub fn through(work: &[Item]) {
    for item in work {
        match decide_on(item) {
            Ok(Then::GoOn) => {}
            Ok(Then::Quit) => break,
            // One repository's fault should not keep a person from the others.
            Err(error) => ui::error(&error),
        }
    }
}

fn decide_on(item: &Item) -> Result<Then> {
    let project = &Project::open(&item.dir)?;
    // The decision is about the commit that is shown, wherever the branch has gone by then.
    let work = &Work::at(project, item.row.branch.clone(), item.row.commit.clone());
    let account = Account::of(project, work)?;
    // A decision on one branch also holds for those that are stacked on it.
    if account.standing != Standing::NeedsPerson {
        return Ok(Then::GoOn);
    }
    ui::say("");
    show::print_for_decision(&account);
    let open = account.findings.iter().filter(|it| it.state == State::Blocks);
    let open: Vec<_> = open.map(|it| it.finding.id.clone()).collect();
    loop {
        ui::say("");
        let answer = ui::ask("[o]verrule findings, [r]estart with more rounds, [s]kip or [q]uit?")?;
        match answer.map(|answer| answer.to_lowercase()).as_deref() {
            None | Some("q" | "quit") => return Ok(Then::Quit),
            Some("" | "s" | "skip") => return Ok(Then::GoOn),
            Some("r" | "restart") => {
                ui::say(overrule::restart(project, work)?);
                share(project, work);
                let is_reviewed = account.reviews.iter().any(|it| it.commit == account.commit);
                ui::say(if is_reviewed {
                    "Tell the agent to go on: its next fix will be reviewed."
                } else {
                    "A fix is committed already. Tell the agent to go on, and it will ask for the review."
                });
                return Ok(Then::GoOn);
            }
            Some("o" | "overrule") if set_aside(project, work, &open)? => return Ok(Then::GoOn),
            Some(_) => {}
        }
    }
}

/// Returns false if the person has changed their mind, or must try again.
fn set_aside(project: &Project, work: &Work, open: &[String]) -> Result<bool> {
    let mut ids = open.to_vec();
    if open.len() > 1 {
        let question = format!("Which findings? [all: {}]", open.join(", "));
        let Some(answer) = ui::ask(&question)? else { return Ok(false) };
        if !answer.is_empty() && !answer.eq_ignore_ascii_case("all") {
            let named = answer.split([',', ' ']).filter(|id| !id.is_empty());
            ids = named.map(str::to_lowercase).collect();
        }
    }
    if ids.is_empty() || !ids.iter().all(|id| open.contains(id)) {
        ui::say(format_args!("The open findings are: {}", open.join(", ")));
        return Ok(false);
    }
    let Some(reason) = ui::ask("Why? (leave it empty to go back)")?.filter(|it| !it.is_empty())
    else {
        return Ok(false);
    };
    print_set_aside(
        project,
        work,
        &ids,
        &overrule::findings(project, work, &ids, &reason)?,
        Format::default(),
    );
    share(project, work);
    Ok(true)
}
