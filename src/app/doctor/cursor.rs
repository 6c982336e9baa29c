//! What `doctor` reports about the transports and the backchannel.

use super::Depth;
use crate::backend::Cause;
use crate::cursor::cli;
use crate::cursor::runtime;
use crate::cursor::runtime::compatibility;
use crate::cursor::transport::sdk::SdkStatus;
use crate::cursor::transport::{self, Transport};
use crate::install::Check;
use crate::mcp;
use crate::model::Result;
use crate::policy::CursorConfig;

/// Returns the checks. With `live`, each transport gets a real prompt, and the results are kept.
pub fn checks(depth: Depth) -> Vec<Check> {
    let transports = runtime::config().and_then(|config| {
        if depth.live && (is_in_use(&config) || transport::cli(&config).is_ok()) {
            try_out(&config, depth.edit)
        } else if is_in_use(&config) {
            Ok(look_for(&config))
        } else {
            Ok(Vec::new())
        }
    });
    let mut checks = transports.unwrap_or_else(|error| vec![Check::of_error("transports", error)]);
    checks.push(match mcp::round_trip() {
        Ok(()) => Check::ok("backchannel", "an event made the round trip through `mergeseal mcp`"),
        Err(error) => Check::of_error("backchannel", error),
    });
    checks
}

/// Most people use only the gate, and to them a missing transport is no news.
fn is_in_use(config: &CursorConfig) -> bool {
    config.transport.is_some()
        || config.review_route().is_ok_and(|route| route.is_some())
        || config.acp_command.is_some()
        || config.bridge_command.is_some()
        || SdkStatus::of(config).installed
        || config.profiles.values().any(|profile| profile.transport.is_some())
        || runtime::has_run()
}

fn look_for(config: &CursorConfig) -> Vec<Check> {
    let look = |transport| {
        let found = match (transport, transport::cli(config)) {
            (Transport::Sdk, _) => {
                let status = SdkStatus::of(config);
                let detail = status.describe();
                status.cure().map_or(Ok(detail.clone()), |cure| Err((detail, cure)))
            }
            (Transport::Acp, _) if let Some(argv) = &config.acp_command => transport::named(argv)
                .map(|_| format!("{} is installed", argv.program()))
                .map_err(|failure| (failure.message, "Correct acp_command in your config")),
            (_, Ok(_)) => Ok("the Cursor CLI is installed".into()),
            (_, Err(failure)) => Err((failure.message, cli::INSTALL)),
        };
        match found {
            Ok(detail) => Check::ok(name(transport), detail),
            Err((detail, cure)) => lacking(transport, is_chosen(transport, config), detail, cure),
        }
    };
    Transport::ALL.map(look).into()
}

fn try_out(config: &CursorConfig, also_edits: bool) -> Result<Vec<Check>> {
    let (row, path) = compatibility::record_trial(config)?;
    let none_works = !row.results.iter().any(|trial| trial.ok);
    let editing = row.results.iter().filter(|trial| also_edits && trial.ok);
    let edits: Vec<_> = editing.map(|trial| try_edit(config, trial.transport)).collect();
    let results = row.results.into_iter().map(|trial| {
        let Some(error) = trial.error else {
            return Check::ok(name(trial.transport), "answered a prompt");
        };
        let is_needed = is_chosen(trial.transport, config)
            || (none_works && trial.cause != Some(Cause::NotInstalled));
        let cure =
            format!("See more with `mergeseal cursor run --transport {} hello`", trial.transport);
        lacking(trial.transport, is_needed, error, &cure)
    });
    let recorded = format!("recorded in {}; see `mergeseal cursor compatibility`", path.display());
    Ok(results.chain(edits).chain([Check::ok("compatibility", recorded)]).collect())
}

fn try_edit(config: &CursorConfig, transport: Transport) -> Check {
    let name = format!("edit over {transport}");
    match compatibility::try_edit(config, transport) {
        Ok(()) => Check::ok(name, "changed a file in a scratch repository"),
        Err(error) => Check::fail(
            name,
            error.message,
            format!("See more with `mergeseal cursor run --mode edit --transport {transport} JOB`"),
        ),
    }
}

fn name(transport: Transport) -> String {
    format!("transport {transport}")
}

fn is_chosen(transport: Transport, config: &CursorConfig) -> bool {
    [config.transport, config.review_transport].contains(&Some(transport.route()))
}

/// One transport is enough, so the lack of another is only worth a note.
fn lacking(transport: Transport, is_needed: bool, detail: String, cure: &str) -> Check {
    if is_needed {
        Check::fail(name(transport), detail, cure)
    } else {
        Check::note(name(transport), detail).cure(cure)
    }
}
