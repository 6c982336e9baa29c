//! Checks SSH signatures, which OpenSSH describes in its `PROTOCOL.sshsig`.
//!
//! Those by Ed25519 keys are checked here, because totals and audits read thousands. `ssh-keygen -Y`
//! checks the rest, as it does for git.

use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use ring::signature::{ED25519, UnparsedPublicKey};
use sha2::{Digest, Sha256, Sha512};

use crate::model::{Error, Result, Signer};
use crate::process::Command;

/// Keeps a signature that was made for a commit, or anything else, from counting as ours.
pub const NAMESPACE: &str = "mergeseal";
const MAGIC: &[u8] = b"SSHSIG";

/// Returns the fingerprint of the key that made `signature`, whoever's it is.
pub fn fingerprint(signature: &str) -> Result<String> {
    let [key, ..] =
        fields_of(signature).ok_or_else(|| Error::failed("The key gave no SSH signature"))?;
    Ok(format!("SHA256:{}", STANDARD_NO_PAD.encode(Sha256::digest(key))))
}

/// Returns which of `signers` signed `message`, if one did.
pub fn signer_of<'a>(
    signers: &'a [Signer],
    message: &str,
    signature: &str,
) -> Result<Option<&'a Signer>> {
    let Some([key, namespace, _, hash, proof]) = fields_of(signature) else { return Ok(None) };
    let named = STANDARD.encode(&key);
    let signer = signers.iter().find(|signer| signer.base64() == named);
    let Some(signer) = signer.filter(|_| namespace == NAMESPACE.as_bytes()) else {
        return Ok(None);
    };
    let holds = match (strings(&key), strings(&proof)) {
        (Some([b"ssh-ed25519", key]), Some([b"ssh-ed25519", proof])) if hash == b"sha512" => {
            let mut payload = MAGIC.to_vec();
            for string in [&namespace[..], b"", &hash, &Sha512::digest(message)] {
                payload.extend(u32::try_from(string.len()).unwrap_or_default().to_be_bytes());
                payload.extend(string);
            }
            UnparsedPublicKey::new(&ED25519, key).verify(&payload, proof).is_ok()
        }
        _ => holds_for_keygen(signer, message, signature)?,
    };
    Ok(holds.then_some(signer))
}

/// Returns the key, the namespace, a reserved field, the name of the hash, and the signature proper.
fn fields_of(signature: &str) -> Option<[Vec<u8>; 5]> {
    let armoured = signature.trim().strip_prefix("-----BEGIN SSH SIGNATURE-----")?;
    let armoured = armoured.strip_suffix("-----END SSH SIGNATURE-----")?;
    let bytes = STANDARD.decode(armoured.split_whitespace().collect::<String>()).ok()?;
    let version = 1_u32.to_be_bytes();
    Some(strings(bytes.strip_prefix(MAGIC)?.strip_prefix(&version)?)?.map(<[u8]>::to_vec))
}

/// Splits `bytes` into exactly `N` strings, each of which follows its length.
fn strings<const N: usize>(mut bytes: &[u8]) -> Option<[&[u8]; N]> {
    let mut strings = [&[][..]; N];
    for string in &mut strings {
        let (length, rest) = bytes.split_first_chunk()?;
        (*string, bytes) = rest.split_at_checked(u32::from_be_bytes(*length) as usize)?;
    }
    bytes.is_empty().then_some(strings)
}

fn holds_for_keygen(signer: &Signer, message: &str, signature: &str) -> Result<bool> {
    let scratch = tempfile::tempdir()?;
    let verify = Command::new("ssh-keygen").args(["-Y", "verify", "-n", NAMESPACE, "-I", "signer"]);
    let verify =
        verify.arg("-f").arg(put(scratch.path(), "allowed", &format!("signer {signer}\n"))?);
    let verify = verify.arg("-s").arg(put(scratch.path(), "signature", signature)?);
    Ok(verify.input(message).output()?.succeeded())
}

pub fn put(dir: &Path, name: &str, content: &str) -> Result<PathBuf> {
    fs_err::write(dir.join(name), content)?;
    Ok(dir.join(name))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    /// Returns a new key of this type, and its signature of "text".
    fn signed(kind: &str, options: &[&str]) -> ([Signer; 1], String) {
        let dir = tempfile::tempdir().unwrap();
        let keygen = || Command::new("ssh-keygen").dir(&dir).args(["-q", "-f", "key"]);
        keygen().args(["-t", kind, "-N", ""]).run().unwrap();
        let signature = keygen().args(["-Y", "sign"]).args(options).input("text").run().unwrap();
        let key = fs_err::read_to_string(dir.path().join("key.pub")).unwrap();
        ([key.try_into().unwrap()], signature.text())
    }

    #[test]
    fn a_signature_holds_for_its_text_its_key_and_our_namespace_alone() {
        let (others, for_git) = signed("ed25519", &["-n", "git"]);
        assert_eq!(signer_of(&others, "text", &for_git), Ok(None));
        for kind in ["ed25519", "ecdsa"] {
            let (signers, signature) = signed(kind, &["-n", NAMESPACE]);
            assert_eq!(signer_of(&signers, "text", &signature), Ok(signers.first()));
            assert_eq!(signer_of(&signers, "texts", &signature), Ok(None));
            assert_eq!(signer_of(&others, "text", &signature), Ok(None));
        }
    }

    #[test]
    fn no_signature_with_a_byte_changed_or_cut_off_holds() {
        let (signers, signature) = signed("ed25519", &["-n", NAMESPACE]);
        let lines: Vec<_> = signature.lines().collect();
        let [first, body @ .., last] = &lines[..] else { panic!("{signature}") };
        let whole = STANDARD.decode(body.concat()).unwrap();
        for at in 0..whole.len() {
            let mut changed = whole.clone();
            changed[at] ^= 1;
            for bytes in [&changed, &whole[..at]] {
                let damaged = format!("{first}\n{}\n{last}\n", STANDARD.encode(bytes));
                assert_eq!(signer_of(&signers, "text", &damaged), Ok(None), "{at}");
            }
        }
    }
}
