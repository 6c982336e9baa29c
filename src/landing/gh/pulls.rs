//! Pull requests, as the forge has them and as the earlier steps would have left them.

use std::path::PathBuf;

use serde_json::Value;

use super::Visit;
use crate::forge::PullRequest;
use crate::landing::address::Address;
use crate::landing::advice;
use crate::landing::changes::{Changes, Head, Tip};
use crate::landing::reader::Reader;
use crate::landing::site::{Manner, Site, Write};
use crate::landing::view::View;
use crate::model::{Error, Result, text};
use crate::shell::{UNKNOWN, Word};
use crate::store::armed::Armed;

type Question = (PathBuf, Option<String>, Option<String>);

/// The forge's answers so far, as each question may come up on many ways through the text.
#[derive(Default)]
pub struct Pulls(Vec<(Question, Result<PullRequest>)>);

pub struct Merge {
    /// A number, a URL or a branch; `None` for the checked-out branch.
    pub selector: Option<Word>,
    /// The only commit that the forge is allowed to merge.
    pub pinned: Option<Word>,
    pub is_automatic: bool,
}

pub struct Pull {
    /// `None` if the command itself opens it.
    found: Option<PullRequest>,
    pub head_branch: Word,
    base: Word,
}

/// Returns a stand-in for the URL that `gh pr create` prints, by which a later step finds it again.
pub fn made_up_url(site: &Site, head: &Word) -> String {
    format!("https://github.com/{}/pull/{}", site.name().unwrap_or_default(), made_up_number(head))
}

/// It is all digits, as scripts pick it out of the URL by that, and too long to be a true one.
fn made_up_number(head: &Word) -> String {
    let digest = text::digest(head.as_str());
    digest.chars().filter_map(|c| char::from_digit(c.to_digit(16)? % 10, 10)).collect()
}

