//! Someone whose published receipts count.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Error, text};

/// What, before a key, withholds trust from it. To drop that with the rest would trust the key.
const LIMITS: [&str; 6] =
    ["#", "@revoked", "cert-authority", "expiry-time", "valid-after", "valid-before"];

/// An SSH public key. Two are the same whatever they are called, and only the key is stored.
#[derive(Debug, Clone, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub struct Signer {
    /// Its type and its base64.
    key: String,
    name: String,
}

impl Signer {
    /// Returns whose it is, as its line says; failing that, the end of the key.
    pub fn name(&self) -> &str {
        if self.name.is_empty() {
            &self.key[self.key.len().saturating_sub(12)..]
        } else {
            &self.name
        }
    }

    pub fn base64(&self) -> &str {
        self.key.rsplit(' ').next().unwrap_or_default()
    }
}

impl PartialEq for Signer {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl From<Signer> for String {
    fn from(signer: Signer) -> Self {
        signer.key
    }
}

impl TryFrom<String> for Signer {
    type Error = Error;

    /// Reads a line of a `.pub` file, or of an `allowed_signers` file.
    fn try_from(line: String) -> Result<Self, Error> {
        let words: Vec<_> = line.trim().trim_start_matches("key::").split_whitespace().collect();
        let is_made_of = |word: &str, marks: &str| {
            word.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
        };
        let mut keys = words.windows(2).enumerate().filter(|(_, pair)| {
            let is_type = ["ssh-", "ecdsa-", "sk-"].iter().any(|start| pair[0].starts_with(start));
            is_type
                && is_made_of(pair[0], "-@.")
                && pair[1].starts_with("AAAA")
                && is_made_of(pair[1], "+/=")
        });
        let fault =
            |why: &str| Error::usage(format!("`{}` {why}", text::clip(&text::line(&line), 30)));
        let (at, key) = keys
            .next()
            .ok_or_else(|| fault("is not an SSH public key, such as \"ssh-ed25519 AAAA...\""))?;
        if keys.next().is_some() {
            return Err(fault("holds several keys: give each quotes of its own"));
        }
        let before = words[..at].join(" ").to_lowercase();
        if let Some(limit) = LIMITS.iter().find(|limit| before.contains(*limit)) {
            return Err(fault(&format!(
                "limits its key, and `{limit}` is not supported: list only keys to trust as they are"
            )));
        }
        // An `allowed_signers` line starts with its principal, and a `.pub` file ends in a comment.
        let name = if at > 0 { words[0].into() } else { words[2..].join(" ") };
        Ok(Self { key: key.join(" "), name })
    }
}

impl fmt::Display for Signer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.key)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_the_same_however_it_was_pasted() {
        for line in [
            "ssh-ed25519 AAAAC3+/=",
            " ssh-ed25519  AAAAC3+/= dev@laptop\r\n",
            "dev@example.com ssh-ed25519 AAAAC3+/=",
        ] {
            assert_eq!(
                Signer::try_from(line.to_owned()).unwrap().to_string(),
                "ssh-ed25519 AAAAC3+/="
            );
        }
    }

    #[test]
    fn a_line_that_means_less_or_more_than_one_key_is_refused() {
        for before in [
            "#",
            "# left",
            "*@acme.com cert-authority",
            "a Valid-Before=\"2020\"",
            "ssh-rsa AAAAB3\n",
        ] {
            assert!(Signer::try_from(format!("{before} ssh-ed25519 AAAAC3")).is_err(), "{before}");
        }
        assert!(Signer::try_from("ssh-ed25519 AAAAC3 laptop #2".to_owned()).is_ok());
    }

    #[test]
    fn a_path_or_a_fingerprint_is_refused() {
        for line in ["~/.ssh/id_ed25519.pub", "SHA256:abc", "ssh-ed25519"] {
            assert!(Signer::try_from(line.to_owned()).is_err(), "{line}");
        }
    }
}
