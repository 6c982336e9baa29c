//! Holds reviews to the user's `[budget]`. No model is asked without an [`Allowance`].

use std::time::Duration;

use super::context::Context;
use crate::model::{Error, Result, Time, Tokens, text};
use crate::policy::{Budget, UserConfig};
use crate::store::spending::{Expense, Spending};

const DAY: Duration = Duration::from_hours(24);
/// The length of a usual reply.
const REPLY_BYTES: usize = 4000;

/// Returns what it should cost to ask these. The files that a reviewer opens come on top.
pub fn estimate<'a>(prompts: impl IntoIterator<Item = &'a String>) -> Tokens {
    let each = prompts.into_iter().map(|prompt| Tokens::estimate(prompt.len(), REPLY_BYTES));
    each.fold(Tokens::default(), std::ops::Add::add)
}

/// Returns how many tokens the budget still has for today, if it sets a limit.
pub fn left_today(budget: Budget) -> Option<u64> {
    let limit = budget.tokens_per_day?;
    let spent_today = |all: &mut Vec<Expense>| -> u64 {
        all.iter().filter(|it| is_recent(it)).map(|it| it.tokens().total()).sum()
    };
    Some(limit.saturating_sub(Spending::update(spent_today).ok()?))
}

fn is_recent(expense: &Expense) -> bool {
    expense.time.elapsed() < DAY
}

/// Leave to make some calls. Until it is dropped their expected cost counts as spent, so that
/// reviews which run at once cannot exceed a limit between them.
pub struct Allowance {
    id: String,
}

impl Allowance {
    /// Fails, for a person to decide, if asking `prompts` would exceed a limit.
    pub fn for_prompts<'a>(
        cx: &Context,
        prompts: impl IntoIterator<Item = &'a String>,
    ) -> Result<Self> {
        let (budget, expected) = (UserConfig::load()?.budget, estimate(prompts));
        let change = &cx.job.whole;
        let expense = Expense {
            id: uuid::Uuid::new_v4().simple().to_string(),
            time: Time::now(),
            commit: change.commit.clone(),
            base: change.base.clone(),
            branch: cx.job.branch.clone(),
            spent: Tokens::default(),
            expected: Some(expected),
        };
        let id = expense.id.clone();
        let objection = Spending::update(|expenses| {
            let objection = objection(cx, budget, expenses, expected);
            if objection.is_none() {
                expenses.push(expense);
            }
            objection
        });
        match objection {
            Ok(None) => Ok(Self { id }),
            Ok(Some(why)) => {
                cx.is_over_budget.set(true);
                Err(Error::needs_person(why).hint(format!(
                    "ask a person, and stop. They can raise [budget] in {}, and then run {}",
                    UserConfig::path()?.display(),
                    cx.job.again
                )))
            }
            Err(_) if budget == Budget::default() => Ok(Self { id }),
            Err(error) => Err(Error::needs_person(format!(
                "What has been spent of the budget cannot be told. {error}"
            ))
            .hint(format!("ask a person to mend or remove {}", Spending::path()?.display()))),
        }
    }

    pub fn charge(&self, tokens: Tokens) {
        self.edit(|expense| expense.spent = expense.spent + tokens);
    }

    /// An answer that has been paid for must not be lost because its cost cannot be written down.
    fn edit(&self, edit: impl FnOnce(&mut Expense)) {
        let _ = Spending::update(|all| all.iter_mut().find(|it| it.id == self.id).map(edit));
    }
}

impl Drop for Allowance {
    fn drop(&mut self) {
        self.edit(|expense| expense.expected = None);
    }
}

fn objection(
    cx: &Context,
    budget: Budget,
    expenses: &[Expense],
    expected: Tokens,
) -> Option<String> {
    if expected.total() == 0 {
        return None;
    }
    let check = |key: &str, limit: Option<u64>, span: &str, counts: &dyn Fn(&Expense) -> bool| {
        let counted = expenses.iter().filter(|expense| counts(expense)).map(Expense::tokens);
        let spent = counted.fold(Tokens::default(), std::ops::Add::add);
        let limit = limit.filter(|limit| (spent + expected).total() > *limit)?;
        Some(format!(
            "The review did not start, as it would exceed the budget's {key} of {limit}: {spent} spent {span}, and it would take about {}.",
            text::tokens(expected.total())
        ))
    };
    // Going by the work, a new name frees no budget, and a name that is used again starts afresh.
    let job = cx.job;
    let is_of_this_work = |expense: &Expense| {
        cx.commits_of_the_work.contains(&expense.commit)
            || (job.branch.is_some()
                && expense.branch == job.branch
                && expense.base == job.whole.base)
    };
    check("tokens_per_branch", budget.tokens_per_branch, "on this work", &is_of_this_work).or_else(
        || check("tokens_per_day", budget.tokens_per_day, "in the last 24 hours", &is_recent),
    )
}
