//! Generates `schemas/` from the stored types, and fails when the two differ.
//!
//! To bring the files up to date: `MERGESEAL_UPDATE=1 cargo test`.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde_json::{Value, json};

use crate::workflow::{formats as flow, hints, queue, subagents};
use crate::{env, file, install, model, policy, project, review, runtime, store};

/// What a file holds besides its type's own fields.
#[derive(Clone, Copy)]
enum Extra {
    Nothing,
    Seal,
    /// It may be written by hand. mergeseal adds `schema_version` and these texts, and reads none.
    Stamps(&'static [&'static str]),
}

struct Format {
    name: &'static str,
    schema: Value,
}

fn format<T: JsonSchema>(name: &'static str, extra: Extra) -> Format {
    let mut schema = schemars::schema_for!(T).to_value();
    schema["title"] = name.into();
    match extra {
        Extra::Nothing => {}
        Extra::Stamps(stamps) => {
            schema["properties"]["schema_version"] = json!({"type": "integer", "minimum": 1});
            for stamp in stamps {
                schema["properties"][stamp] = json!({"type": "string"});
            }
        }
        Extra::Seal => {
            let description =
                "HMAC-SHA256 over the other fields, as JSON with sorted keys and no white space.";
            schema["properties"]["seal"] =
                json!({"description": description, "type": "string", "pattern": "^[0-9a-f]{64}$"});
        }
    }
    Format { name, schema }
}

fn formats() -> Vec<Format> {
    use Extra::{Nothing, Seal, Stamps};
    vec![
        format::<policy::Policy>("policy", Nothing),
        format::<policy::UserConfig>("user-config", Nothing),
        format::<hints::Frontmatter>("spec-frontmatter", Nothing),
        format::<project::Scope>("scope", Nothing),
        format::<install::Manifest>("install-manifest", Nothing),
        format::<model::Receipt>("receipt", Seal),
        format::<model::Overrule>("overrule", Seal),
        format::<store::ledger::Entry>("ledger-entry", Seal),
        format::<store::log::Entry>("log-entry", Nothing),
        format::<store::armed::Armed>("armed-branch", Nothing),
        format::<store::published::Vouched>("vouched-record", Seal),
        format::<review::Report>("review-report", Nothing),
        format::<store::config::Config>("config", Stamps(&["branch", "head_sha", "confirmed_at"])),
        format::<flow::Progress>(
            "progress",
            Stamps(&["workflow", "branch", "head_sha", "updated_at"]),
        ),
        format::<queue::FixQueue>("fix-queue", Stamps(&["updated_at"])),
        format::<queue::CriticQueue>("critic-queue", Stamps(&["updated_at"])),
        format::<queue::SecurityQueue>("security-queue", Stamps(&[])),
        format::<flow::SecurityReport>("security-findings", Stamps(&[])),
        format::<flow::DebateReport>("debate-report", Stamps(&[])),
        format::<flow::Quarantine>("quarantine-tests", Stamps(&[])),
        format::<hints::RoutingRules>("routing-rules", Stamps(&[])),
        format::<hints::Survey>("survey", Nothing),
        format::<flow::Synthesis>("verdict", Nothing),
        format::<subagents::SessionSummary>("session-summary", Nothing),
        format::<store::markers::Marker>("marker", Seal),
        format::<store::roles::RoleRecord>("role", Seal),
        format::<store::demands::Job>("demands", Seal),
        format::<store::test_runs::TestRun>("test-run", Seal),
        format::<super::migrate::Migration>("migrate-manifest", Seal),
        format::<runtime::Record>("run", Nothing),
        format::<runtime::Entry>("run-event", Nothing),
        format::<runtime::inbox::Item>("inbox-item", Nothing),
        format::<runtime::compatibility::Row>("compatibility", Nothing),
    ]
}

fn in_crate(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

#[test]
fn the_schemas_are_those_of_the_types() {
    let mut strays = file::json_files(&in_crate("schemas"));
    for Format { name, schema } in formats() {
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
