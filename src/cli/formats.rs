//! Lists every stored format. Its schema must be that of its type, and its samples must still open.
//!
//! To bring `schemas/` up to date: `MERGESEAL_UPDATE=1 cargo test`.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::cursor::runtime;
use crate::store::config::by_hand;
use crate::workflow::{formats as flow, hints, queue};
use crate::{env, file, install, model, policy, project, review, store, team};

struct Format {
    name: &'static str,
    schema: Value,
    /// Where a release's samples are, and how one is opened. `None` if none is ever read back.
    samples: Option<(&'static str, Open)>,
}

type Open = fn(&Path);

/// A file that only people write, or only people read.
fn described<T: JsonSchema>(name: &'static str) -> Format {
    let mut schema = schemars::schema_for!(T).to_value();
    schema["title"] = name.into();
    Format { name, schema, samples: None }
}

/// A file that mergeseal writes and reads back.
fn kept<T: JsonSchema + Serialize + DeserializeOwned>(
    name: &'static str,
    glob: &'static str,
) -> Format {
    let open = |path: &Path| {
        let text = file::read_text(path).unwrap().unwrap();
        for record in serde_json::Deserializer::from_str(&text).into_iter::<Value>() {
            let mut record = record.unwrap();
            record.as_object_mut().unwrap().remove("seal");
            let read = serde_json::to_value(T::deserialize(&record).unwrap()).unwrap();
            assert!(holds(&read, &record), "{} was read as {read}", path.display());
        }
    };
    Format { samples: Some((glob, open)), ..described::<T>(name) }
}

fn sealed<T: JsonSchema + Serialize + DeserializeOwned>(
    name: &'static str,
    glob: &'static str,
) -> Format {
    let mut format = kept::<T>(name, glob);
    let description =
        "HMAC-SHA256 over the other fields, as JSON with sorted keys and no white space.";
    format.schema["properties"]["seal"] =
        json!({"description": description, "type": "string", "pattern": "^[0-9a-f]{64}$"});
    format
}

/// A file that an agent may write too. mergeseal adds `schema_version` and `stamps`, and reads none.
fn by_hand<T: JsonSchema + DeserializeOwned>(
    name: &'static str,
    glob: &'static str,
    stamps: &[&str],
) -> Format {
    let open = |path: &Path| assert!(by_hand::read::<T>(path).unwrap().is_some());
    let mut format = Format { samples: Some((glob, open)), ..described::<T>(name) };
    format.schema["properties"]["schema_version"] = json!({"type": "integer", "minimum": 1});
    for stamp in stamps {
        format.schema["properties"][stamp] = json!({"type": "string"});
    }
    format
}

/// Returns whether nothing of `old` is missing from `new`, which may have gained fields.
fn holds(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Object(_), Value::Object(old)) => {
            old.iter().all(|(key, old)| holds(&new[key], old))
        }
        (Value::Array(new), Value::Array(old)) => {
            new.len() == old.len() && new.iter().zip(old).all(|(new, old)| holds(new, old))
        }
        _ => new == old,
    }
}

