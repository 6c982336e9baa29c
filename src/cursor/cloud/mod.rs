//! Cursor's REST API, version 1: cloud agents, models and the account.

pub mod environment;
pub mod http;
mod key;
mod keychain;

use std::collections::HashSet;
use std::fmt;
use std::str::FromStr;

use http::{Http, Refusal, Repeat};
pub use key::{ApiKey, KEY_VARIABLE, KeySource};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use ureq::http::Method;

use crate::model::{Error, Result};
use crate::policy::CursorConfig;

const LARGEST_PAGE: usize = 100;

/// The id of an agent or of one of its runs. It is safe as a segment of a path.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct CloudId(String);

impl CloudId {
    pub fn for_new_agent() -> Self {
        Self(format!("bc-{}", uuid::Uuid::new_v4()))
    }
}

impl TryFrom<String> for CloudId {
    type Error = Error;

    fn try_from(id: String) -> Result<Self> {
        if id.is_empty() || !id.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)) {
            return Err(Error::usage(format!("`{id}` is not the id of a cloud agent")));
        }
        Ok(Self(id))
    }
}

impl FromStr for CloudId {
    type Err = Error;

    fn from_str(id: &str) -> Result<Self> {
        id.to_owned().try_into()
    }
}

impl fmt::Display for CloudId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Where a cloud agent starts.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Repository {
    pub url: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub starting_ref: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Agent {
    pub id: CloudId,
    pub name: Option<String>,
    /// `ACTIVE`, `IDLE` or `ARCHIVED`, which says nothing about success.
    pub status: Option<String>,
    pub url: Option<String>,
    pub latest_run_id: Option<CloudId>,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

/// What an agent did with one prompt.
#[derive(Debug, Serialize, Deserialize)]
pub struct AgentRun {
    pub id: CloudId,
    #[serde(default)]
    pub status: String,
    pub result: Option<String>,
    #[serde(default)]
    error: Value,
    #[serde(default)]
    git: Value,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

impl AgentRun {
    pub fn has_ended(&self) -> bool {
        matches!(self.status.as_str(), "FINISHED" | "ERROR" | "CANCELLED" | "EXPIRED")
    }

    pub fn error(&self) -> Option<&str> {
        self.error.as_str().or(self.error["message"].as_str())
    }

    /// Returns the branches and pull requests that the run made.
    pub fn products(&self) -> impl Iterator<Item = &str> {
        let branches = self.git["branches"].as_array().into_iter().flatten();
        branches.flat_map(|made| [&made["branch"], &made["prUrl"]]).filter_map(Value::as_str)
    }
}

pub struct Cloud(Http);

impl Cloud {
    pub fn connect(config: &CursorConfig) -> Result<Self> {
        Http::new(config, ApiKey::find).map(Self)
    }

    /// Like [`Self::connect`], with the key for cloud agents if they have their own.
    pub fn for_agents(config: &CursorConfig) -> Result<Self> {
        Http::new(config, ApiKey::for_agents).map(Self)
    }

    pub fn account(&self) -> Result<Value> {
        Ok(self.0.get("me")?)
    }

    pub fn models(&self) -> Result<Vec<String>> {
        Ok(listed(&self.0.get("models")?, "id"))
    }

    pub fn repositories(&self) -> Result<Vec<String>> {
        Ok(listed(&self.0.get("repositories")?, "url"))
    }

    /// Returns the newest agents, page after page.
    pub fn agents(&self, most: usize) -> Result<Vec<Agent>> {
        let (mut agents, mut seen, mut position) = (Vec::new(), HashSet::new(), String::new());
        while agents.len() < most {
            let limit = LARGEST_PAGE.min(most - agents.len());
            let page = self.0.get(&format!("agents?limit={limit}{position}"))?;
            agents.extend(read::<Vec<Agent>>(&page["items"])?);
            let Some(next) = page["nextCursor"].as_str().filter(|next| !next.is_empty()) else {
                break;
            };
            if !seen.insert(next.to_owned()) {
                return Err(Error::failed("Cursor's API keeps offering the same page of agents"));
            }
            position = format!("&cursor={}", utf8_percent_encode(next, NON_ALPHANUMERIC));
        }
        agents.truncate(most);
        Ok(agents)
    }

    pub fn agent(&self, id: &CloudId) -> Result<Agent> {
        read(&self.0.get(&format!("agents/{id}"))?)
    }

    pub fn run(&self, agent: &CloudId, run: &CloudId) -> Result<AgentRun> {
        read(&self.0.get(&format!("agents/{agent}/runs/{run}"))?)
    }

    pub fn latest_run(&self, agent: &Agent) -> Result<AgentRun> {
        let none = || Error::failed(format!("The cloud agent {} has no run yet", agent.id));
        self.run(&agent.id, agent.latest_run_id.as_ref().ok_or_else(none)?)
    }

    /// Starts an agent under an id that we chose, which makes the request safe to repeat.
    pub fn launch(&self, id: &CloudId, mut request: Value) -> Result<(Agent, AgentRun)> {
        request["agentId"] = json!(id);
        match self.0.send(&Method::POST, "agents", Some(&request), Repeat::Safe) {
            Ok(made) => Ok((read(&made["agent"])?, read(&made["run"])?)),
            // Only this code means that an earlier attempt got through; other conflicts are errors.
            Err(refusal) if refusal.code == "agent_id_conflict" => {
                let agent = self.agent(id)?;
                self.latest_run(&agent).map(|run| (agent, run))
            }
            Err(refusal) => Err(uncertain(refusal, id)),
        }
    }

    pub fn follow_up(&self, agent: &CloudId, request: &Value) -> Result<AgentRun> {
        let path = format!("agents/{agent}/runs");
        let made = self.0.send(&Method::POST, &path, Some(request), Repeat::Never);
        read(&made.map_err(|refusal| uncertain(refusal, agent))?["run"])
    }

    pub fn cancel(&self, agent: &CloudId, run: &CloudId) -> Result<()> {
        let path = format!("agents/{agent}/runs/{run}/cancel");
        self.0.send(&Method::POST, &path, Some(&json!({})), Repeat::Safe)?;
        Ok(())
    }

    pub fn delete(&self, agent: &CloudId) -> Result<()> {
        self.0.send(&Method::DELETE, &format!("agents/{agent}"), None, Repeat::Safe)?;
        Ok(())
    }
}

/// Returns one field of each item of a listing.
pub fn listed(listing: &Value, field: &str) -> Vec<String> {
    let items = listing["items"].as_array().into_iter().flatten();
    items.filter_map(|item| item[field].as_str()).map(Into::into).collect()
}

fn read<T: DeserializeOwned>(answer: &Value) -> Result<T> {
    T::deserialize(answer).map_err(|error| {
        Error::failed(format!("Cursor's API gave an answer that cannot be read: {error}"))
    })
}

fn uncertain(refusal: Refusal, agent: &CloudId) -> Error {
    if !refusal.is_uncertain() {
        return refusal.into();
    }
    let hint =
        format!("It may have started all the same; see `mergeseal cursor cloud status {agent}`");
    Error::from(refusal).hint(hint)
}
