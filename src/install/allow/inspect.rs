//! Finds out whether a host will let its agent run `mergeseal review`.

use std::path::Path;

use serde_json::Value;

use super::super::catalog::Content;
use super::super::document::Document;
use super::super::entries::Entries;
use super::super::{Check, Place};
use crate::file;
use crate::model::Host;

const REVIEW: &str = "mergeseal review";

/// Returns what `host` will do about a review, given the settings in `places`.
pub fn check(places: &[Place], host: Host) -> Check {
    let cure = places.first().map(|place| place.command("install")).unwrap_or_default();
    let cure = format!("{cure} --host {}", host.name());
    let home = places.iter().find(|place| place.project().is_none());
    match (host, home) {
        (Host::Claude, _) => of_claude(places, cure),
        (Host::Codex, Some(home)) => of_codex(home, cure),
        (Host::Cursor, Some(home)) => of_cursor(home, cure),
        (Host::Copilot, Some(home)) if has_entries(home, host) => allowed(host),
        _ => will_ask(host, cure),
    }
}

fn of_claude(places: &[Place], cure: String) -> Check {
    let (mut is_allowed, mut is_sandboxed, mut is_excluded) = (false, false, false);
    // The user's settings first, since a project's outrank them.
    for place in places.iter().rev() {
        for name in ["settings.json", "settings.local.json"] {
            let path = place.host_dir(Host::Claude).join(name);
            let settings = read(&path, Host::Claude);
            let permissions = &settings["permissions"];
            for list in ["deny", "ask"] {
                if let Some(rule) = covering_rule(&permissions[list], "Bash") {
                    return overridden(Host::Claude, &place.show(&path), list, rule);
                }
            }
            is_allowed |= covering_rule(&permissions["allow"], "Bash").is_some()
                || permissions["defaultMode"] == "bypassPermissions";
            is_sandboxed = settings["sandbox"]["enabled"].as_bool().unwrap_or(is_sandboxed);
            is_excluded |= strings(&settings["sandbox"]["excludedCommands"]).any(covers_review);
        }
    }
    if is_sandboxed && !is_excluded {
        will_stop(Host::Claude, cure)
    } else if is_allowed {
        allowed(Host::Claude)
    } else {
        will_ask(Host::Claude, cure)
    }
}

fn of_codex(home: &Place, cure: String) -> Check {
    let config = file::read_text(&home.host_dir(Host::Codex).join("config.toml"));
    let config: Value =
        toml::from_str(&config.ok().flatten().unwrap_or_default()).unwrap_or_default();
    if has_entries(home, Host::Codex) || config["sandbox_mode"] == "danger-full-access" {
        allowed(Host::Codex)
    } else {
        will_stop(Host::Codex, cure)
    }
}

fn of_cursor(home: &Place, cure: String) -> Check {
    for item in super::items(home, Host::Cursor).unwrap_or_default() {
        let settings = read(&item.path, Host::Cursor);
        if let Some(rule) = covering_rule(&settings["permissions"]["deny"], "Shell") {
            return overridden(Host::Cursor, &home.show(&item.path), "deny", rule);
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
    super::items(home, host).unwrap_or_default().iter().all(|item| {
        let text = file::read_text(&item.path).ok().flatten().unwrap_or_default();
        match &item.content {
            Content::Entries(Entries::Lists(lists)) => lists.are_all_in(&text, &item.path),
            // The user may have edited our file, and keeps it then.
            _ => text.lines().any(|line| line.contains("mergeseal") && !line.starts_with('#')),
        }
    })
}

/// Returns the first rule of the form `TOOL` or `TOOL(PATTERN)` that applies to a review.
fn covering_rule<'a>(rules: &'a Value, tool: &str) -> Option<&'a str> {
    strings(rules).find(|rule| {
        let Some(rest) = rule.strip_prefix(tool) else { return false };
        let pattern = rest.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
        // To Cursor, a program's bare name stands for all its uses.
        rest.is_empty() || pattern.is_some_and(covers_review) || *rule == "Shell(mergeseal)"
    })
}

fn covers_review(pattern: &str) -> bool {
    let pattern = pattern.replace(':', " ");
    match pattern.strip_suffix('*') {
        Some(start) => REVIEW.starts_with(start.trim_end_matches([' ', '*'])),
        None => pattern == REVIEW,
    }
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