#[rustfmt::skip]
fn formats() -> Vec<Format> {
    vec![
        described::<policy::Policy>("policy"),
        described::<policy::UserConfig>("user-config"),
        described::<hints::Frontmatter>("spec-frontmatter"),
        described::<flow::Synthesis>("verdict"),
        described::<flow::SessionSummary>("session-summary"),

        sealed::<model::Record>("record", "private/records/*"),
        sealed::<model::Receipt>("receipt", "{review/receipts,ledger/blocks}/*/impl-*"),
        sealed::<model::Overrule>("overrule", "review/receipts/*/overrule-*"),
        sealed::<store::version1::ReviewedChange>("ledger-entry", "ledger/reviewed/*"),
        sealed::<store::version1::VerifiedRecord>("vouched-record", "ledger/published/*/*"),
        sealed::<store::markers::Marker>("marker", "review/session/*/*/*"),
        sealed::<store::roles::RoleRecord>("role", "review/roles/*"),
        sealed::<store::demands::WorkflowRun>("demands", "ledger/demands/*"),
        sealed::<store::test_runs::TestRun>("test-run", "review/reports/{baseline,regression}-*"),
        sealed::<store::PauseRecord>("pause", "private/pauses/*"),
        sealed::<crate::app::migrate::Migration>("migrate-manifest", "review/migrate-manifest.json"),

        kept::<team::Signed>("published-record", "published/*/*"),
        kept::<project::Scope>("scope", "config/scope.json"),
        kept::<install::Manifest>("install-manifest", "config/{install,allowed}.json"),
        kept::<store::log::Entry>("log-entry", "review/log.jsonl"),
        kept::<store::armed::Armed>("armed-branch", "ledger/armed/*"),
        kept::<review::Job>("review-job", "ledger/jobs/*/job.json"),
        kept::<review::Report>("review-report", "ledger/jobs/*/report.json"),
        kept::<crate::notify::Notice>("notice", "private/notices/*.json"),
        kept::<store::clones::KnownClone>("known-clone", "state/clones/*"),
        kept::<crate::briefing::Cached>("overview-cache", "cache/overview/*"),
        kept::<store::spending::Spending>("spending", "state/spending.json"),
        kept::<review::trial::KeptAnswer>("backtest-answer", "cache/backtest/*"),
        kept::<hints::Survey>("survey", "ledger/survey.json"),
        kept::<runtime::RunRecord>("run", "state/runs/*/run.json"),
        kept::<runtime::JournalEntry>("run-event", "state/runs/*/events.jsonl"),
        kept::<runtime::inbox::InboxItem>("inbox-item", "state/inbox/*"),
        kept::<crate::hook::KeptShell>("kept-shell", "state/shells/*"),
        kept::<runtime::compatibility::Row>("compatibility", "state/compatibility/*"),

        by_hand::<store::config::Config>("config", "review/config.json", &["branch", "head_sha", "confirmed_at"]),
        by_hand::<flow::Progress>("progress", "review/progress.json", &["workflow", "branch", "head_sha", "updated_at"]),
        by_hand::<queue::FixQueue>("fix-queue", "review/fix-queue.json", &["updated_at"]),
        by_hand::<queue::CriticQueue>("critic-queue", "review/critic-queue.json", &["updated_at"]),
        by_hand::<queue::SecurityQueue>("security-queue", "review/security-queue.json", &[]),
        by_hand::<flow::SecurityReport>("security-findings", "review/reports/security-findings.json", &[]),
        by_hand::<flow::DebateReport>("debate-report", "review/reports/debate-round-*", &[]),
        by_hand::<flow::Quarantine>("quarantine-tests", "review/quarantine-tests.json", &[]),
        by_hand::<hints::RoutingRules>("routing-rules", "review/routing-rules.json", &[]),
    ]
}

fn in_crate(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn files_under(dir: &Path) -> Vec<PathBuf> {
    let paths = fs_err::read_dir(dir).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

#[test]
fn the_schemas_are_those_of_the_types() {
    let mut strays = file::json_files(&in_crate("schemas"));
    for Format { name, schema, .. } in formats() {
        let path = in_crate(&format!("schemas/{name}.schema.json"));
        if env::var("MERGESEAL_UPDATE").is_some() {
            file::write_json(&path, &schema).unwrap();
        }
        let is_current = file::read_json(&path).unwrap() == Some(schema);
        assert!(is_current, "{name} has drifted. Run: MERGESEAL_UPDATE=1 cargo test");
        strays.retain(|stray| *stray != path);
    }
    assert!(strays.is_empty(), "no type has these schemas: {strays:?}");
}

#[test]
fn every_format_has_samples_and_they_open_whole() {
    let root = in_crate("tests/fixtures/stored");
    let files = files_under(&root);
    for (glob, open) in formats().into_iter().filter_map(|format| format.samples) {
        let fits = |path: &&PathBuf| {
            let below = path.strip_prefix(&root).unwrap().as_os_str();
            fast_glob::glob_match(format!("*/{glob}"), below.as_encoded_bytes())
        };
        assert!(
            files.iter().filter(fits).map(|path| open(path)).count() > 0,
            "no sample at {glob}"
        );
    }
}
