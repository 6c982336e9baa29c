//! The key, and the seal that shows a file to be mergeseal's own work.

use std::io::ErrorKind;
use std::path::Path;

use hmac::{Hmac, KeyInit, Mac};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use sha2::Sha256;

use crate::file;
use crate::model::{Error, Result, SCHEMA_VERSION, text};
use crate::{env, platform};

const KEY_BYTES: usize = 32;
const SEAL_BYTES: usize = 32;

/// The user's sealing key. It has no `Debug` or `Display`, so that it cannot reach a log.
pub struct Key(Vec<u8>);

/// What was found at the path of a sealed file.
#[derive(Debug)]
pub enum Sealed<T> {
    Absent,
    /// Edited, cut short, written by hand or sealed with another key.
    Broken,
    /// The seal holds, but this is some other record.
    Other,
    /// The seal holds, and it says that it is from a later release.
    TooNew,
    Valid(T),
}

impl<T> Sealed<T> {
    pub fn valid(self) -> Option<T> {
        match self {
            Self::Valid(value) => Some(value),
            Self::Absent | Self::Broken | Self::Other | Self::TooNew => None,
        }
    }
}

impl Key {
    /// Returns the key, or `None` if none has been needed yet.
    pub fn load() -> Result<Option<Self>> {
        let path = env::secret_file()?;
        let file = match fs_err::symlink_metadata(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            file => file?,
        };
        let shown = text::shell_word(&path.to_string_lossy());
        let refuse = |fault: &str, cure: String| {
            Err(Error::usage(format!("The key file {shown} {fault}")).hint(cure))
        };
        let start_over = format!("rm {shown} (a new key is made, and reviews must be run again)");
        if !file.is_file() {
            let cure = "Put the key itself there, or name its real path in MERGESEAL_SECRET_FILE";
            return refuse("is a symlink, or not a regular file", cure.into());
        }
        if !platform::is_ours(&file) {
            return refuse("belongs to another user", start_over);
        }
        if !platform::is_private(&file) {
            return refuse("can be read by other users", format!("chmod 600 {shown}"));
        }
        match fs_err::read(&path)? {
            key if key.len() < KEY_BYTES => refuse("is cut short", start_over),
            key => Ok(Some(Self(key))),
        }
    }

    pub fn load_or_create() -> Result<Self> {
        if let Some(key) = Self::load()? {
            return Ok(key);
        }
        let mut fresh = [0; KEY_BYTES];
        getrandom::fill(&mut fresh).map_err(|error| Error::failed(error.to_string()))?;
        // Of several first callers one wins, and all read its key.
        file::create(&env::secret_file()?, fresh, 0o600)?;
        Self::load()?.ok_or_else(|| Error::failed("The key file vanished as it was made"))
    }

    /// Returns `record`, which must be a struct, with a `seal` over all its fields.
    pub fn seal(&self, record: &impl Serialize) -> Result<Value> {
        let mut sealed = serde_json::to_value(record)?;
        sealed["seal"] = hex::encode(self.mac(sealed.clone()).finalize().into_bytes()).into();
        Ok(sealed)
    }

    pub fn write(&self, path: &Path, record: &impl Serialize) -> Result<()> {
        file::write_json(path, &self.seal(record)?)
    }

    pub fn read<T: DeserializeOwned>(&self, path: &Path) -> Sealed<T> {
        match file::read(path) {
            Ok(None) => Sealed::Absent,
            Ok(Some(bytes)) => self.open(&bytes),
            Err(_) => Sealed::Broken,
        }
    }

    /// Returns `bytes` and a seal over them and `context`, which must not start as JSON does.
    pub(super) fn seal_bytes(&self, context: &str, mut bytes: Vec<u8>) -> Vec<u8> {
        let seal = self.hmac().chain_update(context).chain_update(&bytes).finalize();
        bytes.extend_from_slice(&seal.into_bytes());
        bytes
    }

    /// Undoes [`Self::seal_bytes`], if the seal holds.
    pub(super) fn open_bytes(&self, context: &str, mut bytes: Vec<u8>) -> Option<Vec<u8>> {
        let seal = bytes.split_off(bytes.len().checked_sub(SEAL_BYTES)?);
        self.hmac().chain_update(context).chain_update(&bytes).verify_slice(&seal).ok()?;
        Some(bytes)
    }

    fn open<T: DeserializeOwned>(&self, bytes: &[u8]) -> Sealed<T> {
        let Some(record) = self.verified(bytes) else { return Sealed::Broken };
        if record["schema_version"].as_u64().is_some_and(|version| version > SCHEMA_VERSION.into())
        {
            return Sealed::TooNew;
        }
        serde_json::from_value(record).map_or(Sealed::Other, Sealed::Valid)
    }

    fn verified(&self, bytes: &[u8]) -> Option<Value> {
        let mut record: Value = serde_json::from_slice(bytes).ok()?;
        let seal = record.as_object_mut()?.remove("seal")?;
        let seal = seal.as_str().filter(|seal| !seal.contains(char::is_uppercase))?;
        // `verify_slice` compares in constant time.
        self.mac(record.clone()).verify_slice(&hex::decode(seal).ok()?).ok()?;
        Some(record)
    }

    /// Covers the canonical form: keys sorted at every depth, and no white space.
    fn mac(&self, mut record: Value) -> Hmac<Sha256> {
        record.sort_all_objects();
        self.hmac().chain_update(record.to_string())
    }

    fn hmac(&self) -> Hmac<Sha256> {
        Hmac::new_from_slice(&self.0).expect("HMAC takes a key of any length")
    }

    #[cfg(test)]
    pub(super) fn example() -> Self {
        Self(b"example-key".to_vec())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn key() -> Key {
        Key::example()
    }

    #[test]
    fn the_seal_is_hmac_sha256_of_canonical_json() {
        // printf '{"a":[{"x":1,"y":"é"}],"b":null}' | openssl dgst -sha256 -hmac example-key
        let sealed = key().seal(&json!({"b": null, "a": [{"y": "é", "x": 1}]})).unwrap();
        assert_eq!(
            sealed["seal"],
            "9ffbef21622b85adc58811172073e8a5ac87ca0ceffa709cd94f5d8717e3bf18"
        );
    }

    #[test]
    fn no_flipped_bit_goes_unnoticed() {
        let sealed = key().seal(&json!({"verdict": "NEEDS_WORK", "line": 5})).unwrap().to_string();
        assert!(matches!(key().open::<Value>(sealed.as_bytes()), Sealed::Valid(_)));
        for bit in 0..sealed.len() * 8 {
            let mut bytes = sealed.clone().into_bytes();
            bytes[bit / 8] ^= 1 << (bit % 8);
            assert!(matches!(key().open::<Value>(&bytes), Sealed::Broken), "bit {bit}");
        }
    }

    #[test]
    fn a_record_from_a_later_release_is_not_misread() {
        let sealed =
            key().seal(&json!({"schema_version": SCHEMA_VERSION + 1})).unwrap().to_string();
        assert!(matches!(key().open::<Value>(sealed.as_bytes()), Sealed::TooNew));
    }
}
