//! Puts an account into words, once for both the terminal and Markdown.

use std::time::Duration;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::briefing::account::{
    Account, Cost, Decision, Excerpt, FindingAccount, ReviewAccount, State,
};
use crate::cli::gate::overview;
use crate::cli::ui::Tone;
use crate::model::{Classification, Finding, Ruling, Standing, StandingName, Time, Verdict, text};

pub struct Section {
    pub tone: Tone,
    /// Our own words, with nothing from a model or a repository in them.
    pub label: String,
    pub title: Option<String>,
    pub lines: Vec<String>,
}

pub fn all(account: &Account) -> Vec<Section> {
    let mut sections = vec![head(account)];
    sections.extend(findings(account));
    sections.extend(account.reviews.iter().map(review));
    let of =
        |label: &str, title, lines| Section { tone: Tone::Note, label: label.into(), title, lines };
    if !account.decisions.is_empty() {
        sections.push(of("Decisions", None, account.decisions.iter().flat_map(decision).collect()));
    }
    if account.cost.calls > 0 {
        sections.push(of("Cost", Some(cost(&account.cost)), Vec::new()));
    }
    sections
}

pub fn findings(account: &Account) -> Vec<Section> {
    account.findings.iter().map(finding).collect()
}

pub fn for_decision(account: &Account) -> Vec<Section> {
    let open = account.findings.iter().filter(|finding| finding.state == State::Blocks);
    let last = account.reviews.last().map(review);
    [head(account)].into_iter().chain(last).chain(open.map(finding)).collect()
}

fn head(account: &Account) -> Section {
    let commit = account.commit.short();
    let name = account.branch.as_ref().map_or(commit.into(), |it| format!("{it} ({commit})"));
    let place = if account.landed { "landed on" } else { "meant for" };
    let mut lines = Vec::new();
    if let Some(running) = &account.running {
        let by = running.reviewers.iter().map(|reviewer| format!(", by {reviewer}"));
        let age = text::age(running.since.elapsed());
        lines.push(format!("A review has been under way for {age}{}.", by.collect::<String>()));
    }
    if let Some(address) = &account.overruled_only_on {
        lines.push(format!(
            "A person has overruled it for the remote at {}, which is not this one's address.",
            text::line(address)
        ));
    }
    // The remote may have been renamed since it landed.
    let has_landed_blocked =
        account.landed && account.standing.is_blocked() && account.overruled_only_on.is_none();
    match (account.reviews.last(), &account.standing) {
        (None, _) => lines.push("No review of it is on record.".into()),
        _ if has_landed_blocked => lines.push(
            "It landed with its findings open: in a pause, or by a person's own push or merge."
                .into(),
        ),
        (Some(last), Standing::NeedsPerson) if last.verdict == Verdict::NeedsHuman => {
            lines.push("The reviewer asks for a person's decision.".into());
        }
        (Some(_), Standing::NeedsPerson) => {
            lines.push(
                "Its rounds are used up, so no model is called until a person decides.".into(),
            );
        }
        _ => {}
    }
    if let Some(last) = account.reviews.last().filter(|last| last.commit != account.commit) {
        lines.push(format!("Its last review was of {}.", last.commit.short()));
    }
    // Nothing is left to decide about work that has landed.
    let standing = if has_landed_blocked { StandingName::Blocked } else { account.standing.name() };
    Section {
        tone: overview::tone(standing),
        label: overview::label(standing, account.rests_on_a_person).into(),
        title: Some(format!("{name}, {place} {}", account.target)),
        lines,
    }
}

fn finding(account: &FindingAccount) -> Section {
    let FindingAccount { finding, reviewer, round, .. } = account;
    let (tone, state) = match account.state {
        State::Blocks => (Tone::Bad, "blocks"),
        State::Overruled => (Tone::Note, "overruled"),
        State::Refuted => (Tone::Good, "refuted"),
        State::Fixed => (Tone::Good, "fixed"),
        State::Note if finding.classification == Classification::PreExisting => {
            (Tone::Note, "there before")
        }
        State::Note => (Tone::Note, "note"),
    };
    let mut lines = vec![format!("{reviewer}, round {round}, {}", ago(account.timestamp))];
    match &account.excerpt {
        Some(excerpt) => lines.extend(snippet(finding, excerpt)),
        None if finding.file.is_none() => {}
        None if finding.location.is_some() => {
            lines.push(format!("--> {}, which is not in that commit", finding.place()));
        }
        None => lines.push(format!("--> {}", finding.place())),
    }
    lines.extend(quoted(&finding.detail));
    for dispute in &account.disputes {
        if let Some(why) = &dispute.why {
            lines.push(format!("Disputed by the author, {}:", ago(dispute.timestamp)));
            lines.extend(quoted(why));
        }
        lines.extend(dispute.ruling.iter().flat_map(|it| ruling(it, &dispute.reviewer)));
    }
    // A teammate publishes the ruling without the dispute, and an overrule has none.
    if account.disputes.iter().all(|dispute| dispute.ruling != finding.ruling) {
        lines.extend(finding.ruling.iter().flat_map(|it| ruling(it, reviewer)));
    }
    Section {
        tone,
        label: format!("{} {}, {state}", text::slug(&finding.id), finding.severity),
        title: Some(finding.title.clone()),
        lines,
    }
}

