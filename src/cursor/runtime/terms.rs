//! The terms of a run: flags over a profile, over the user's config, over the defaults.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::READ_ONLY_TOOLS;
use crate::cursor::cloud::Repository;
use crate::cursor::transport::BACKCHANNEL;
use crate::model::{Error, Result};
use crate::policy::{CursorConfig, Profile, Route, RunMode};
use crate::{env, git};

const WRITE_BACK_TOOLS: [&str; 2] = ["append_event", "propose"];

// What the caller asked for, as flags or as the arguments of an MCP tool.
#[derive(Debug, Clone, Default, clap::Args, Deserialize, JsonSchema)]
pub struct Wishes {
    /// What Cursor may do [default: plan; for fix, edit]
    #[arg(long)]
    pub mode: Option<RunMode>,
    /// The model, as `cursor models` lists it
    #[arg(long)]
    pub model: Option<String>,
    /// Settings by name, as `cursor profiles` lists them
    #[arg(long, value_name = "NAME")]
    pub profile: Option<String>,
    /// How to reach Cursor [default: auto]
    #[arg(long)]
    pub transport: Option<Route>,
    /// Stop the run after this many seconds [default: 1800]
    #[arg(long, value_name = "SECONDS")]
    pub timeout: Option<NonZeroU32>,
    /// Stop the run after this many seconds with no output [default: 300]
    #[arg(long, value_name = "SECONDS", alias = "no-output-timeout")]
    pub idle_timeout: Option<NonZeroU32>,
    /// Reject a permission request that is unanswered after this many seconds [default: 120]
    #[arg(long, value_name = "SECONDS")]
    pub approval_timeout: Option<NonZeroU32>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Terms {
    pub mode: RunMode,
    pub model: Option<String>,
    pub profile: Option<String>,
    /// The transport that was asked for.
    pub route: Route,
    /// Set if the SDK is to work in Cursor's cloud.
    pub repository: Option<Repository>,
    pub unattended: bool,
    pub timeout: u32,
    pub idle_timeout: u32,
    pub approval_timeout: u32,
}

impl Default for Terms {
    fn default() -> Self {
        Self {
            mode: RunMode::Plan,
            model: None,
            profile: None,
            route: Route::Auto,
            repository: None,
            unattended: false,
            timeout: 1800,
            idle_timeout: 300,
            approval_timeout: 120,
        }
    }
}

impl Terms {
    pub(super) fn settle(wishes: &Wishes, config: &CursorConfig) -> Result<Self> {
        let name = wishes.profile.clone().or_else(|| config.profile.clone());
        let profile = name.as_deref().map(|name| profile(name, config)).transpose()?;
        let (profile, default) = (profile.unwrap_or_default(), Self::default());
        if let (Some(name), Some(most), Some(mode)) = (&wishes.profile, profile.mode, wishes.mode)
            && mode > most
            && (most == RunMode::Reject || !mode.is_read_only())
        {
            return Err(Error::usage(format!("The profile {name} does not allow {mode} mode")));
        }
        let model = wishes.model.clone().or(profile.model).or_else(|| config.model.clone());
        if let Some(model) = model.as_ref().filter(|id| id.is_empty() || id.starts_with('-')) {
            return Err(Error::usage(format!("`{model}` is not a model")));
        }
        let first = |choices: [Option<NonZeroU32>; 3]| choices.into_iter().flatten().next();
        let timeout = first([wishes.timeout, profile.timeout, config.timeout]);
        let idle = first([wishes.idle_timeout, profile.idle_timeout, config.idle_timeout]);
        let approval =
            first([wishes.approval_timeout, profile.approval_timeout, config.approval_timeout]);
        Ok(Self {
            mode: wishes.mode.or(profile.mode).unwrap_or(default.mode),
            model,
            profile: name,
            route: wishes
                .transport
                .or(profile.transport)
                .or(config.transport)
                .unwrap_or(default.route),
            repository: None,
            unattended: profile.unattended.unwrap_or(default.unattended),
            timeout: timeout.map_or(default.timeout, NonZeroU32::get),
            idle_timeout: idle.map_or(default.idle_timeout, NonZeroU32::get),
            approval_timeout: approval.map_or(default.approval_timeout, NonZeroU32::get),
        })
    }
}

/// Returns the built-in profiles and the user's own, which may replace them.
pub fn profiles(config: &CursorConfig) -> BTreeMap<String, Profile> {
    let profile = |mode, description: &str| Profile {
        mode: Some(mode),
        description: Some(description.into()),
        ..Profile::default()
    };
    let background = Profile {
        unattended: Some(true),
        timeout: NonZeroU32::new(900),
        ..profile(
            RunMode::Plan,
            "Reads and plans, never waits for approval, and stops after 15 minutes",
        )
    };
    let built_in = [
        ("readonly", profile(RunMode::Plan, "Reads and plans")),
        ("repo-edit", profile(RunMode::Edit, "Edits the project; anything more needs approval")),
        ("trusted-local", profile(RunMode::FullAccess, "Edits and runs commands unasked")),
        ("background-safe", background),
    ];
    let built_in = built_in.map(|(name, profile)| (name.to_owned(), profile));
    built_in.into_iter().chain(config.profiles.clone()).collect()
}

fn profile(name: &str, config: &CursorConfig) -> Result<Profile> {
    let mut profiles = profiles(config);
    profiles.remove(name).ok_or_else(|| {
        let names: Vec<_> = profiles.into_keys().collect();
        Error::usage(format!("There is no profile called `{name}`"))
            .hint(format!("The profiles are {}", names.join(", ")))
    })
}

/// Loads the user's config, and refuses one that would let a writing tool pass unasked.
pub fn config() -> Result<CursorConfig> {
    let config = CursorConfig::load()?;
    if config.mcp_servers.contains_key(BACKCHANNEL) {
        return Err(Error::usage(format!("In mcp_servers, the name {BACKCHANNEL} is taken")));
    }
    for name in trusted_tools(&config) {
        let (server, tool) = name.rsplit_once(':').unwrap_or_default();
        let fault = if WRITE_BACK_TOOLS.iter().any(|own| tool.eq_ignore_ascii_case(own)) {
            "is a write-back tool"
        } else if name.contains('*') {
            "could match a write-back tool"
        } else if server == BACKCHANNEL && !READ_ONLY_TOOLS.contains(&tool) {
            "is not one of mergeseal's read-only tools"
        } else {
            continue;
        };
        return Err(Error::usage(format!("trusted_tools lists {name}, which {fault}"))
            .hint("List only tools that change nothing, each by its full name"));
    }
    Ok(config)
}

/// Returns the trusted tools as `server:tool`. A bare name is one of ours.
pub(super) fn trusted_tools(config: &CursorConfig) -> Vec<String> {
    let names =
        config.trusted_tools.clone().unwrap_or_else(|| READ_ONLY_TOOLS.map(Into::into).into());
    let in_full =
        |name: &str| if name.contains(':') { name.into() } else { format!("{BACKCHANNEL}:{name}") };
    names.iter().map(|name| in_full(name.trim())).collect()
}

/// Returns the top of this worktree or, outside one, the current directory.
pub fn this_project() -> Result<PathBuf> {
    let here = dunce::canonicalize(std::env::current_dir()?)?;
    Ok(git::worktree_root(&here).unwrap_or(&here).into())
}

/// Returns the directory that an alias or a path names.
pub fn project_dir(name: &str) -> Result<PathBuf> {
    let config = config()?;
    let path = config.projects.get(name).map_or(Path::new(name), PathBuf::as_path);
    let path = match path.strip_prefix("~") {
        Ok(under_home) => env::home()?.join(under_home),
        Err(_) => path.into(),
    };
    dunce::canonicalize(&path).ok().filter(|dir| dir.is_dir()).ok_or_else(|| {
        Error::usage(format!(
            "The project {} is neither a directory nor an alias of one",
            path.display()
        ))
        .hint("Aliases go under [cursor.projects] in your config")
    })
}
