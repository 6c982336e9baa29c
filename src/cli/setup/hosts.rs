//! The `--host` flag, and the step of `install` and `uninstall` that it may ask of Hermes.

use clap::ValueEnum;
use clap::builder::PossibleValue;

use super::report::{self, Change};
use crate::install::{Check, Hermes, Host, Place, Plan};
use crate::model::Result;

/// Hermes is installed for like a host, but calls no hook.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Named {
    Host(Host),
    Hermes,
}

impl ValueEnum for Named {
    fn value_variants<'a>() -> &'a [Self] {
        const ALL: [Named; Host::ALL.len() + 1] = {
            let [cursor, claude, codex, copilot] = Host::ALL;
            [
                Named::Host(cursor),
                Named::Host(claude),
                Named::Host(codex),
                Named::Host(copilot),
                Named::Hermes,
            ]
        };
        &ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        match self {
            Self::Host(host) => host.to_possible_value(),
            Self::Hermes => Some(PossibleValue::new("hermes")),
        }
    }
}

/// Returns those of `named` that call the hook.
pub fn with_hooks(named: &[Named]) -> Vec<Host> {
    let host = |named: &Named| match named {
        Named::Host(host) => Some(*host),
        Named::Hermes => None,
    };
    named.iter().filter_map(host).collect()
}

pub fn is_only_hermes(named: &[Named]) -> bool {
    !named.is_empty() && with_hooks(named).is_empty()
}

/// Puts the plugin into the user's `home`, or takes it out. Returns what changed, and checks.
pub fn set_hermes_plugin(
    home: &Place,
    is_wanted: bool,
    dry_run: bool,
) -> Result<(Vec<Change>, Vec<Check>)> {
    let hermes = Hermes::of(home);
    let mut checks = Vec::new();
    let _lock = (!dry_run).then(|| Plan::lock(home)).transpose()?;
    let mut plan = hermes.plan(is_wanted)?;
    if !dry_run {
        if !is_wanted {
            hermes.clear_cache();
        }
        plan.apply()?;
        if is_wanted {
            checks = hermes.enable()?;
        }
    }
    Ok((report::changes(&plan, dry_run), [plan.notes, checks].concat()))
}
