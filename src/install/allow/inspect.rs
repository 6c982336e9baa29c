//! Finds out whether a host will let its agent run `mergeseal review`.

use std::path::Path;

use serde_json::Value;

use super::super::catalog::{LOCAL_SETTINGS, local_settings_in_force, shares_local_settings};
use super::super::document::Document;
use super::super::{Check, Place};
use crate::model::Host;
use crate::{file, launch, process};

const REVIEW: &str = "mergeseal review";
const RUN_CHECKS: &str = "mergeseal run-checks";

/// Returns what `host` will do about a review, given the settings in `places`.
pub fn check(places: &[Place], host: Host) -> Check {
    let cure = places.first().map(|place| place.command("install")).unwrap_or_default();
    let has_declined = places.first().is_some_and(Place::has_declined_entries);
    let flag = if has_declined { " --allow" } else { "" };
    let cure = format!("{cure} --host {}{flag}", host.name());
    let home = places.iter().find(|place| place.project().is_none());
    match (host, home) {
        (Host::Claude, _) => of_claude(places, cure),
        (Host::Codex, Some(home)) => of_codex(places, home, cure),
        (Host::Cursor, Some(home)) => of_cursor(places, home, cure),
        (Host::Copilot, Some(home)) if has_entries(home, host) => allowed(host),
        _ => will_ask(host, cure),
    }
}

fn of_claude(places: &[Place], cure: String) -> Check {
    let (mut is_allowed, mut is_sandboxed, mut is_excluded) = (false, false, false);
    let mut may_run_checks = false;
    // The user's settings first, since a project's outrank them.
    for place in places.iter().rev() {
        let dir = place.host_dir(Host::Claude);
        let local = place
            .project()
            .map_or_else(|| vec![dir.join("settings.local.json")], local_settings_in_force);
        for path in [dir.join("settings.json")].into_iter().chain(local) {
            let settings = read(&path, Host::Claude);
            let permissions = &settings["permissions"];
            for list in ["deny", "ask"] {
                if let Some(rule) = covering_rule(&permissions[list], "Bash", REVIEW) {
                    return overridden(Host::Claude, &place.show(&path), list, rule);
                }
            }
            let allows = |command| {
                covering_rule(&permissions["allow"], "Bash", command).is_some()
                    || permissions["defaultMode"] == "bypassPermissions"
            };
            is_allowed |= allows(REVIEW);
            may_run_checks |= allows(RUN_CHECKS);
            is_sandboxed = settings["sandbox"]["enabled"].as_bool().unwrap_or(is_sandboxed);
            let mut excluded = strings(&settings["sandbox"]["excludedCommands"]);
            is_excluded |= excluded.any(|pattern| covers(pattern, REVIEW));
        }
    }
    let is_shared = places.iter().filter_map(Place::project).any(shares_local_settings);
    let cure = if is_shared {
        format!(
            "{LOCAL_SETTINGS} is committed, and so is no place for them. Put the entries in your own settings: mergeseal install --host claude"
        )
    } else {
        cure
    };
    let mut policies = places.iter().filter_map(|place| place.project()?.policy().ok());
    let has_checks = policies.any(|policy| !policy.checks.is_empty());
    if is_sandboxed && !is_excluded {
        will_stop(Host::Claude, cure)
    } else if is_allowed && has_checks && !may_run_checks && !is_sandboxed {
        // Checks run the author's code, so that permission is not ours to give.
        let detail = format!(
            "it will ask before `{RUN_CHECKS}`, which `{REVIEW}` needs for the policy's checks, so an unattended agent stops there"
        );
        Check::gap(Host::Claude.name(), detail).cure(format!(
            "If the agent may run the project's code unasked, turn on Claude Code's sandbox, or add `Bash({RUN_CHECKS}:*)` to permissions.allow"
        ))
    } else if is_allowed {
        allowed(Host::Claude)
    } else {
        will_ask(Host::Claude, cure)
    }
}

fn of_codex(places: &[Place], home: &Place, cure: String) -> Check {
    let config = file::read_text(&home.host_dir(Host::Codex).join("config.toml"));
    let config: Value =
        toml::from_str(&config.ok().flatten().unwrap_or_default()).unwrap_or_default();
    if config["features"]["hooks"] == false {
        let detail =
            format!("its hooks are off, so it is never refused and told to run `{REVIEW}`");
        return Check::fail(
            Host::Codex.name(),
            detail,
            "Remove features.hooks from its config.toml",
        );
    }
    let cure_of_rule = "Remove or narrow that rule under .codex/rules/";
    match codex_decision(places).as_deref() {
        Some("allow") => allowed(Host::Codex),
        Some(decision) => {
            let detail = format!("one of its rules answers `{decision}` for `{REVIEW}`");
            Check::fail(Host::Codex.name(), detail, cure_of_rule)
        }
        None if has_entries(home, Host::Codex) => allowed(Host::Codex),
        None if config["sandbox_mode"] == "danger-full-access" => allowed(Host::Codex),
        None => will_stop(Host::Codex, cure),
    }
}

