//! Checks of the two things that the seal rests on: the key, and the program.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;

use sha2::{Digest, Sha256};

use super::{Check, Manifest, Place};
use crate::model::Result;
use crate::store::Key;
use crate::{env, process};

pub struct Binary {
    pub path: PathBuf,
    pub sha256: String,
}

/// Returns the program that the hosts will run.
pub fn binary() -> Result<Binary> {
    let path = process::find("mergeseal").map_or_else(process::own_program, Ok)?;
    let mut file = BufReader::with_capacity(1 << 16, fs_err::File::open(&path)?);
    let mut hash = Sha256::new();
    while let piece @ [_, ..] = file.fill_buf()? {
        hash.update(piece);
        let length = piece.len();
        file.consume(length);
    }
    Ok(Binary { sha256: hex::encode(hash.finalize()), path })
}

/// Loading the key tests its owner and its mode.
pub fn check_key() -> Check {
    match env::secret_file().and_then(|path| Ok((Key::load()?, path))) {
        Ok((Some(_), path)) => Check::ok(
            "key",
            format!(
                "{} has you as its owner, and a mode that lets no one else read it (0600)",
                path.display()
            ),
        ),
        Ok((None, path)) => Check::note(
            "key",
            format!("there is none yet; the first review makes {}", path.display()),
        ),
        Err(error) => Check::of_error("key", error),
    }
}

/// Compares the program with the one that last installed into each of `places`.
pub fn check_binary(places: &[Place]) -> Check {
    let Binary { path, sha256 } = match binary() {
        Ok(binary) => binary,
        Err(error) => return Check::of_error("binary", error),
    };
    let detail = format!("{} has SHA-256 {sha256}", path.display());
    let recorded = |place: &Place| Manifest::load(&place.manifest_path().ok()?).binary_sha256;
    match places.iter().find(|place| recorded(place).is_some_and(|then| then != sha256)) {
        Some(place) => Check::fail(
            "binary",
            format!("{detail}, and has changed since it was installed"),
            format!(
                "If you upgraded it, run: {}. If not, build it afresh first",
                place.command("install")
            ),
        ),
        None => Check::ok("binary", detail),
    }
}
