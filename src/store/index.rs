//! A sealed file that maps tags to texts, of which a lookup reads only the parts that it needs.
//!
//! The file is a table of offsets and then the sections: a header, the buckets, and the pages.
//! A bucket lists pairs of a tag's hash and an entry's number, and a page holds the texts of
//! entries. Each section has a seal of its own, over the header, its number and its content. So the
//! absence of a tag is as well proven as its presence, and sections cannot be mixed or left out.
//!
//! Every method gives `None` for a file that is damaged or forged. An index is only ever a shortcut.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Key;

const ENTRIES_PER_PAGE: usize = 8;
const TAGS_PER_BUCKET: usize = 48;

/// The hash of a tag. Two tags that share one only make a lookup find too much.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Hash(u32);

impl Hash {
    /// FNV-1a, which unlike the standard library's hashers is the same in every build.
    pub fn of(tag: &str) -> Self {
        let step = |hash: u32, byte: u8| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
        Self(tag.bytes().fold(0x811c_9dc5, step))
    }

    fn bucket(self, buckets: usize) -> usize {
        self.0 as usize % buckets
    }
}

pub struct Entry<T> {
    pub value: T,
    pub tags: Vec<Hash>,
}

#[derive(Serialize, Deserialize)]
struct Header {
    /// Says what the entries are of, in the caller's terms.
    stamp: String,
    buckets: usize,
    pages: usize,
    /// Keeps the sections of two files with one stamp apart.
    nonce: String,
}

pub struct Index<'a> {
    file: File,
    key: &'a Key,
    header: Header,
}

impl<'a> Index<'a> {
    pub fn open(path: &Path, key: &'a Key) -> Option<Self> {
        let file = File::open(path).ok()?;
        let header = serde_json::from_slice(&read_section(&file, key, "", 0)?).ok()?;
        Some(Self { file, key, header })
    }

    pub fn stamp(&self) -> &str {
        &self.header.stamp
    }

    /// Returns the entries that have any of `tags`, each with how many of them it has.
    pub fn find<T: DeserializeOwned>(&self, tags: &BTreeSet<Hash>) -> Option<Vec<(T, usize)>> {
        let buckets: BTreeSet<_> = tags.iter().map(|tag| tag.bucket(self.header.buckets)).collect();
        let mut hits: BTreeMap<usize, BTreeMap<usize, usize>> = BTreeMap::new();
        for bucket in buckets {
            for (_, entry) in self.bucket(bucket)?.iter().filter(|(tag, _)| tags.contains(tag)) {
                let page = hits.entry(entry / ENTRIES_PER_PAGE).or_default();
                *page.entry(entry % ENTRIES_PER_PAGE).or_default() += 1;
            }
        }
        let mut found = Vec::new();
        for (page, counts) in hits {
            for (place, value) in self.page(page)?.into_iter().enumerate() {
                found.extend(counts.get(&place).map(|count| (value, *count)));
            }
        }
        Some(found)
    }

    pub fn values<T: DeserializeOwned>(&self) -> Option<Vec<T>> {
        let mut values = Vec::new();
        for page in 0..self.header.pages {
            values.extend(self.page(page)?);
        }
        Some(values)
    }

    pub fn entries<T: DeserializeOwned>(&self) -> Option<Vec<Entry<T>>> {
        let values = self.values()?.into_iter();
        let mut entries: Vec<_> = values.map(|value| Entry { value, tags: Vec::new() }).collect();
        for bucket in 0..self.header.buckets {
            for (tag, entry) in self.bucket(bucket)? {
                entries.get_mut(entry)?.tags.push(tag);
            }
        }
        Some(entries)
    }

    fn bucket(&self, number: usize) -> Option<Vec<(Hash, usize)>> {
        let bytes = read_section(&self.file, self.key, &self.header.nonce, 1 + number)?;
        let pairs = bytes.as_chunks::<4>().0.as_chunks::<2>().0.iter();
        let read = u32::from_le_bytes;
        Some(pairs.map(|[tag, entry]| (Hash(read(*tag)), read(*entry) as usize)).collect())
    }

    fn page<T: DeserializeOwned>(&self, number: usize) -> Option<Vec<T>> {
        let section = 1 + self.header.buckets + number;
        serde_json::from_slice(&read_section(&self.file, self.key, &self.header.nonce, section)?)
            .ok()
    }
}