fn ruling(ruling: &Ruling, reviewer: &str) -> Vec<String> {
    let (said, reason) = match ruling {
        Ruling::Upheld { reason } => (format!("Upheld by {reviewer}"), reason),
        Ruling::Refuted { reason } => (format!("Taken back by {reviewer}"), reason),
        Ruling::Overruled { by, reason } => (format!("Overruled by {by}"), reason),
    };
    with_quote(&said, reason)
}

fn snippet(finding: &Finding, excerpt: &Excerpt) -> Vec<String> {
    let lines: Vec<_> = excerpt.lines.iter().map(|line| text::plain(line)).collect();
    let number = finding.line.and_then(|line| usize::try_from(line).ok()).unwrap_or(0);
    let own = number.saturating_sub(excerpt.first_line).min(lines.len() - 1);
    let start: usize = lines[..own].iter().map(|line| line.len() + 1).sum();
    let end = start + lines[own].trim_end().len();
    let start = end - lines[own].trim().len();
    let snippet = Snippet::source(lines.join("\n") + "\n")
        .line_start(excerpt.first_line)
        .path(text::line(finding.file.as_deref().unwrap_or_default()))
        .fold(false)
        .annotation(AnnotationKind::Primary.span(start..end));
    let rendered = Renderer::plain().render(&[Group::with_level(Level::NOTE).element(snippet)]);
    rendered.lines().map(Into::into).collect()
}

fn review(review: &ReviewAccount) -> Section {
    let label = match review.kind {
        "review" => format!("Round {}", review.round),
        "part" => format!("Round {}, one part of the diff", review.round),
        "deep_pass" => format!("Round {}, a deep pass", review.round),
        kind => format!("A {kind} review"),
    };
    let listed = |start: &str, finding: &Finding| {
        let place = finding.file.as_ref().map(|_| format!("{}  ", finding.place()));
        format!("{start} {} {}{}", finding.severity, place.unwrap_or_default(), finding.title)
    };
    let mut lines = quoted(&review.assessment);
    for finding in &review.findings {
        lines.push(listed(&format!("Found {}", finding.id), finding));
        // The findings of a spec's review have no section of their own.
        if matches!(review.kind, "plan" | "completion") {
            lines.extend(quoted(&finding.detail));
        }
    }
    for finding in &review.dropped_as_unsure {
        lines.push(listed(&format!("Dropped as unsure ({}%):", finding.confidence), finding));
        lines.extend(quoted(&finding.detail));
    }
    if review.protected_path_count > 0 {
        let findings = text::count(review.protected_path_count, "finding");
        lines.push(format!("Dropped {findings} for advising that a protected path be deleted."));
    }
    if let Some(link) = review.builds_on.last() {
        lines.push(format!("It read what differs from {}, which had passed.", link.commit.short()));
    }
    if !review.guidelines.is_empty() {
        lines.push(format!("Guidelines: {}", review.guidelines.join(", ")));
    }
    lines.extend(review.omitted_files.iter().map(|file| format!("Not read: {file}")));
    if review.cost.calls > 0 {
        lines.push(cost(&review.cost));
    }
    let ReviewAccount { verdict, reviewer, commit, timestamp, .. } = review;
    Section {
        tone: if *verdict == Verdict::Ship { Tone::Good } else { Tone::Bad },
        label,
        title: Some(format!("{verdict} by {reviewer}, at {}, {}", commit.short(), ago(*timestamp))),
        lines,
    }
}

fn decision(decision: &Decision) -> Vec<String> {
    let (by, commit) = (&decision.by, decision.commit.short());
    let mut said = match decision.kind {
        "overrule" => format!("{by} overruled the gate for {commit}"),
        "restart" => format!("{by} granted more rounds at {commit}"),
        _ => format!("The review of {commit} was cancelled by {by}"),
    };
    said.extend(decision.timestamp.map(|time| format!(", {}", ago(time))));
    with_quote(&said, decision.reason.as_deref().unwrap_or_default())
}

fn cost(cost: &Cost) -> String {
    let took = text::duration(Duration::from_millis(cost.duration_ms));
    let tokens = cost.tokens.map(|it| format!(", {}", it.in_and_out()));
    format!("{}, {took}{}", text::count(cost.calls, "call"), tokens.unwrap_or_default())
}

fn with_quote(said: &str, quote: &str) -> Vec<String> {
    let end = if quote.trim().is_empty() { '.' } else { ':' };
    [format!("{said}{end}")].into_iter().chain(quoted(quote)).collect()
}

/// Behind a mark, no line of someone else's can pose as one of ours.
fn quoted(words: &str) -> Vec<String> {
    words.trim().lines().map(|line| format!("> {line}")).collect()
}

fn ago(time: Time) -> String {
    format!("{} ago", text::age(time.elapsed()))
}
