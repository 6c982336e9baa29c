//! Sealed receipts and overrules, filed by commit so that finding one takes no search.

use std::path::PathBuf;

use super::{Key, Sealed, Store};
use crate::file;
use crate::model::{Oid, Overrule, Receipt, ReceiptKind, Result, text};

/// All that is on file about one commit.
#[derive(Debug, Default, Clone)]
pub struct Evidence {
    /// Of every kind and base. Each one's seal holds, and each names the commit.
    pub receipts: Vec<Receipt>,
    pub overrules: Vec<Overrule>,
    /// How many files count for nothing: their seal fails, or they name another commit.
    pub rejected: usize,
}

impl Store {
    pub fn receipts_dir(&self) -> PathBuf {
        self.shared.join("receipts")
    }

    /// Holds a second copy of each blocking receipt, so that `git clean` clears no block.
    pub fn blocks_dir(&self) -> PathBuf {
        self.ledger.join("blocks")
    }

    /// Seals and files `receipt`, replacing that reviewer's earlier one for the same change.
    pub fn save_receipt(&self, key: &Key, receipt: &Receipt) -> Result<PathBuf> {
        let name = PathBuf::from(receipt.commit.as_str()).join(file_name(receipt));
        let (path, copy) = (self.receipts_dir().join(&name), self.blocks_dir().join(&name));
        // In this order, a crash between the two steps leaves the gate shut.
        if receipt.passed() || receipt.kind != ReceiptKind::Implementation {
            key.write(&path, receipt)?;
            file::remove(&copy)?;
        } else {
            key.write(&copy, receipt)?;
            key.write(&path, receipt)?;
        }
        Ok(path)
    }

    pub fn save_overrule(&self, key: &Key, overrule: &Overrule) -> Result<()> {
        let what = text::digest(&format!("{} {}", overrule.delete, overrule.target));
        let dir = self.receipts_dir().join(overrule.commit.as_str());
        key.write(&dir.join(format!("{OVERRULE_PREFIX}{what}.json")), overrule)
    }

    /// Returns what is on file about `commit`. It fails only if there are files and the key is unsafe.
    pub fn evidence(&self, commit: &Oid) -> Result<Evidence> {
        let mut paths = file::json_files(&self.blocks_dir().join(commit.as_str()));
        paths.extend(file::json_files(&self.receipts_dir().join(commit.as_str())));
        let key = if paths.is_empty() { None } else { Key::load()? };
        let Some(key) = key else {
            return Ok(Evidence { rejected: paths.len(), ..Evidence::default() });
        };
        let mut evidence = Evidence::default();
        for path in paths {
            if path
                .file_name()
                .is_some_and(|name| name.to_string_lossy().starts_with(OVERRULE_PREFIX))
            {
                match key.read::<Overrule>(&path) {
                    Sealed::Valid(overrule) if overrule.commit == *commit => {
                        evidence.overrules.push(overrule);
                    }
                    _ => evidence.rejected += 1,
                }
                continue;
            }
            match key.read::<Receipt>(&path) {
                Sealed::Valid(receipt) if receipt.commit == *commit => {
                    if !evidence
                        .receipts
                        .iter()
                        .any(|known| file_name(known) == file_name(&receipt))
                    {
                        evidence.receipts.push(receipt);
                    }
                }
                _ => evidence.rejected += 1,
            }
        }
        Ok(evidence)
    }
}

const OVERRULE_PREFIX: &str = "overrule-";

/// One name for each reviewer of a change, and for each spec that was reviewed with it.
fn file_name(receipt: &Receipt) -> String {
    let named = |start: &str, rest: &str| {
        format!("{start}-{}.json", text::digest(&format!("{} {rest}", receipt.base)))
    };
    match receipt.kind {
        ReceiptKind::Implementation => {
            let model = receipt.model.as_deref().unwrap_or_default();
            named(&format!("impl-{}", text::slug(&receipt.mode)), model)
        }
        ReceiptKind::Plan => named("plan", &receipt.id),
        ReceiptKind::Completion => named("completion", &receipt.id),
    }
}
