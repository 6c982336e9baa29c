//! Someone whose published receipts count.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Error, text};

/// An SSH public key: its type and its base64, without the comment.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct Signer(String);

impl TryFrom<String> for Signer {
    type Error = Error;

    /// Reads a line of a `.pub` file, or of an `allowed_signers` file.
    fn try_from(line: String) -> Result<Self, Error> {
        let words: Vec<_> = line.trim().trim_start_matches("key::").split_whitespace().collect();
        let is_made_of = |word: &str, marks: &str| {
            word.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
        };
        let key = words.windows(2).find(|pair| {
            let is_type = ["ssh-", "ecdsa-", "sk-"].iter().any(|start| pair[0].starts_with(start));
            is_type
                && is_made_of(pair[0], "-@.")
                && pair[1].starts_with("AAAA")
                && is_made_of(pair[1], "+/=")
        });
        key.map(|pair| Self(pair.join(" "))).ok_or_else(|| {
            Error::usage(format!(
                "`{}` is not an SSH public key, such as \"ssh-ed25519 AAAA...\"",
                text::clip(&line, 30)
            ))
        })
    }
}

impl fmt::Display for Signer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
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
    fn a_path_or_a_fingerprint_is_refused() {
        for line in ["~/.ssh/id_ed25519.pub", "SHA256:abc", "ssh-ed25519"] {
            assert!(Signer::try_from(line.to_owned()).is_err(), "{line}");
        }
    }
}
