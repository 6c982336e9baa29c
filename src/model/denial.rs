//! A refusal: all its reasons, and one thing to do next.

use std::fmt;
use std::path::Path;

use serde::Serialize;

use super::{Error, Exit, Next, text};

/// A refusal goes into an agent's context, and Claude Code cuts one at 10,000 characters. With
/// these limits its last line, which says what to do, always fits.
const MOST_REASON_CHARACTERS: usize = 1000;
const MOST_CHARACTERS_OF_REASONS: usize = 5000;
const MOST_NEXT_CHARACTERS: usize = 2500;

/// One thing that stands in the way.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Reason {
    /// A full sentence.
    pub why: String,
    /// What removes it: a command where there is one.
    pub next: Next,
    pub needs_person: bool,
}

impl Reason {
    pub fn new(why: impl Into<String>, next: impl Into<Next>) -> Self {
        Self { why: why.into(), next: next.into(), needs_person: false }
    }

    /// Something that no agent can remove.
    pub fn for_person(why: impl Into<String>, next: impl Into<Next>) -> Self {
        Self { needs_person: true, ..Self::new(why, next) }
    }
}

impl From<Error> for Reason {
    fn from(error: Error) -> Self {
        Self {
            why: format!("{}.", error.message.trim_end_matches(['.', '\n'])),
            next: error
                .hints
                .into_iter()
                .next()
                .map_or_else(|| "mergeseal doctor".into(), Next::Other),
            needs_person: error.exit == Exit::NeedsPerson,
        }
    }
}

/// A refusal. It cannot be built without a reason.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Denial {
    /// What was refused, as it reads after "mergeseal refused".
    subject: String,
    reasons: Vec<Reason>,
}

impl Denial {
    pub fn new(subject: impl Into<String>, reason: Reason) -> Self {
        Self { subject: subject.into(), reasons: vec![reason] }
    }

    /// Returns the refusal that `reasons` add up to, if there are any.
    pub fn of(subject: &str, reasons: impl IntoIterator<Item = Reason>) -> Option<Self> {
        reasons.into_iter().map(|reason| Self::new(subject, reason)).reduce(Self::and)
    }

    #[must_use]
    pub fn about(self, subject: String) -> Self {
        Self { subject, ..self }
    }

    /// Makes each step one that can be taken from anywhere, about the worktree at `dir`.
    #[must_use]
    pub fn in_dir(mut self, dir: &Path) -> Self {
        for reason in &mut self.reasons {
            reason.next = Next::In { dir: dir.into(), step: Box::new(reason.next.clone()) };
        }
        self
    }

    /// Gives `step`, if there is one, as the thing to do next.
    #[must_use]
    pub fn with_next(mut self, step: Option<Next>) -> Self {
        if let Some(step) = step {
            self.reasons[0].next = step;
        }
        self
    }

    /// Adds the reasons of `other` that are new.
    #[must_use]
    pub fn and(mut self, other: Self) -> Self {
        for reason in other.reasons {
            if !self.reasons.iter().any(|known| known.why == reason.why) {
                self.reasons.push(reason);
            }
        }
        self
    }

    pub fn reasons(&self) -> &[Reason] {
        &self.reasons
    }

    /// Returns the reason to deal with first. Work on any other is wasted while a person is needed.
    pub fn first(&self) -> &Reason {
        self.reasons.iter().find(|reason| reason.needs_person).unwrap_or(&self.reasons[0])
    }

    /// Words the refusal for `mode = "warn"`, where the call goes ahead.
    pub fn as_warning(&self) -> String {
        self.under(&format!("mergeseal would refuse {}, but is in warn mode.", self.subject))
    }

    /// Words the refusal for git's `pre-push` hook, where the command has already begun.
    pub fn without_pushing(&self) -> String {
        self.under(&format!("mergeseal refused {}. Nothing was pushed.", self.subject))
    }

    fn under(&self, headline: &str) -> String {
        let line = |said: &str, most| text::line(&text::clip(said, most));
        let mut lines = vec![line(headline, MOST_REASON_CHARACTERS)];
        let mut length = 0;
        for (shown, reason) in self.reasons.iter().enumerate() {
            if length > MOST_CHARACTERS_OF_REASONS {
                let rest = text::count(self.reasons.len() - shown, "more reason");
                lines.push(format!("  And {rest}."));
                break;
            }
            let why = format!("  {}", line(&reason.why, MOST_REASON_CHARACTERS));
            length += why.len();
            lines.push(why);
        }
        lines.push(format!("Next: {}", line(&self.first().next.to_string(), MOST_NEXT_CHARACTERS)));
        lines.join("\n")
    }
}

impl fmt::Display for Denial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let headline = format!("mergeseal refused {}. No part of this command ran.", self.subject);
        f.write_str(&self.under(&headline))
    }
}

#[test]
fn a_refusal_of_any_size_fits_what_a_host_passes_on() {
    let long = |number: usize| format!("{number} {}", "word ".repeat(5000));
    let reasons = (0..500).map(|number| Reason::new(long(number), long(number)));
    let refusal = Denial::of(&long(0), reasons).unwrap().to_string();
    assert!(refusal.len() < 10_000, "{}", refusal.len());
    assert!(refusal.contains("\n  And 495 more reasons.\nNext: 0 word"), "{refusal}");
}