/// Returns the content of an index of `entries`; `None` if they are too many for its offsets.
pub fn encode<T: Serialize>(key: &Key, stamp: String, entries: &[Entry<T>]) -> Option<Vec<u8>> {
    let pages = entries.len() / ENTRIES_PER_PAGE + 1;
    let buckets = entries.iter().map(|it| it.tags.len()).sum::<usize>() / TAGS_PER_BUCKET + 1;
    let header = Header { stamp, buckets, pages, nonce: uuid::Uuid::new_v4().to_string() };
    let mut sections = vec![Vec::new(); 1 + buckets];
    sections[0] = serde_json::to_vec(&header).ok()?;
    for (number, entry) in entries.iter().enumerate() {
        for tag in &entry.tags {
            let bucket = &mut sections[1 + tag.bucket(buckets)];
            bucket.extend_from_slice(&tag.0.to_le_bytes());
            bucket.extend_from_slice(&u32::try_from(number).ok()?.to_le_bytes());
        }
    }
    for page in 0..pages {
        let own = entries.iter().skip(page * ENTRIES_PER_PAGE).take(ENTRIES_PER_PAGE);
        sections.push(serde_json::to_vec(&own.map(|it| &it.value).collect::<Vec<_>>()).ok()?);
    }

    let table_length = 4 * (sections.len() + 1);
    let mut table = u32::try_from(table_length).ok()?.to_le_bytes().to_vec();
    let mut body = Vec::new();
    for (number, section) in sections.into_iter().enumerate() {
        let nonce = if number == 0 { "" } else { &header.nonce };
        body.extend(key.seal_bytes(&context(nonce, number), section));
        table.extend(u32::try_from(table_length + body.len()).ok()?.to_le_bytes());
    }
    table.extend(body);
    Some(table)
}

/// The offsets need no seal: a wrong one leads to bytes whose own seal does not hold.
fn read_section(mut file: &File, key: &Key, nonce: &str, number: usize) -> Option<Vec<u8>> {
    let mut offsets = [[0; 4]; 2];
    file.seek(SeekFrom::Start(4 * number as u64)).ok()?;
    file.read_exact(offsets.as_flattened_mut()).ok()?;
    let [start, end] = offsets.map(u32::from_le_bytes);
    let length = end.checked_sub(start)?;
    let mut bytes = Vec::with_capacity(length.min(1 << 16) as usize);
    file.seek(SeekFrom::Start(start.into())).ok()?;
    file.take(length.into()).read_to_end(&mut bytes).ok()?;
    key.open_bytes(&context(nonce, number), bytes)
}

fn context(nonce: &str, section: usize) -> String {
    format!("index {nonce} {section}\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Entry `n` has the tags `n` and `n + 1`.
    fn encoded(count: usize) -> Vec<u8> {
        let entry = |number: usize| Entry {
            value: number,
            tags: [number, number + 1].map(|tag| Hash::of(&tag.to_string())).into(),
        };
        encode(&Key::example(), "stamp".into(), &(0..count).map(entry).collect::<Vec<_>>()).unwrap()
    }

    fn find(bytes: &[u8], tags: &[&str]) -> Option<Vec<(usize, usize)>> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        let tags = tags.iter().map(|tag| Hash::of(tag)).collect();
        Index::open(file.path(), &Key::example())?.find(&tags)
    }

    #[test]
    fn a_lookup_finds_each_entry_with_its_count_of_tags() {
        for count in [10, 16, 100] {
            assert_eq!(find(&encoded(count), &["8", "9"]).unwrap(), [(7, 1), (8, 2), (9, 1)]);
        }
        assert_eq!(find(&encoded(0), &["8"]).unwrap(), []);
    }

    #[test]
    fn a_damaged_index_gives_the_right_answer_or_none() {
        let (whole, other) = (encoded(9), encoded(8));
        for at in 0..whole.len() {
            let mut flipped = whole.clone();
            flipped[at] ^= 1;
            let spliced = [&whole[..at], other.get(at..).unwrap_or_default()].concat();
            for damaged in [&flipped, &whole[..at]] {
                assert!(find(damaged, &["8"]).is_none_or(|it| it == [(7, 1), (8, 1)]), "{at}");
            }
            let is_the_other = spliced == other;
            assert!(is_the_other || find(&spliced, &["8"]).is_none_or(|it| it.len() == 2), "{at}");
        }
    }
}
