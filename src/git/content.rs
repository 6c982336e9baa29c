//! What a blob holds, in a form that a reviewer can read.
//!
//! Decoding loses nothing: two blobs that differ never give the same text in the same encoding.
//! A decoder that put one replacement character for every odd byte would hide a changed line.

use std::borrow::Cow;
use std::fmt::Write;

const LFS_START: &str = "version https://git-lfs.github.com/spec/";
/// Git LFS takes no larger blob for a pointer.
const MOST_LFS_POINTER_BYTES: usize = 1024;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf16Le,
    Utf16Be,
    /// Text in some other encoding, or text with a few NULs in it.
    Other,
    Binary,
}

impl Encoding {
    pub fn of(bytes: &[u8]) -> Self {
        if memchr::memchr(0, bytes).is_none() {
            return if str::from_utf8(bytes).is_ok() { Self::Utf8 } else { Self::Other };
        }
        // git calls a file binary for a single NUL, which a script can carry in a comment. This
        // comes before UTF-16 because a shell also runs a script that starts with its mark.
        if is_mostly_text(bytes) {
            return Self::Other;
        }
        match bytes {
            [0xff, 0xfe, rest @ ..] if utf16(rest, u16::from_le_bytes).is_some() => Self::Utf16Le,
            [0xfe, 0xff, rest @ ..] if utf16(rest, u16::from_be_bytes).is_some() => Self::Utf16Be,
            _ => Self::Binary,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Utf8 => "UTF-8",
            Self::Utf16Le => "UTF-16LE",
            Self::Utf16Be => "UTF-16BE",
            Self::Other => "not UTF-8",
            Self::Binary => "binary",
        }
    }

    /// Returns `bytes`, which are in this encoding, as the bytes to compare; `None` if binary.
    pub fn comparable(self, bytes: &[u8]) -> Option<Cow<'_, [u8]>> {
        let decoded = match self {
            Self::Utf8 | Self::Other => return Some(bytes.into()),
            Self::Utf16Le => utf16(&bytes[2..], u16::from_le_bytes),
            Self::Utf16Be => utf16(&bytes[2..], u16::from_be_bytes),
            Self::Binary => None,
        };
        decoded.map(|text| text.into_bytes().into())
    }
}

fn is_mostly_text(bytes: &[u8]) -> bool {
    let is_odd = |c: &char| *c == '\u{fffd}' || (c.is_control() && !c.is_whitespace());
    String::from_utf8_lossy(bytes).chars().filter(is_odd).count() <= bytes.len().div_ceil(10)
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Option<String> {
    let (pairs, []) = bytes.as_chunks() else { return None };
    char::decode_utf16(pairs.iter().copied().map(unit)).collect::<Result<_, _>>().ok()
}

/// Writes each NUL, and each byte that is not UTF-8, as `\xNN`.
///
/// A `\x` that is really in the text becomes `\x5cx`, so that it cannot be taken for such a byte.
pub fn escaped(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(&chunk.valid().replace("\\x", "\\x5cx").replace('\0', "\\x00"));
        for byte in chunk.invalid() {
            write!(text, "\\x{byte:02x}").expect("a string takes any text");
        }
    }
    text
}

/// Returns the size of the file that a Git LFS pointer stands for; `None` for any other blob.
pub fn lfs_size(bytes: &[u8]) -> Option<u64> {
    if bytes.len() > MOST_LFS_POINTER_BYTES {
        return None;
    }
    let pointer = str::from_utf8(bytes).ok()?.strip_prefix(LFS_START)?;
    pointer.lines().find_map(|line| line.strip_prefix("size "))?.parse().ok()
}
