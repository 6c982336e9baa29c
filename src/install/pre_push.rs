//! Git's `pre-push` hook, which sees the pushes that no reader of commands can.

use std::path::{Path, PathBuf};

use super::Check;
use crate::git::Repo;
use crate::model::{Result, text};
use crate::{env, file, platform};

const SIGNATURE: &str = "# Written by `mergeseal install`";
const CALL: &str = "mergeseal pre-push";
const LINE_TO_ADD: &str =
    r#"if command -v mergeseal >/dev/null; then mergeseal pre-push "$@" || exit; fi"#;
const NAME: &str = "pre-push";
/// What the hooks that pre-commit and prek write have in them.
const PRE_COMMIT_SIGN: &str = "hook-impl";

/// What stands where our hook would go.
pub enum Slot {
    /// Nothing, or our own script.
    Ours,
    /// Someone's hook, which ours can call.
    Chainable,
    /// A hook that only its owner should change, in this file.
    Managed(PathBuf),
}

/// Returns where our script is, or would go.
pub fn path(repo: &Repo) -> PathBuf {
    let hook = repo.common_dir().join("hooks").join(NAME);
    // pre-commit and prek move ours aside and call it. If ours then called theirs, they would loop.
    let moved = hook.with_extension("legacy");
    let was_moved =
        read_lossily(&moved).contains(SIGNATURE) && read_lossily(&hook).contains(PRE_COMMIT_SIGN);
    if was_moved { moved } else { hook }
}

pub fn slot(repo: &Repo) -> Slot {
    let hook = path(repo);
    let dir = hook.parent().unwrap_or(&hook);
    if let Some(configured) = configured_dir(repo).filter(|other| !is_same_dir(other, dir)) {
        // Husky points git at `.husky/_`, which it regenerates; people's hooks are one level up.
        let is_husky = configured.ends_with(".husky/_");
        let editable = configured.parent().filter(|_| is_husky).unwrap_or(&configured);
        return Slot::Managed(editable.join(NAME));
    }
    if repo.root().join(".husky").is_dir() {
        return Slot::Managed(repo.root().join(".husky").join(NAME));
    }
    let text = read_lossily(&hook);
    if dir.is_symlink() && !text.contains(SIGNATURE) {
        return Slot::Managed(hook);
    }
    if hook.symlink_metadata().is_err() || text.contains(SIGNATURE) {
        return Slot::Ours;
    }
    let is_taken =
        chained(&hook).symlink_metadata().is_ok() && read_lossily(&chained(&hook)) != text;
    if is_taken || text.contains(CALL) || goes_by_name(&text) {
        Slot::Managed(hook)
    } else {
        Slot::Chainable
    }
}

/// A hook that picks its job by its own name would silently do nothing under another.
fn goes_by_name(hook: &str) -> bool {
    let has = |line: &str, signs: &[&str]| signs.iter().any(|sign| line.contains(sign));
    let uses_its_name = |line: &str| {
        has(line, &["$0", "${0", "BASH_SOURCE", "argv[0]", "__file__"])
            && has(line, &["basename", "##", ".name", ".d/", ".d\""])
    };
    hook.contains("husky") || hook.lines().any(uses_its_name)
}

fn is_call(line: &str) -> bool {
    line.contains(CALL) && !line.trim().starts_with('#')
}

/// Returns why the line that calls mergeseal in someone else's `hook` sees no push.
fn why_unreached(hook: &str) -> Option<&'static str> {
    let is_fed = hook.lines().find(|line| is_call(line))?.replace("||", "").contains(['|', '<']);
    hook.lines().take_while(|line| !is_call(line)).find_map(|line| {
        if line.starts_with("exit") || (line.starts_with("exec ") && !line.contains(['<', '>'])) {
            Some("it ends")
        } else {
            (line.starts_with("while read") && !is_fed).then_some("it has read git's refs")
        }
    })
}

