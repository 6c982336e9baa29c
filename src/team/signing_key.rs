//! Finds the user's SSH signing key as git does, and signs with it.

use std::path::{Path, PathBuf};

use super::signature::{NAMESPACE, put};
use crate::confinement::Confinement;
use crate::git::Repo;
use crate::model::{Error, Result, Signer};
use crate::process::Command;
use crate::{env, file};

/// Holds the private key itself, as a CI job is given its secrets.
pub const CI_KEY_VARIABLE: &str = "MERGESEAL_SIGNING_KEY";
/// Comes before `user.signingkey`, which is taken where commits are signed with GPG.
const OWN_SETTING: &str = "mergeseal.signingkey";
const KEYGEN: &str = "ssh-keygen";

pub struct SigningKey {
    program: String,
    place: Place,
}

enum Place {
    /// The private key, or the public one with the private one beside it or in an agent.
    File(PathBuf),
    Agent(Signer),
    /// It is on disk only while it signs, and so never while a reviewer can read files.
    Text(String),
}

impl SigningKey {
    pub fn of(repo: &Repo) -> Result<Self> {
        if Confinement::current().is_some_and(|confinement| !confinement.may_reach_remotes) {
            return Err(Error::usage(
                "This repository's git config could name a program of the author's, so nothing is signed on the strength of our permission entry",
            ));
        }
        if let Some(text) = env::var(CI_KEY_VARIABLE) {
            // A form on the web adds carriage returns and drops the last line break. ssh takes neither.
            let text = text.replace('\r', "").trim().to_owned() + "\n";
            return Ok(Self { program: KEYGEN.into(), place: Place::Text(text) });
        }
        let why = match named_key(repo)? {
            Some((name, value)) => match Place::named(repo, &value) {
                Some(place) => {
                    let program = setting(repo, "gpg.ssh.program")?;
                    return Ok(Self { program: program.unwrap_or_else(|| KEYGEN.into()), place });
                }
                // Git's settings may be meant for GPG. Ours can only be a mistake.
                None if name == OWN_SETTING => {
                    let why = format!("{name} gives `{value}`, which is not an SSH key or a file");
                    return Err(Error::failed(why).hint(format!(
                        "Correct it, or unset it: git config --show-origin {name}"
                    )));
                }
                None => format!("{name} gives `{value}`, which is not an SSH key or a file"),
            },
            None => "You have no key to sign with".into(),
        };
        Self::at(Self::own_path()?).ok_or_else(|| {
            Error::usage(why).hint("mergeseal enroll").hint(format!(
                "Or name a key that you have: git config --global {OWN_SETTING} ~/.ssh/id_ed25519.pub"
            ))
        })
    }

    /// Returns where `enroll` keeps the key that it makes for someone whose git names none.
    pub fn own_path() -> Result<PathBuf> {
        Ok(env::config_dir()?.join("signing-key"))
    }

    pub fn at(path: PathBuf) -> Option<Self> {
        path.is_file().then(|| Self { program: KEYGEN.into(), place: Place::File(path) })
    }

    /// Makes a key with no passphrase, as nobody is there to type one when an agent publishes.
    pub fn make(path: &Path, owner: &str) -> Result<Self> {
        file::make_parent(path)?;
        let keygen = Command::new(KEYGEN).args(["-q", "-t", "ed25519", "-N", "", "-C", owner]);
        keygen.arg("-f").arg(path).run()?;
        Ok(Self { program: KEYGEN.into(), place: Place::File(path.into()) })
    }

    /// Returns its public half. It asks for no passphrase.
    pub fn public(&self) -> Result<Signer> {
        let scratch = tempfile::tempdir()?;
        let private = match &self.place {
            Place::Agent(public) => return Ok(public.clone()),
            Place::File(path) => {
                for path in [path.clone(), path.with_added_extension("pub")] {
                    let text = file::read_text(&path).ok().flatten().unwrap_or_default();
                    if let Ok(public) = Signer::try_from(text) {
                        return Ok(public);
                    }
                }
                path.clone()
            }
            Place::Text(text) => put_private(scratch.path(), text)?,
        };
        let shown = Command::new(KEYGEN).args(["-y", "-P", "", "-f"]).arg(private).run();
        let hint = "Give the whole of an SSH private key, or put its .pub file beside it";
        Signer::try_from(shown.map_err(|error| error.hint(hint))?.text())
    }

    pub fn sign(&self, message: &str) -> Result<String> {
        let scratch = tempfile::tempdir()?;
        let keygen = Command::new(&self.program).args(["-Y", "sign", "-n", NAMESPACE, "-f"]);
        let keygen = match &self.place {
            Place::File(file) => keygen.arg(file),
            Place::Agent(public) => {
                keygen.arg(put(scratch.path(), "key.pub", &public.to_string())?).arg("-U")
            }
            Place::Text(text) => keygen.arg(put_private(scratch.path(), text)?),
        };
        let signed = keygen.arg(put(scratch.path(), "message", message)?).foreground().run();
        signed.map_err(|error| {
            error.hint("If the key is locked, or only an agent holds it, load it with: ssh-add")
        })?;
        Ok(fs_err::read_to_string(scratch.path().join("message.sig"))?)
    }
}

impl Place {
    fn named(repo: &Repo, value: &str) -> Option<Self> {
        let file = repo.root().join(value);
        match Signer::try_from(value.to_owned()) {
            Ok(public) => Some(Self::Agent(public)),
            Err(_) => file.is_file().then_some(Self::File(file)),
        }
    }
}

fn put_private(dir: &Path, key: &str) -> Result<PathBuf> {
    let path = dir.join("key");
    file::create(&path, key, 0o600)?;
    Ok(path)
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
