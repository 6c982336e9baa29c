//! Which role an agent plays, given its type, its prompt and the workflow's `roles`.

use std::path::Path;

use crate::model::{Phase, Role};
use crate::store::config::Config;
use crate::workflow::progress::Progress;

#[derive(Debug, Clone, Copy)]
pub struct Casting<'a> {
    pub agent_type: &'a str,
    /// Empty where the host's later events could not be tied to it.
    pub prompt: &'a str,
    pub readonly: bool,
}

impl Casting<'_> {
    /// Returns the role of an agent that its host names, without opening the repository.
    pub fn role_in(&self, worktree: &Path, config: &Config) -> Role {
        let phase = Progress::read(worktree, config).phase.as_deref().and_then(Phase::read);
        self.role(config, phase.map(|(phase, _)| phase).unwrap_or_default())
    }

    /// A label can give an agent of no known type any role. It can only narrow a known one.
    pub(super) fn role(&self, config: &Config, phase: Phase) -> Role {
        let own = Role::named(self.agent_type);
        // An architect that is cast as a critic is itself again once the critics are done.
        let has_part = |cast: &Role| config.workflow.spawn_phases(*cast).contains(&phase);
        let cast = self.cast_as(config).filter(|cast| own == Role::Unknown || has_part(cast));
        let role = match self.label(own).or(cast) {
            Some(label) if own == Role::Unknown => label,
            Some(label) if label.reads_only() && label != Role::Unknown => label,
            Some(label) if own == Role::Coder && label != Role::Unknown => label,
            _ => own,
        };
        match role {
            _ if self.readonly && !role.reads_only() => Role::Unknown,
            // In an audit, code is written only to prove a finding, until the report calls for fixes.
            Role::Coder if config.workflow.has(Phase::Poc) && phase == Phase::Poc => Role::Poc,
            _ => role,
        }
    }

    /// Reads `logical_role: NAME` in the prompt, or the name of a reviewer's seat.
    fn label(&self, own: Role) -> Option<Role> {
        let prompt = self.prompt.to_lowercase();
        let is_name = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_');
        let labelled = prompt
            .split_once("logical_role:")
            .and_then(|(_, rest)| rest.split(|c| !is_name(c)).find(|word| !word.is_empty()));
        let names_a_seat = || {
            ["reviewer-grok", "reviewer-codex", "reviewer-gemini"]
                .iter()
                .any(|seat| prompt.contains(seat))
        };
        labelled
            .map(Role::named)
            .or_else(|| (own == Role::Unknown && names_a_seat()).then_some(Role::Reviewer))
    }

    /// Returns the role that `roles` gives this type, unless it gives it several.
    fn cast_as(&self, config: &Config) -> Option<Role> {
        let parts = config
            .cast()
            .filter(|(_, agent)| Role::plain_name(agent) == Role::plain_name(self.agent_type));
        let mut roles = parts.map(|(role, _)| Role::named(role));
        roles.next().filter(|first| roles.all(|role| role == *first))
    }
}

/// A map in `roles` lists all who may write.
pub fn is_cast(config: &Config, role: Role) -> bool {
    if role.reads_only() {
        return true;
    }
    let mut cast = config.cast().flat_map(<[_; 2]>::from).map(Role::named).peekable();
    cast.peek().is_none()
        || cast.any(|listed| listed == role || (listed, role) == (Role::Coder, Role::Poc))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn labels_and_the_cast_never_widen_a_known_type() {
        let shared = json!({"coder": "generalPurpose", "reviewer-grok": "generalPurpose"});
        for (agent_type, prompt, roles, role) in [
            ("explore", "", json!({"hunter-auth": "explore"}), Role::Explorer),
            ("explore", "logical_role: coder", json!({}), Role::Explorer),
            ("explore", "", json!({"coder": "explore"}), Role::Explorer),
            ("generalPurpose", "logical_role: Reviewer-Grok", json!({}), Role::Reviewer),
            (
                "generalPurpose",
                "You are Reviewer-Codex.",
                json!({"coder": "generalPurpose"}),
                Role::Reviewer,
            ),
            ("generalPurpose", "", shared.clone(), Role::Unknown),
            ("general-purpose", "Logical_Role: `coder`\r\n", shared, Role::Coder),
            ("generalPurpose", "logical_role: commander", json!({}), Role::Unknown),
            ("rust-engineer", "", json!({"coder": "rust-engineer"}), Role::Coder),
            ("coder", "logical_role: poc-exploit", json!([]), Role::Poc),
            ("coder", "Fix what Reviewer-Grok found", json!([]), Role::Coder),
        ] {
            let config = serde_json::from_value(json!({"roles": roles})).unwrap();
            let casting = Casting { agent_type, prompt, readonly: false };
            assert_eq!(casting.role(&config, Phase::Coding), role, "{agent_type} {prompt}");
        }
    }
}