/// Returns whether git will ask mergeseal before a push, and if not, how to make it.
pub fn check(repo: &Repo, install: &str) -> Check {
    let slot = slot(repo);
    let hook = match &slot {
        Slot::Managed(file) => file.clone(),
        Slot::Ours | Slot::Chainable => path(repo),
    };
    let shown = hook.strip_prefix(repo.root()).unwrap_or(&hook).display().to_string();
    let text = read_lossily(&hook);
    let calls = text.lines().any(is_call);
    // Husky runs its hooks with `sh`.
    let runs =
        shown.contains(".husky") || hook.metadata().is_ok_and(|f| platform::is_executable(&f));
    match slot {
        _ if calls && let Some(why) = why_unreached(&text) => Check::fail(
            NAME,
            format!("{shown} asks mergeseal only after {why}"),
            "Move that line to the top of the script",
        ),
        _ if calls && shown.contains(".husky") && configured_dir(repo).is_none() => Check::gap(
            NAME,
            format!("git does not run {shown} in this clone, so pushes from scripts are not gated yet"),
        )
        .cure("Set husky up, usually with: npm install"),
        _ if calls && runs => Check::ok(NAME, format!("{shown} asks mergeseal")),
        _ if calls => Check::fail(
            NAME,
            format!("{shown} is not executable, so git skips it"),
            format!("chmod +x {}", text::shell_word(&hook.to_string_lossy())),
        ),
        Slot::Managed(_) => Check::gap(
            NAME,
            format!("another tool or core.hooksPath manages {shown}, so pushes from scripts are not gated yet"),
        )
        .cure(format!("Add this line to {shown}: {LINE_TO_ADD}")),
        Slot::Ours | Slot::Chainable => {
            Check::fail(NAME, format!("{shown} does not ask mergeseal"), install)
        }
    }
}

/// Returns a reminder if a hook that we may not change still asks mergeseal.
pub fn leftover(repo: &Repo) -> Option<Check> {
    let Slot::Managed(hook) = slot(repo) else { return None };
    let note = Check::note(NAME, format!("{} still asks mergeseal", hook.display()));
    read_lossily(&hook).contains(CALL).then(|| note.cure("Remove the line that you added to it"))
}

/// Writes our script. With `chain`, the hook that is there moves aside to be called by ours.
pub fn write(hook: &Path, script: &str, chain: bool) -> Result<()> {
    // Written first, so that a full disk cannot leave the other hook moved and uncalled.
    let staged = hook.with_file_name(format!("{}{NAME}", file::PARTIAL_PREFIX));
    file::remove(&staged)?;
    file::create(&staged, script, 0o777)?;
    if chain {
        fs_err::rename(hook, chained(hook))?;
    }
    Ok(fs_err::rename(staged, hook)?)
}

/// Removes our script, and puts back the hook that it called.
pub fn remove(hook: &Path) -> Result<()> {
    // pre-commit has since written its hook again, and must not call its older copy.
    if !hook.ends_with(NAME) && read_lossily(&chained(hook)).contains(PRE_COMMIT_SIGN) {
        file::remove(&chained(hook))?;
    }
    if chained(hook).symlink_metadata().is_ok() {
        return Ok(fs_err::rename(chained(hook), hook)?);
    }
    file::remove(hook)
}

fn chained(hook: &Path) -> PathBuf {
    hook.with_extension("chained")
}

fn configured_dir(repo: &Repo) -> Option<PathBuf> {
    let configured = repo.config("core.hookspath")?;
    Some(match configured.strip_prefix("~/") {
        Some(under_home) => env::home().ok()?.join(under_home),
        None => repo.root().join(configured),
    })
}

fn is_same_dir(one: &Path, other: &Path) -> bool {
    one == other || one.canonicalize().is_ok_and(|one| other.canonicalize().is_ok_and(|o| o == one))
}

/// A hook may be a compiled program.
fn read_lossily(path: &Path) -> String {
    String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into()
}