impl Reader<'_> {
    fn ask(&mut self, visit: &Visit, selector: Option<&str>) -> Result<PullRequest> {
        let top = visit.view.as_ref().map_or_else(|| visit.key(), |view| view.top.clone());
        let question = (top, visit.named.clone(), selector.map(str::to_owned));
        let is_it = |pull: &PullRequest| {
            question.1.is_none()
                && selector.is_some_and(|selector| selector == pull.number.to_string())
        };
        let earlier = self.pulls.0.iter().find(|(asked, answer)| {
            *asked == question
                || ((&asked.0, &asked.1) == (&question.0, &None)
                    && answer.as_ref().is_ok_and(is_it))
        });
        if let Some((_, answer)) = earlier {
            return answer.clone();
        }
        let answer = visit.forge().pull_request(selector);
        self.pulls.0.push((question, answer.clone()));
        answer
    }

    /// Returns the URL of the pull request with this GraphQL id.
    pub fn url_of(&mut self, visit: &Visit, id: &str) -> Option<Word> {
        let seen = self
            .pulls
            .0
            .iter()
            .filter_map(|(_, answer)| answer.as_ref().ok())
            .find(|pull| pull.id == id)
            .cloned();
        let asked = || visit.forge().pull_request_url(id).ok();
        let url = seen.map(|pull| pull.url).or_else(asked).or_else(|| {
            self.ask(visit, None).ok().filter(|pull| pull.id == id).map(|pull| pull.url)
        });
        url.map(Word::from)
    }

    pub fn find_pull(&mut self, visit: &Visit, selector: Option<&Word>) -> Result<Pull> {
        let view = visit.view.as_ref();
        let current = view.and_then(View::branch);
        let is_meant = |((key, head), _): &(&(PathBuf, Word), &Word)| {
            *key == visit.key()
                && selector.or(current.as_ref()).is_some_and(|named| {
                    named == head || named.as_str().ends_with(&made_up_number(head))
                })
        };
        let planned = |((_, head), base): (&(PathBuf, Word), &Word)| Pull {
            found: None,
            head_branch: head.clone(),
            base: base.clone(),
        };
        let mut pull = if let Some(opened) = visit.changes.opened.iter().find(is_meant) {
            planned(opened)
        } else if let Some(unopened) = visit.changes.unopened.iter().find(is_meant).map(planned) {
            match self.existing_pull(visit, Some(&unopened.head_branch)) {
                Err(error) if error.message.contains("no pull requests found") => unopened,
                answer => answer?,
            }
        } else {
            // gh finds the pull request of the branch that is checked out now, not of a later one.
            let has_switched = view.is_some_and(|view| view.changes.heads.contains_key(&view.top));
            let implied = current.as_ref().filter(|_| has_switched || visit.named.is_some());
            self.existing_pull(visit, selector.or(implied))?
        };
        let mut retargeted = visit.changes.retargeted.iter();
        if let Some((_, base)) = retargeted
            .find(|((key, head), _)| *key == visit.key() && head.may_be(pull.head_branch.as_str()))
        {
            pull.base = base.clone();
        }
        Ok(pull)
    }

    fn existing_pull(&mut self, visit: &Visit, selector: Option<&Word>) -> Result<Pull> {
        if selector.is_some_and(|selector| selector.known().is_none()) {
            return Err(Error::usage(
                "which pull request is meant cannot be known before the command runs",
            ));
        }
        let found = self.ask(visit, selector.map(Word::as_str))?;
        Ok(Pull {
            head_branch: found.head_branch.as_str().into(),
            base: found.base_branch.as_str().into(),
            found: Some(found),
        })
    }

    /// Returns what `gh pr view --json FIELDS` prints, if a later step could merge by one of them.
    pub fn pull_json(
        &mut self,
        visit: &Visit,
        selector: Option<&Word>,
        fields: &str,
    ) -> Option<Value> {
        let naming = ["number", "url", "id", "headRefName", "baseRefName", "headRefOid"];
        fields.split(',').find(|field| naming.contains(field))?;
        let pull = self.find_pull(visit, selector).ok()?;
        let value = |field| match (field, &pull.found) {
            ("headRefName", _) => pull.head_branch.to_string(),
            ("baseRefName", _) => pull.base.to_string(),
            ("headRefOid", found) => match &visit.heads(&pull.head_branch, found.as_ref())[..] {
                [Tip::At(commit)] => commit.to_string(),
                _ => UNKNOWN.into(),
            },
            ("number", Some(found)) => found.number.to_string(),
            ("url", Some(found)) => found.url.clone(),
            ("id", Some(found)) => found.id.clone(),
            ("number", None) => made_up_number(&pull.head_branch),
            ("url" | "id", None) => made_up_url(&visit.site, &pull.head_branch),
            _ => UNKNOWN.into(),
        };
        Some(fields.split(',').map(|field| (field, value(field))).collect())
    }

    /// Lands a merge, and returns the changes once it is done.
    pub fn merge(&mut self, mut visit: Visit, merge: &Merge, deletes_branch: bool) -> Changes {
        let Merge { selector, pinned, is_automatic } = merge;
        let pinned = pinned
            .as_ref()
            .filter(|commit| commit.known().is_some_and(|id| !id.is_empty()))
            .map(|commit| visit.commit(commit));
        let pull = match self.find_pull(&visit, selector.as_ref()) {
            Ok(pull) => pull,
            Err(_) if pinned.is_some() => {
                let head_branch =
                    visit.view.as_ref().and_then(View::branch).unwrap_or_else(Word::unknown);
                Pull { found: None, head_branch, base: visit.site.default_branch() }
            }
            Err(error) => {
                let reason = match selector {
                    Some(selector) if selector.known().is_none() => {
                        advice::not_literal("The pull request", "gh pr merge 7")
                    }
                    _ => {
                        let commit = visit
                            .site
                            .project
                            .repo
                            .reference("HEAD")
                            .map_or("COMMIT".into(), |head| head.to_string());
                        let which = selector
                            .as_ref()
                            .map(|selector| text::shell_word(selector.as_str()) + " ")
                            .unwrap_or_default();
                        advice::forge_is_silent(
                            &error,
                            &format!("gh pr merge {which}--match-head-commit {commit}"),
                        )
                    }
                };
                self.add_unknown(Some(&visit.site.project), reason);
                return visit.changes;
            }
        };
        let found = pull.found.as_ref();
        if found.is_some_and(|found| found.state == "MERGED") {
            return visit.changes;
        }
        if let Some(site) =
            found.and_then(|found| Site::at(&visit.site.project, &Address::of_name(&found.url)))
        {
            visit.site = site;
        }
        let manner = Manner::Merge { pull_request: found.map(|found| found.number) };
        for tip in pinned.map_or_else(|| visit.heads(&pull.head_branch, found), |tip| vec![tip]) {
            self.write(&mut visit, &Write { branch: pull.base.clone(), tip, manner });
        }
        if let (true, Some(branch), Some(base)) = (
            *is_automatic && visit.site.protects(&pull.base),
            pull.head_branch.known(),
            pull.base.known(),
        ) {
            let armed = Armed::new(
                found.map(|found| found.url.clone()),
                visit.site.remote.clone(),
                base.into(),
            );
            self.set_armed(&mut visit, branch, Some(armed));
        }
        match visit.view {
            // gh leaves the branch that it deletes for the base, and pulls that.
            Some(mut view)
                if deletes_branch && view.branch().as_ref() == Some(&pull.head_branch) =>
            {
                view.changes = visit.changes;
                view.check_out(Head::Branch(pull.base));
                view.move_head(Tip::Unknown(advice::moved_by("gh pr merge --delete-branch")));
                view.changes
            }
            _ => visit.changes,
        }
    }

    pub fn retarget(&mut self, mut visit: Visit, selector: Option<&Word>, base: &Word) -> Changes {
        let head = self
            .find_pull(&visit, selector)
            .map_or_else(|_| Word::unknown(), |pull| pull.head_branch);
        visit.changes.retargeted.set((visit.key(), head), base.clone());
        visit.changes
    }

    pub fn update_branch(&mut self, mut visit: Visit, selector: Option<&Word>) -> Changes {
        let head = self
            .find_pull(&visit, selector)
            .map_or_else(|_| Word::unknown(), |pull| pull.head_branch);
        // It brings in only what the base has, so by itself it lands nothing new.
        visit.site.note(
            &head,
            Tip::Unknown(advice::moved_by("gh pr update-branch")),
            &mut visit.changes,
        );
        visit.changes
    }

    pub fn disarm(&mut self, mut visit: Visit, selector: Option<&Word>) -> Changes {
        if !visit.site.armed(&visit.changes).is_empty()
            && let Ok(pull) = self.find_pull(&visit, selector)
        {
            self.set_armed(&mut visit, pull.head_branch.as_str(), None);
        }
        visit.changes
    }

    fn set_armed(&mut self, visit: &mut Visit, branch: &str, armed: Option<Armed>) {
        visit.changes.armed.set((visit.key(), branch.into()), armed.clone());
        self.reading.arming.push((visit.site.project.clone(), branch.into(), armed));
    }

    /// Returns whether the pull request is still open. If the forge does not say, it is.
    pub fn is_still_armed(&mut self, site: &Site, branch: &str, armed: &Armed) -> bool {
        let visit =
            Visit { site: site.clone(), view: None, named: None, changes: Changes::default() };
        let is_over = self
            .ask(&visit, Some(armed.url.as_deref().unwrap_or(branch)))
            .is_ok_and(|pull| pull.state != "OPEN");
        if is_over {
            self.reading.arming.push((site.project.clone(), branch.into(), None));
        }
        !is_over
    }
}
