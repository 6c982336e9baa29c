//! Signs and checks with `ssh-keygen -Y`, as git does for commits.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use crate::env;
use crate::git::Repo;
use crate::model::{Error, Result, Signer};
use crate::process::Command;

/// Keeps a signature that was made for a commit, or anything else, from counting as ours.
const NAMESPACE: &str = "mergeseal";

/// Signs `message` with git's `user.signingkey`.
pub fn sign(repo: &Repo, message: &str) -> Result<String> {
    let set_up = "git config user.signingkey ~/.ssh/id_ed25519.pub";
    let setting = repo
        .config("user.signingkey")
        .ok_or_else(|| Error::usage("git has no user.signingkey to sign with").hint(set_up))?;
    let scratch = tempfile::tempdir()?;
    let mut keygen = Command::new(repo.config("gpg.ssh.program").unwrap_or("ssh-keygen"))
        .args(["-Y", "sign", "-n", NAMESPACE, "-f"]);
    keygen = match (Signer::try_from(setting.to_owned()), key_file(repo, setting)?) {
        // The setting is the public key itself, whose private half an agent holds.
        (Ok(public), _) => {
            keygen.arg(put(scratch.path(), "key.pub", &public.to_string())?).arg("-U")
        }
        (Err(_), file) if file.is_file() => keygen.arg(file),
        (Err(_), _) => {
            return Err(Error::usage(format!(
                "user.signingkey is `{setting}`, which is not an SSH key"
            ))
            .hint(set_up));
        }
    };
    keygen.arg(put(scratch.path(), "message", message)?).foreground().run()?;
    Ok(fs_err::read_to_string(scratch.path().join("message.sig"))?)
}

fn key_file(repo: &Repo, setting: &str) -> Result<PathBuf> {
    setting
        .strip_prefix("~/")
        .map_or_else(|| Ok(repo.root().join(setting)), |below| Ok(env::home()?.join(below)))
}

/// Returns the fingerprint of the key that made `signature`, whoever's it is.
pub fn fingerprint(message: &str, signature: &str) -> Result<String> {
    let scratch = tempfile::tempdir()?;
    let check = keygen("check-novalidate", scratch.path(), signature)?
        .args(["-n", NAMESPACE])
        .input(message);
    Ok(check.run()?.text().rsplit(' ').next().unwrap_or_default().into())
}

/// Returns which of `signers` signed `message`, if one did.
pub fn signer_of<'a>(
    signers: &'a [Signer],
    message: &str,
    signature: &str,
) -> Result<Option<&'a Signer>> {
    let scratch = tempfile::tempdir()?;
    let mut allowed = String::new();
    for (index, signer) in signers.iter().enumerate() {
        let _ = writeln!(allowed, "{index} {signer}");
    }
    let allowed = put(scratch.path(), "allowed", &allowed)?;
    let found = keygen("find-principals", scratch.path(), signature)?
        .arg("-f")
        .arg(&allowed)
        .output()?
        .text();
    let Some(index) = found.lines().next().and_then(|index| index.parse::<usize>().ok()) else {
        return Ok(None);
    };
    let verify = keygen("verify", scratch.path(), signature)?.args([
        "-n",
        NAMESPACE,
        "-I",
        &index.to_string(),
        "-f",
    ]);
    let holds = verify.arg(&allowed).input(message).output()?.succeeded();
    Ok(signers.get(index).filter(|_| holds))
}

fn keygen(operation: &str, scratch: &Path, signature: &str) -> Result<Command> {
    Ok(Command::new("ssh-keygen").args(["-Y", operation, "-s"]).arg(put(
        scratch,
        "signature",
        signature,
    )?))
}

fn put(dir: &Path, name: &str, content: &str) -> Result<PathBuf> {
    fs_err::write(dir.join(name), content)?;
    Ok(dir.join(name))
}
