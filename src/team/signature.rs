//! Checks signatures with `ssh-keygen -Y`, as git does for commits.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use crate::model::{Result, Signer};
use crate::process::Command;

/// Keeps a signature that was made for a commit, or anything else, from counting as ours.
pub const NAMESPACE: &str = "mergeseal";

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

pub fn put(dir: &Path, name: &str, content: &str) -> Result<PathBuf> {
    fs_err::write(dir.join(name), content)?;
    Ok(dir.join(name))
}
