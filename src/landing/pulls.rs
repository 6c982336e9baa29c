//! Pull requests, as the forge has them and as the earlier steps would have left them.

use std::path::PathBuf;

use serde_json::Value;

use super::changes::Tip;
use super::covered_remote::CoveredRemote;
use super::forge_call::ForgeCall;
use super::simulated_repo::SimulatedRepo;
use crate::command::Via;
use crate::forge::{self, Kind, PullRequest};
use crate::model::{Error, Result, text};
use crate::shell::{UNKNOWN, Word};

/// Where it was asked and of which remote, the repository as it was named, and the selector.
type Question = ((PathBuf, Option<String>, Via), Option<String>, Option<String>);

/// The forge's answers so far, as each question may come up on many ways through the text.
#[derive(Default)]
pub struct Pulls(Vec<(Question, Result<Option<PullRequest>>)>);

pub struct Pull {
    /// `None` if the command itself opens it.
    pub found: Option<PullRequest>,
    pub head_branch: Word,
    pub base: Word,
}

/// Returns a stand-in for the URL that `gh pr create` prints, by which a later step finds it again.
pub fn made_up_url(covered: &CoveredRemote, head: &Word) -> String {
    format!(
        "https://github.com/{}/pull/{}",
        covered.name().unwrap_or_default(),
        made_up_number(head)
    )
}

/// It is all digits, as scripts pick it out of the URL by that, and too long to be a true one.
fn made_up_number(head: &Word) -> String {
    let digest = text::digest(head.as_str());
    digest.chars().filter_map(|c| char::from_digit(c.to_digit(16)? % 10, 10)).collect()
}

impl Pulls {
    pub fn ask(
        &mut self,
        forge_call: &ForgeCall,
        selector: Option<&str>,
    ) -> Result<Option<PullRequest>> {
        let top = forge_call
            .simulated
            .as_ref()
            .map_or_else(|| forge_call.key(), |simulated| simulated.top.clone());
        let place = (top, forge_call.covered.remote.clone(), forge_call.via.clone()?);
        let question = (place, forge_call.named.clone(), selector.map(str::to_owned));
        let is_it = |pull: &PullRequest| {
            question.1.is_none()
                && selector.is_some_and(|selector| selector == pull.number.to_string())
        };
        let earlier = self.0.iter().find(|(asked, answer)| {
            *asked == question
                || ((&asked.0, &asked.1) == (&question.0, &None)
                    && answer.as_ref().is_ok_and(|pull| pull.as_ref().is_some_and(is_it)))
        });
        if let Some((_, answer)) = earlier {
            return answer.clone();
        }
        let answer = forge_call.site()?.forge().and_then(|forge| forge.pull_request(selector));
        self.0.push((question, answer.clone()));
        answer
    }

    /// Returns the URL of the pull request with this GraphQL id.
    pub fn url_of(&mut self, forge_call: &ForgeCall, id: &str) -> Option<Word> {
        let seen = self
            .0
            .iter()
            .filter_map(|(_, answer)| answer.as_ref().ok()?.as_ref())
            .find(|pull| pull.id == id)
            .cloned();
        let asked = || forge_call.site().ok()?.github().pull_request_url(id).ok();
        let url = seen.map(|pull| pull.url).or_else(asked).or_else(|| {
            self.ask(forge_call, None).ok()?.filter(|pull| pull.id == id).map(|pull| pull.url)
        });
        url.map(Word::from)
    }

    pub fn find(&mut self, forge_call: &ForgeCall, selector: Option<&Word>) -> Result<Pull> {
        let simulated = forge_call.simulated.as_ref();
        let current = simulated.and_then(SimulatedRepo::branch);
        let is_meant = |((key, head), _): &(&(PathBuf, Word), &Word)| {
            *key == forge_call.key()
                && selector.or(current.as_ref()).is_some_and(|named| {
                    named == head || named.as_str().ends_with(&made_up_number(head))
                })
        };
        let planned = |((_, head), base): (&(PathBuf, Word), &Word)| Pull {
            found: None,
            head_branch: head.clone(),
            base: base.clone(),
        };
        let mut pull = if let Some(opened) = forge_call.changes.opened.iter().find(is_meant) {
            planned(opened)
        } else if let Some(unopened) =
            forge_call.changes.unopened.iter().find(is_meant).map(planned)
        {
            self.existing(forge_call, Some(&unopened.head_branch))?.unwrap_or(unopened)
        } else {
            // gh finds the pull request of the branch that is checked out now, not of a later one.
            let has_switched = simulated
                .is_some_and(|simulated| simulated.changes.heads.contains_key(&simulated.top));
            let is_gh = forge_call.via.as_ref().is_ok_and(|via| via.kind == Some(Kind::GitHub));
            let is_implied = has_switched || forge_call.named.is_some() || !is_gh;
            let selector = selector.or(current.as_ref().filter(|_| is_implied));
            let missing = || forge::missing(selector.map(Word::as_str));
            self.existing(forge_call, selector)?.ok_or_else(missing)?
        };
        let mut retargeted = forge_call.changes.retargeted.iter();
        if let Some((_, base)) = retargeted.find(|((key, head), _)| {
            *key == forge_call.key() && head.may_be(pull.head_branch.as_str())
        }) {
            pull.base = base.clone();
        }
        Ok(pull)
    }

    fn existing(
        &mut self,
        forge_call: &ForgeCall,
        selector: Option<&Word>,
    ) -> Result<Option<Pull>> {
        if selector.is_some_and(|selector| selector.known().is_none()) {
            return Err(Error::usage(
                "which pull request is meant cannot be known before the command runs",
            ));
        }
        let found = self.ask(forge_call, selector.map(Word::as_str))?;
        Ok(found.map(|found| Pull {
            head_branch: found.head_branch.as_str().into(),
            base: found.base_branch.as_str().into(),
            found: Some(found),
        }))
    }

    /// Returns what `gh pr view --json FIELDS` prints, if a later step could merge by one of them.
    pub fn json(
        &mut self,
        forge_call: &ForgeCall,
        selector: Option<&Word>,
        fields: &str,
    ) -> Option<Value> {
        let naming = ["number", "url", "id", "headRefName", "baseRefName", "headRefOid"];
        fields.split(',').find(|field| naming.contains(field))?;
        let pull = self.find(forge_call, selector).ok()?;
        let value = |field| match (field, &pull.found) {
            ("headRefName", _) => pull.head_branch.to_string(),
            ("baseRefName", _) => pull.base.to_string(),
            ("headRefOid", found) => match &forge_call.heads(&pull.head_branch, found.as_ref())[..]
            {
                [Tip::At(commit)] => commit.to_string(),
                _ => UNKNOWN.into(),
            },
            ("number", Some(found)) => found.number.to_string(),
            ("url", Some(found)) => found.url.clone(),
            ("id", Some(found)) => found.id.clone(),
            ("number", None) => made_up_number(&pull.head_branch),
            ("url" | "id", None) => made_up_url(&forge_call.covered, &pull.head_branch),
            _ => UNKNOWN.into(),
        };
        Some(fields.split(',').map(|field| (field, value(field))).collect())
    }
}
