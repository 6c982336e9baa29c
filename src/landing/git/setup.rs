//! The commands that make repositories, or change settings and remotes.

use std::path::{Path, PathBuf};

use super::{Git, surely};
use crate::command::{ConfigAction, ConfigCall, setting_name};
use crate::forge::Address;
use crate::landing::advice;
use crate::landing::changes::{Changes, Head, Made, Tip};
use crate::landing::covered_remote::CoveredRemote;
use crate::landing::reader::Reader;
use crate::landing::simulated_repo::SimulatedRepo;
use crate::shell::{self, Options, Prediction, UNKNOWN, Word};

const CLONE_VALUED: &str = "-b --branch -o --origin --depth -c --config --filter --reference -j --jobs --template --initial-branch";

pub fn apply(git: &Git, mut simulated: SimulatedRepo) -> Option<Prediction<Changes>> {
    match git.verb.as_str() {
        "config" => config(&git.args, &mut simulated).map(|()| surely(simulated.changes)),
        "remote" => {
            remote(&git.args, &mut simulated).map(|()| Prediction::tries(simulated.changes))
        }
        _ => None,
    }
}

fn config(args: &[Word], simulated: &mut SimulatedRepo) -> Option<()> {
    let call = ConfigCall::read(args);
    if call.names_a_file {
        return None;
    }
    let (name, values) = match call.action {
        ConfigAction::Set { name, value, keeps_others } => {
            let name = setting_name(name.as_str());
            let mut values = if keeps_others { simulated.settings(&name) } else { Vec::new() };
            values.push(value);
            (name, values)
        }
        ConfigAction::Unset { name } => (setting_name(name.as_str()), Vec::new()),
        ConfigAction::Read | ConfigAction::DropSection { .. } | ConfigAction::Edit => return None,
    };
    let key = if call.is_global { PathBuf::new() } else { simulated.key.clone() };
    simulated.changes.settings.set((key, name), values);
    Some(())
}

fn remote(args: &[Word], simulated: &mut SimulatedRepo) -> Option<()> {
    let options = Options::parse(args, "-t -m");
    let [verb, name, rest @ ..] = &options.operands[..] else { return None };
    let key = |key: &str| format!("remote.{name}.{key}");
    if options.has("--mirror") {
        simulated.set(&key("mirror"), vec!["true".into()]);
    }
    match (verb.as_str(), rest) {
        ("add", [url]) => simulated.set(&key("url"), vec![url.clone()]),
        ("set-url", [url, ..]) => {
            let key = key(if options.has("--push") { "pushurl" } else { "url" });
            let kept = if options.has("--add") { simulated.settings(&key) } else { Vec::new() };
            simulated.set(&key, [kept, vec![url.clone()]].concat());
        }
        _ => return None,
    }
    Some(())
}

/// Reads `git init` and `git clone`.
pub(super) fn begin(
    reader: &mut Reader,
    git: &Git,
    changes: &Changes,
) -> Option<Prediction<Changes>> {
    let options = Options::parse(&git.args, CLONE_VALUED);
    if git.verb == *"clone" {
        return begin_clone(reader, &options, git.dir.as_deref(), changes);
    }
    let top = shell::resolve(git.dir.as_deref(), options.operands.first().unwrap_or(&".".into()))?;
    if top.join(".git").exists() || changes.made.contains_key(&top) {
        return None;
    }
    let mut changes = changes.clone();
    changes.made.set(top.clone(), Made::Repository);
    // Without `-b` the name is a matter of settings, but it is one of the usual two.
    let branch = options.value("-b --initial-branch").cloned().unwrap_or_else(|| "main".into());
    changes.heads.set(top.clone(), Head::Branch(branch));
    Some(Prediction { makes: Some(top), ..surely(changes) })
}

pub fn begin_clone(
    reader: &mut Reader,
    options: &Options,
    dir: Option<&Path>,
    changes: &Changes,
) -> Option<Prediction<Changes>> {
    let url = options.operands.first()?;
    let namesake = || {
        url.as_str()
            .trim_end_matches('/')
            .trim_end_matches(".git")
            .rsplit(['/', ':'])
            .next()
            .map(Word::from)
    };
    let top = shell::resolve(dir, &options.operands.get(1).cloned().or_else(namesake)?)?;
    if top.join(".git").exists() {
        return None;
    }
    let address = Address::of_url(url.as_str(), dir.unwrap_or(Path::new("/")));
    let covered = reader.repositories.remote_at(None, &address);
    let usual = covered.as_ref().map_or_else(|| "main".into(), CoveredRemote::default_branch);
    let branch = options.value("-b --branch").unwrap_or(&usual);
    let remote = options.value("-o --origin").map_or("origin", Word::as_str);
    let mut changes = changes.clone();
    changes.made.set(top.clone(), Made::Repository);
    let mut simulated = reader.repositories.simulate(Some(&top), &changes)?;
    let url = match address {
        Address::Local(path) if url.known().is_some() => path.to_str()?.into(),
        _ => url.clone(),
    };
    simulated.set(&format!("remote.{remote}.url"), vec![url]);
    let cloned = Tip::Unknown(advice::moved_by("git clone"));
    simulated.set_ref(&format!("refs/remotes/{UNKNOWN}"), cloned.clone());
    simulated.set_ref(&format!("refs/heads/{branch}"), cloned);
    simulated.changes.heads.set(top.clone(), Head::Branch(branch.clone()));
    Some(Prediction { makes: Some(top), ..Prediction::leaves(simulated.changes) })
}
