//! Finds the user's SSH signing key as git does, and signs with it.

use std::path::PathBuf;

use super::signature::{NAMESPACE, put};
use crate::git::Repo;
use crate::model::{Error, Result, Signer};
use crate::process::Command;

/// Comes before `user.signingkey`, which is taken where commits are signed with GPG.
const OWN_SETTING: &str = "mergeseal.signingkey";

pub struct SigningKey {
    program: String,
    place: Place,
}

enum Place {
    /// The private key, or the public one with the private one beside it or in an agent.
    File(PathBuf),
    Agent(Signer),
}

impl SigningKey {
    pub fn of(repo: &Repo) -> Result<Self> {
        let program = setting(repo, "gpg.ssh.program")?.unwrap_or_else(|| "ssh-keygen".into());
        let unusable = |why: String| {
            Error::usage(why)
                .hint(format!("git config --global {OWN_SETTING} ~/.ssh/id_ed25519.pub"))
        };
        let (name, value) = named_key(repo)?
            .ok_or_else(|| unusable(format!("Neither {OWN_SETTING} nor user.signingkey is set")))?;
        let file = repo.root().join(&value);
        let place = match Signer::try_from(value.clone()) {
            Ok(public) => Place::Agent(public),
            Err(_) if file.is_file() => Place::File(file),
            Err(_) => {
                return Err(unusable(format!(
                    "{name} gives `{value}`, which is not an SSH key or a file"
                )));
            }
        };
        Ok(Self { program, place })
    }

    pub fn sign(&self, message: &str) -> Result<String> {
        let scratch = tempfile::tempdir()?;
        let keygen = Command::new(&self.program).args(["-Y", "sign", "-n", NAMESPACE, "-f"]);
        let keygen = match &self.place {
            Place::File(file) => keygen.arg(file),
            Place::Agent(public) => {
                keygen.arg(put(scratch.path(), "key.pub", &public.to_string())?).arg("-U")
            }
        };
        let signed = keygen.arg(put(scratch.path(), "message", message)?).foreground().run();
        signed.map_err(|error| {
            error.hint("If the key is locked, or only an agent holds it, load it with: ssh-add")
        })?;
        Ok(fs_err::read_to_string(scratch.path().join("message.sig"))?)
    }
}

/// Returns the first setting that names a key, and what it gives.
fn named_key(repo: &Repo) -> Result<Option<(&'static str, String)>> {
    for name in [OWN_SETTING, "user.signingkey"] {
        if let Some(value) = setting(repo, name)? {
            return Ok(Some((name, value)));
        }
    }
    let name = "gpg.ssh.defaultKeyCommand";
    let words = setting(repo, name)?.and_then(|line| shlex::split(&line)).unwrap_or_default();
    let Some((program, args)) = words.split_first() else { return Ok(None) };
    let keys = Command::new(program).args(args).dir(repo.root()).run()?.text();
    Ok(Some((name, keys.lines().next().unwrap_or_default().into())))
}

/// Asks the git program, since the library misses some of the includes that pick a key for work.
fn setting(repo: &Repo, name: &str) -> Result<Option<String>> {
    let value = repo.git(["config", "--type=path", "--default=", "--get", name]).run()?.text();
    Ok(Some(value).filter(|value| !value.is_empty()))
}
