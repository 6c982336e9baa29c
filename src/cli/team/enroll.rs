//! `mergeseal enroll`

use std::path::Path;

use crate::app::enroll::{self, Enrolment};
use crate::cli::ui::{self, Format};
use crate::forge::{Kind, Site};
use crate::model::{Exit, Result, text};
use crate::policy::POLICY_FILE;
use crate::project::Project;
use crate::team::CI_KEY_VARIABLE;

#[derive(clap::Args)]
pub struct Args {
    /// Make a key for the CI job, with which it keeps the verdicts of its own reviews
    #[arg(long)]
    ci: bool,
    #[command(flatten)]
    pub format: Format,
}

pub fn run(args: &Args) -> Result<Exit> {
    let project = &Project::here()?;
    let enrolment = if args.ci { enroll::ci(project)? } else { enroll::person(project)? };
    if args.format.json {
        ui::json(&enrolment);
        return Ok(Exit::Done);
    }
    let Enrolment { signer, listed, made, key_file } = &enrolment;
    if let (Some(path), true) = (key_file, made) {
        ui::say(format_args!("Made a signing key: {}", path.display()));
    }
    let policy =
        format!("{POLICY_FILE} on {}", text::line(&project.repo.default_target().to_string()));
    let entry = toml::Value::from(signer.as_str());
    if *listed {
        ui::say(format_args!(
            "The key is among the signers in {policy}, so what it publishes counts."
        ));
    } else if project.signers().is_empty() {
        ui::say(format_args!("Have a person land this in {policy}:\n\nsigners = [\n  {entry},\n]"));
    } else {
        ui::say(format_args!(
            "Have a person land this line among the signers in {policy}:\n\n  {entry},"
        ));
    }
    if let (Some(path), true) = (key_file, args.ci) {
        ui::say(how_to_hand_over(project, path));
    }
    Ok(Exit::Done)
}

fn how_to_hand_over(project: &Project, key: &Path) -> String {
    let file = text::shell_word(&key.to_string_lossy());
    let command = match Site::main(&project.repo).on_record() {
        Some(Kind::GitHub) => format!("gh secret set {CI_KEY_VARIABLE} --env mergeseal < {file}"),
        Some(Kind::GitLab) => format!("glab variable set {CI_KEY_VARIABLE} < {file}"),
        Some(Kind::Gitea | Kind::Other) | None => {
            return format!(
                "\nGive the job the content of {file} as the secret {CI_KEY_VARIABLE}, and then delete that file."
            );
        }
    };
    format!("\nGive the key to the job, and keep no copy:\n\n  {command} && rm {file}")
}
