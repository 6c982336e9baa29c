//! The system keychain's one item of ours, which holds Cursor's API key.

#[cfg(any(target_os = "macos", windows))]
mod native;
#[cfg(not(any(target_os = "macos", windows)))]
mod secret_service;

#[cfg(any(target_os = "macos", windows))]
use native::Item;
#[cfg(not(any(target_os = "macos", windows)))]
use secret_service::Item;

use crate::env;

/// Keeps us away from the keychain, whose dialogs nobody answers in a test or an unattended job.
const OFF_VARIABLE: &str = "MERGESEAL_NO_KEYCHAIN";

// Keys that users have stored are found by these two names.
const SERVICE: &str = "mergeseal";
const USER: &str = "cursor-api-key";

/// The error is the cause, in the words of the system.
pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

pub fn get() -> Result<Option<String>> {
    item()?.get()
}

pub fn set(secret: &str) -> Result<()> {
    item()?.set(secret)
}

fn item() -> Result<Item> {
    if env::var(OFF_VARIABLE).is_some() {
        return Err(format!("{OFF_VARIABLE} is set").into());
    }
    // Under a moved HOME, macOS would raise a dialog that offers to reset the user's keychain.
    if cfg!(target_os = "macos") && !env::home()?.join("Library/Keychains").is_dir() {
        return Err("this home directory has none".into());
    }
    Item::open()
}