/// Asks Codex what its rules make of a review. They are programs, and the strictest wins.
fn codex_decision(places: &[Place]) -> Option<String> {
    let mut check = launch::scrubbed(process::find("codex")?, &["CODEX_HOME"]);
    check = check.args(["execpolicy", "check"]);
    for place in places {
        let files = place.host_dir(Host::Codex).join("rules").read_dir().into_iter().flatten();
        for path in files.flatten().map(|file| file.path()) {
            if path.extension().is_some_and(|extension| extension == "rules") {
                check = check.arg("--rules").arg(path);
            }
        }
    }
    let answer: Value =
        serde_json::from_str(&launch::query(check.args(REVIEW.split(' '))).ok()?).ok()?;
    answer["decision"].as_str().map(Into::into)
}

fn of_cursor(places: &[Place], home: &Place, cure: String) -> Check {
    let own = super::items(home, Host::Cursor).unwrap_or_default().into_iter().map(|it| it.path);
    let projects = places.iter().filter(|place| place.project().is_some());
    for path in own.chain(projects.map(|place| place.host_dir(Host::Cursor).join("cli.json"))) {
        let settings = read(&path, Host::Cursor);
        if let Some(rule) = covering_rule(&settings["permissions"]["deny"], "Shell", REVIEW) {
            return overridden(Host::Cursor, &home.show(&path), "deny", rule);
        }
    }
    if has_entries(home, Host::Cursor) {
        return allowed(Host::Cursor);
    }
    // The editor keeps a list of its own, which cannot be read from here.
    let detail = format!(
        "its sandbox will stop `{REVIEW}`, unless that is on the allowlist in Cursor's settings"
    );
    Check::gap(Host::Cursor.name(), detail).cure(cure)
}

fn has_entries(home: &Place, host: Host) -> bool {
    super::items(home, host).unwrap_or_default().iter().all(super::is_in_place)
}

/// Returns the first rule of the form `TOOL` or `TOOL(PATTERN)` that applies to `command`.
fn covering_rule<'a>(rules: &'a Value, tool: &str, command: &str) -> Option<&'a str> {
    strings(rules).find(|rule| {
        let Some(rest) = rule.strip_prefix(tool) else { return false };
        let pattern = rest.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
        // To Cursor, a program's bare name stands for all its uses.
        rest.is_empty()
            || pattern.is_some_and(|it| covers(it, command))
            || *rule == "Shell(mergeseal)"
    })
}

/// A `*` may stand anywhere. A last one, with the blank or colon before it, may stand for nothing.
fn covers(pattern: &str, command: &str) -> bool {
    let pattern = pattern.replace(':', " ");
    let fits = |pattern: &str| fast_glob::glob_match(pattern, command);
    fits(&pattern) || pattern.strip_suffix(" *").is_some_and(fits)
}

fn strings(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}

fn read(path: &Path, host: Host) -> Value {
    let text = file::read_text(path).ok().flatten().unwrap_or_default();
    Document::parse(&text, path, host).map(|document| document.value()).unwrap_or_default()
}

fn allowed(host: Host) -> Check {
    Check::ok(host.name(), format!("`{REVIEW}` may run with no prompt and no sandbox"))
}

fn will_ask(host: Host, cure: String) -> Check {
    let detail = format!("it will ask before `{REVIEW}`, so an unattended agent stops there");
    Check::gap(host.name(), detail).cure(cure)
}

fn will_stop(host: Host, cure: String) -> Check {
    Check::fail(host.name(), format!("its sandbox will stop `{REVIEW}`"), cure)
}

/// Such a rule outranks any that allows.
fn overridden(host: Host, file: &str, list: &str, rule: &str) -> Check {
    let detail = format!("`{rule}` under `{list}` in {file} holds `{REVIEW}` back");
    let cure = format!("Remove or narrow that rule in {file}");
    if list == "deny" {
        Check::fail(host.name(), detail, cure)
    } else {
        Check::gap(host.name(), detail).cure(cure)
    }
}
