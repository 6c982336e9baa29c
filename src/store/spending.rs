//! What reviews have cost this user lately, over all their repositories. It is never evidence.

use std::path::PathBuf;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Lock;
use crate::model::{Oid, Result, SCHEMA_VERSION, Time, Tokens};
use crate::{env, file};

const KEPT: Duration = Duration::from_hours(30 * 24);

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Spending {
    pub schema_version: u32,
    pub expenses: Vec<Expense>,
}

/// Calls to models that were started together.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Expense {
    pub id: String,
    pub time: Time,
    pub commit: Oid,
    pub base: Oid,
    pub branch: Option<String>,
    pub spent: Tokens,
    /// What they were expected to cost. It stays until they have ended, and after a crash.
    pub expected: Option<Tokens>,
}

impl Expense {
    pub fn tokens(&self) -> Tokens {
        self.expected.filter(|it| it.total() > self.spent.total()).unwrap_or(self.spent)
    }
}

impl Spending {
    pub fn path() -> Result<PathBuf> {
        Ok(env::state_dir()?.join("spending.json"))
    }

    /// Lets `change` see and alter the expenses, with no other process in between.
    pub fn update<T>(change: impl FnOnce(&mut Vec<Expense>) -> T) -> Result<T> {
        let path = Self::path()?;
        let _lock = Lock::acquire(&path.with_extension("lock"))?;
        let mut expenses = file::read_json::<Self>(&path)?.unwrap_or_default().expenses;
        expenses.retain(|expense| expense.time.elapsed() < KEPT);
        let outcome = change(&mut expenses);
        file::write_json(&path, &Self { schema_version: SCHEMA_VERSION, expenses })?;
        Ok(outcome)
    }
}
