//! Merges of GitHub's stacked pull requests, which land on the base of the whole stack.

use super::changes::Tip;
use super::covered_remote::{Write, WriteKind};
use super::forge_call::ForgeCall;
use super::reader::Reader;
use super::writes;
use crate::command::{Extent, Merge};
use crate::forge::{self, Stack};
use crate::model::{Error, Next, Reason, Result};
use crate::shell::Word;

/// A chain of bases can be a circle.
const TALLEST: usize = 100;

/// Lands the stack that `merge` is about. An error says why it could not be found.
pub fn merge(reader: &mut Reader, forge_call: &mut ForgeCall, merge: &Merge) -> Result<()> {
    let Stack { base_branch, pulls } = find(reader, forge_call, merge)?;
    let Some(top) = pulls.last() else { return Ok(()) };
    let project = forge_call.covered.project.clone();
    for pull in pulls.iter().rev() {
        // The top holds the others, unless one of them has moved since the stack was rebased.
        let is_held = pull != top && project.repo.contains(&top.head, &pull.head);
        let mut tips = forge_call.heads(&pull.head_branch.as_str().into(), Some(pull));
        tips.retain(|tip| !is_held || *tip != Tip::At(pull.head.clone()));
        // `review --pr` reads a pull request against its own base, which is too little above the bottom.
        let pull_request = (pull.base_branch == base_branch).then_some(pull.number);
        if let (None, Some(remote)) = (pull_request, &forge_call.covered.remote)
            && !project.repo.has_commit(&pull.head)
        {
            let why = format!("The head of pull request {} is not in this clone.", pull.number);
            let fetch = Next::Fetch { remote: remote.clone(), branch: pull.head_branch.clone() };
            tips = vec![Tip::Unknown(Reason::new(why, fetch))];
        }
        for tip in tips {
            let kind = WriteKind::Merge { pull_request };
            let write = Write { branch: base_branch.as_str().into(), tip, kind };
            writes::land_on_forge(reader, forge_call, &write);
        }
    }
    Ok(())
}

fn find(reader: &mut Reader, forge_call: &ForgeCall, merge: &Merge) -> Result<Stack> {
    let github = forge_call.site()?.github();
    let number = merge.selector.as_ref().and_then(|selector| forge::number_of(selector.known()?));
    if let (Extent::Stack, Some(number)) = (&merge.extent, number)
        && let Some(stack) = github.stack(number)?
    {
        return Ok(stack);
    }
    let named = reader.pulls.find(forge_call, merge.selector.as_ref())?.found;
    let named = named.ok_or_else(|| Error::failed("the pull request does not exist yet"))?;
    let is_whole = merge.selector.is_none();
    match github.stack_with(named.number) {
        Ok(Some(mut stack)) => {
            if let Some(at) = stack.pulls.iter().position(|pull| pull.number == named.number) {
                stack.pulls.truncate(if is_whole { usize::MAX } else { at + 1 });
            }
            Ok(stack)
        }
        Ok(None) => Ok(Stack { base_branch: named.base_branch.clone(), pulls: vec![named] }),
        Err(error) if is_whole => Err(error),
        // Whatever is below it can also be found by following the bases.
        Err(_) => {
            let mut pulls = vec![named];
            while pulls.len() < TALLEST
                && !forge_call.covered.protects(&Word::from(pulls[0].base_branch.as_str()))
                && let Some(below) = reader.pulls.ask(forge_call, Some(&pulls[0].base_branch))?
                && below.state == forge::State::Open
            {
                pulls.insert(0, below);
            }
            Ok(Stack { base_branch: pulls[0].base_branch.clone(), pulls })
        }
    }
}
