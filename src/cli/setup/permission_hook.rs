//! `mergeseal permission-hook`

use crate::cli::ui;
use crate::install::allow;
use crate::model::Exit;

/// Always exits 0, since Copilot takes another code for a denial.
pub fn run() -> Exit {
    let mut requests = serde_json::Deserializer::from_reader(std::io::stdin()).into_iter();
    let request = requests.next().and_then(Result::ok).unwrap_or_default();
    ui::raw(format!("{}\n", allow::copilot::answer(&request)));
    Exit::Done
}
