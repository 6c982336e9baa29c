//! Where a change is to land, and which of a person's overrules are for that place.

use super::{Question, finding};
use crate::model::{Fact, Finding, Oid, Overrule, Record, ReviewId, Standing};

/// A branch of one remote, which goes by its address.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Destination {
    pub remote: String,
    pub branch: String,
    /// Any other addresses that git is set to send a push to.
    pub pushes_to: Vec<String>,
}

impl Destination {
    /// Returns `fact` as a record of work that is meant for here, which answers these blocks.
    pub fn record(&self, fact: Fact, answers: Vec<ReviewId>) -> Record {
        let mut record = Record { remote: Some(self.remote.clone()), ..Record::new(fact, answers) };
        if matches!(record.fact, Fact::Overrule(_) | Fact::FindingOverruled { .. }) {
            record.pushes_to.clone_from(&self.pushes_to);
        }
        record
    }

    /// Returns an address that a push would reach, and that no decision behind `standing` was given
    /// for. That happens when the remote's push URL is changed afterwards.
    ///
    /// `overruled` are the findings of the work that a person has set aside.
    pub fn unforeseen_push(
        &self,
        standing: &Standing,
        overruled: &[Finding],
        records: &[Record],
    ) -> Option<String> {
        let mut foreseen = Vec::new();
        for record in records {
            let remote = match (&record.fact, standing) {
                (Fact::Overrule(given), Standing::Overruled(held))
                    if given.commit == held.commit
                        && given.target == held.target
                        && given.delete == held.delete =>
                {
                    &given.remote
                }
                (Fact::FindingOverruled { finding, .. }, Standing::Passed)
                    if overruled.iter().any(|it| finding::is_same(it, finding)) =>
                {
                    &record.remote
                }
                _ => continue,
            };
            // Release 0.1 named no remote, and meant any.
            if *remote.as_ref()? == self.remote {
                foreseen.extend(&record.pushes_to);
            }
        }
        self.pushes_to.iter().find(|address| !foreseen.contains(address)).cloned()
    }
}

/// Returns a person's leave to land `commit`, or with `delete` to delete the branch at it. It
/// serves where there is no change to assess.
pub fn overrule_of<'a>(
    records: &'a [Record],
    commit: &Oid,
    destination: &'a Destination,
    delete: bool,
) -> Option<&'a Overrule> {
    overrules(records, destination).find(|it| it.commit == *commit && it.delete == delete)
}

/// Returns the overrules for `destination`, newest first.
pub(super) fn overrules<'a>(
    records: &'a [Record],
    destination: &'a Destination,
) -> impl Iterator<Item = &'a Overrule> {
    records.iter().rev().filter_map(|record| match &record.fact {
        Fact::Overrule(overrule)
            if overrule.target == destination.branch
                && holds_on(&destination.remote, overrule.remote.as_deref()) =>
        {
            Some(overrule)
        }
        _ => None,
    })
}

/// Returns another remote on which a person has let the commit land.
pub(super) fn commit_overruled_elsewhere(
    question: &Question,
    records: &[Record],
) -> Option<String> {
    records.iter().find_map(|record| match &record.fact {
        Fact::Overrule(it) if it.commit == question.subject.commit && !it.delete => {
            it.remote.clone().filter(|remote| *remote != question.destination.remote)
        }
        _ => None,
    })
}

/// Returns whether a person's decision holds on `remote`. One that names none holds on any.
pub fn holds_on(remote: &str, decided_for: Option<&str>) -> bool {
    decided_for.is_none_or(|named| named == remote)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{SCHEMA_VERSION, Time};

    const MIRROR: &str = "mirror.example.com/widgets";

    fn overrule(commit: char, remote: Option<&str>) -> Overrule {
        Overrule {
            schema_version: SCHEMA_VERSION,
            commit: commit.to_string().repeat(40).parse().unwrap(),
            target: "main".into(),
            remote: remote.map(Into::into),
            change: None,
            delete: false,
            by: "dev".into(),
            reason: "today".into(),
            timestamp: Time::now(),
        }
    }

    #[test]
    fn only_an_overrule_that_holds_can_have_foreseen_a_push() {
        let here = Destination {
            remote: "origin".into(),
            branch: "main".into(),
            pushes_to: vec![MIRROR.into()],
        };
        let held = overrule('a', Some("origin"));
        let standing = Standing::Overruled(held.clone());
        for (other, is_foreseen) in [
            (overrule('a', Some("origin")), true),
            (overrule('a', None), true),
            (overrule('a', Some("fork")), false),
            (overrule('b', Some("origin")), false),
            (overrule('b', None), false),
            (Overrule { target: "release".into(), ..held.clone() }, false),
            (Overrule { delete: true, ..held.clone() }, false),
        ] {
            let records = [
                Record::bare(Fact::Overrule(held.clone())),
                here.record(Fact::Overrule(other.clone()), Vec::new()),
            ];
            let unforeseen = here.unforeseen_push(&standing, &[], &records);
            assert_eq!(unforeseen.as_deref(), (!is_foreseen).then_some(MIRROR), "{other:?}");
        }
    }
}
