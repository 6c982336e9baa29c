//! Checks that the hosts and git will really call mergeseal.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::catalog::{self, LOCAL_SETTINGS};
use super::document::Document;
use super::edit::read_exactly;
use super::entries::{handlers, is_map_engine, is_ours};
use super::{Check, HOOK_COMMAND, Host, Manifest, Place, cloud_step, faults, pre_push};
use crate::model::Result;

/// One of a host's settings files, as it is now.
struct Settings<'a> {
    place: &'a Place,
    host: Host,
    path: PathBuf,
    text: String,
    value: Value,
}

/// Returns the hosts that have, or should still have, our entries in any of `places`.
pub fn installed_hosts(places: &[Place]) -> Vec<Host> {
    let is_anywhere = |host: &Host| places.iter().any(|place| is_installed(place, *host));
    Host::ALL.into_iter().filter(is_anywhere).collect()
}

/// Checks the entries of each host in `places`, what could switch them off, and git's hook.
pub fn check(places: &[Place]) -> Vec<Check> {
    let hosts = installed_hosts(places);
    let mut checks = Vec::new();
    for host in Host::ALL {
        let holding: Vec<_> = places.iter().filter(|place| is_installed(place, host)).collect();
        checks.extend(holding.iter().flat_map(|place| check_host(place, host)));
        // Claude Code runs equal commands once.
        if holding.len() > 1 && host != Host::Claude {
            let detail = "it has our entries in both the project and your own settings, so each event is answered twice, harmlessly";
            checks.push(Check::note(host.name(), detail));
        }
    }
    let claude_files: Vec<_> = places.iter().flat_map(claude_files).collect();
    let is_plugin = claude_files.iter().any(Settings::enables_our_plugin);
    if is_plugin {
        checks.push(Check::ok(Host::Claude.name(), "the mergeseal plugin is enabled"));
    } else if hosts.is_empty() {
        let cure = places.first().map(|place| place.command("install")).unwrap_or_default();
        checks.push(Check::fail("hosts", "no host has our entries, so no agent is gated", cure));
    }
    if is_plugin || hosts.contains(&Host::Claude) {
        checks.extend(claude_files.iter().filter_map(Settings::off_switch));
    }
    checks.extend(places.iter().filter_map(map_engine));
    checks.extend(places.iter().filter_map(|place| Some(pre_push::check(place, place.project()?))));
    checks.extend(places.iter().filter_map(cloud_step::offer));
    checks
}

/// Checks only what could switch Claude Code's hooks off in `place`.
pub fn off_switches(place: &Place) -> Vec<Check> {
    claude_files(place).iter().filter_map(Settings::off_switch).collect()
}

/// Looks for the MAP engine in `place`, whether or not our own entries are there.
pub fn map_engine(place: &Place) -> Option<Check> {
    let settings = Settings::read(place, Host::Cursor, place.hooks_file(Host::Cursor)).ok()?;
    let shown = place.show(&settings.path);
    let reach = if place.project().is_some() { "" } else { " in every repository" };
    let detail = format!("{shown} still runs the MAP engine, which gates by its own rules{reach}");
    let is_there = settings.entries().flat_map(handlers).any(is_map_engine);
    is_there.then(|| Check::note(Host::Cursor.name(), detail).cure("mergeseal migrate"))
}

pub fn is_installed(place: &Place, host: Host) -> bool {
    is_installed_in(place, &place.hooks_file(host))
}

fn is_installed_in(place: &Place, file: &Path) -> bool {
    has_record(place, file) || mentions_hook(file)
}

pub(super) fn mentions_hook(file: &Path) -> bool {
    std::fs::read(file).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(HOOK_COMMAND))
}

fn has_record(place: &Place, file: &Path) -> bool {
    let manifest = place.manifest_path().map(|path| Manifest::load(&path));
    manifest.is_ok_and(|manifest| manifest.files.contains_key(place.relative(file)))
}

fn check_host(place: &Place, host: Host) -> Vec<Check> {
    let mut files = vec![(place.hooks_file(host), catalog::hooks(place, host))];
    let mut checks = Vec::new();
    if let (Host::Claude, Some(project)) = (host, place.project()) {
        let local = place.root().join(LOCAL_SETTINGS);
        // A `.gitignore` outranks our line in `info/exclude`.
        let is_ignored = || project.repo.git(["check-ignore", "-q", LOCAL_SETTINGS]).run().is_ok();
        if catalog::shares_local_settings(project) {
            let detail =
                format!("{LOCAL_SETTINGS} is committed, so its entries do not fail closed");
            checks.push(
                Check::note(host.name(), detail).cure(format!("git rm --cached {LOCAL_SETTINGS}")),
            );
        } else if mentions_hook(&local) && !is_ignored() {
            let detail = format!(
                "git does not ignore {LOCAL_SETTINGS}, which would block a teammate who has no mergeseal"
            );
            checks.push(Check::fail(
                host.name(),
                detail,
                format!("Add /{LOCAL_SETTINGS} to the end of .gitignore"),
            ));
        }
        if is_installed_in(place, &local) {
            files.push((local, catalog::local_hooks(project)));
        } else if !catalog::local_settings_in_force(project).iter().any(|file| mentions_hook(file))
        {
            let detail = format!(
                "our entries are not in {LOCAL_SETTINGS}, so a session started in a subdirectory is not gated"
            );
            checks.push(Check::gap(host.name(), detail).cure(install_command(place, host)));
        }
    }
    let of_file = |(path, wanted)| match Settings::read(place, host, path) {
        Ok(settings) => settings.check(&wanted),
        Err(error) => vec![Check::of_error(host.name(), error)],
    };
    files.into_iter().flat_map(of_file).chain(checks).collect()
}

