//! The login keychain of macOS, and the Credential Manager of Windows.

#[cfg(target_os = "macos")]
use apple_native_keyring_store::keychain::Store;
use keyring_core::api::CredentialStoreApi;
use keyring_core::{Entry, Error};
#[cfg(target_os = "windows")]
use windows_native_keyring_store::Store;

use super::{Result, SERVICE, USER};

pub struct Item(Entry);

impl Item {
    pub fn open() -> Result<Self> {
        Ok(Self(Store::new()?.build(SERVICE, USER, None)?))
    }

    pub fn get(&self) -> Result<Option<String>> {
        match self.0.get_password() {
            Ok(secret) => Ok(Some(secret)),
            Err(Error::NoEntry) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    pub fn set(&self, secret: &str) -> Result<()> {
        Ok(self.0.set_password(secret)?)
    }
}