fn claude_files(place: &Place) -> Vec<Settings<'_>> {
    let dir = place.host_dir(Host::Claude);
    let read = |name| Settings::read(place, Host::Claude, dir.join(name)).ok();
    ["settings.json", "settings.local.json"].into_iter().filter_map(read).collect()
}

fn install_command(place: &Place, host: Host) -> String {
    format!("{} --host {}", place.command("install"), host.name())
}

impl<'a> Settings<'a> {
    fn read(place: &'a Place, host: Host, path: PathBuf) -> Result<Self> {
        let text = read_exactly(&path)?.unwrap_or_default();
        let value = Document::parse(&text, &path, host)?.value();
        Ok(Self { place, host, path, text, value })
    }

    fn check(&self, wanted: &Value) -> Vec<Check> {
        let (name, shown) = (self.host.name(), self.place.show(&self.path));
        let reinstall = || install_command(self.place, self.host);
        let ignored = |(fault, cure)| {
            Check::fail(name, format!("{} ignores {shown}: {fault}", self.host), cure)
        };
        let mut checks: Vec<_> =
            faults::of(self.host, &self.text, &self.value).into_iter().map(ignored).collect();
        if self.host == Host::Cursor && !self.text.is_empty() {
            checks.extend(self.unloadable_by_cursor(reinstall()).map(ignored));
        }
        let problem = |problem| Check::fail(name, format!("{shown} {problem}"), reinstall());
        checks.extend(self.entry_problems(wanted).into_iter().map(problem));
        if checks.is_empty() {
            checks.push(Check::ok(name, format!("{shown} has our entries")));
        }
        checks
    }

    fn off_switch(&self) -> Option<Check> {
        let variables = ["CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"]
            .map(|name| (name, &self.value["env"][name]));
        let mut switches =
            [("disableAllHooks", &self.value["disableAllHooks"])].into_iter().chain(variables);
        let (switch, _) =
            switches.find(|(_, value)| **value == true || *value == "1" || *value == "true")?;
        let shown = self.place.show(&self.path);
        let detail = format!("{shown} sets {switch}, so no hook runs");
        Some(Check::fail(self.host.name(), detail, format!("Remove {switch} from {shown}")))
    }

    fn enables_our_plugin(&self) -> bool {
        let mut plugins = self.value["enabledPlugins"].as_object().into_iter().flatten();
        plugins.any(|(name, enabled)| name.starts_with("mergeseal@") && enabled == true)
    }

    fn unloadable_by_cursor(&self, reinstall: String) -> Option<faults::Fault> {
        let mut within = self.path.ancestors().take(2).filter(|_| self.place.project().is_some());
        if let Some(link) = within.find(|path: &&Path| path.is_symlink()) {
            let link = self.place.show(link);
            Some((
                format!("{link} is a symlink"),
                format!("Replace {link} with a copy, or also run: mergeseal install"),
            ))
        } else if self.text.starts_with('\u{feff}') {
            Some(("it starts with a byte-order mark".into(), reinstall))
        } else if self.value["version"].as_f64().is_none_or(|n| n < 1.0 || n.fract() != 0.0) {
            Some(("its `version` is missing or not a whole number".into(), reinstall))
        } else {
            None
        }
    }

    fn entry_problems(&self, wanted: &Value) -> Vec<String> {
        let [mut missing, mut doubled, mut altered] = [const { Vec::new() }; 3];
        for (event, entries) in wanted["hooks"].as_object().into_iter().flatten() {
            let (have, want) = (ours(&self.value["hooks"][event]), ours(entries));
            match have.len() {
                0 => missing.push(event.as_str()),
                count if count > want.len() => doubled.push(event),
                _ if have != want => altered.push(event),
                _ => {}
            }
        }
        let problems = [
            ("lacks our entry for", missing),
            ("has our entry doubled for", doubled),
            ("has an outdated or altered entry of ours for", altered),
        ];
        let found = problems.into_iter().filter(|(_, events)| !events.is_empty());
        found.map(|(problem, events)| format!("{problem} {}", events.join(", "))).collect()
    }

    fn entries(&self) -> impl Iterator<Item = &Value> {
        let events = self.value["hooks"].as_object().into_iter().flat_map(serde_json::Map::values);
        events.filter_map(Value::as_array).flatten()
    }
}

/// Returns, for each of our handlers among `entries`, the fields that decide whether it gates.
fn ours(entries: &Value) -> Vec<[&Value; 5]> {
    fn gating<'a>(entry: &'a Value, handler: &'a Value) -> [&'a Value; 5] {
        let fits_all = entry["matcher"] == "" || entry["matcher"] == "*";
        let matcher = if fits_all { &Value::Null } else { &entry["matcher"] };
        [matcher, &handler["failClosed"], &handler["onFailure"], &handler["if"], &handler["async"]]
    }
    let entries = entries.as_array().into_iter().flatten();
    entries
        .flat_map(|entry| handlers(entry).iter().filter(|h| is_ours(h)).map(|h| gating(entry, h)))
        .collect()
}
