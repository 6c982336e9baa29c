//! Any program that the user's config names as a reviewer.

use std::path::Path;

use super::driver::{Backend, Offered, Profile};
use super::{Answer, Call, Cause, Failure};
use crate::confinement::Confinement;
use crate::launch;
use crate::model::text;
use crate::policy::{CommandReviewer, UserConfig};
use crate::process::Command;

pub(super) struct Custom<'a> {
    pub name: &'a str,
    pub config: &'a CommandReviewer,
    pub user: &'a UserConfig,
}

impl Backend for Custom<'_> {
    fn profile(&self) -> Profile {
        let table = format!("[commands.{}] in mergeseal's config.toml", self.name);
        let install = format!("Install the program, or correct {table}");
        let login = format!("Log the program in, or list its key under pass_env of {table}");
        Profile::new(self.name, &install, &login)
    }

    fn offered(&self) -> Result<Vec<Offered>, Failure> {
        Ok(self.config.models.iter().map(Offered::named).collect())
    }

    fn command(&self) -> Result<Command, Failure> {
        let program = self.config.command.first().map_or("", String::as_str);
        let path = Path::new(program);
        // A relative path would name a file of the repository under review.
        if program.is_empty() || (path.is_relative() && path.components().count() > 1) {
            let why = "Its command must start with a name on PATH or an absolute path";
            return Err(Failure::new(Cause::NotInstalled, why));
        }
        let chosen = [self.user.pass_env.clone(), self.config.pass_env.clone()].concat();
        Ok(launch::reviewer(launch::find(&[program])?, &[], &chosen))
    }

    fn ask(&self, call: &Call) -> Result<Answer, Failure> {
        if Confinement::current().is_some()
            && let Some(file) = self.file_of_the_checkout(call.dir)
        {
            let why = format!(
                "Its command names {}, a file of the change, and our permission entry runs nothing of the author's",
                text::line(file)
            );
            let hint = format!(
                "ask a person to keep that file outside the repository, and to give its absolute path under [commands.{}] in mergeseal's config.toml",
                self.name
            );
            return Err(Failure { hint: Some(hint), ..Failure::new(Cause::NotInstalled, why) });
        }
        let model = call.model.unwrap_or_default();
        let args = self.config.command.iter().skip(1).map(|arg| arg.replace("{model}", model));
        let text = launch::output(self.command()?.args(args).input(call.prompt), call)?;
        Ok(Answer { text, ..Answer::default() })
    }
}

impl Custom<'_> {
    /// Returns an argument such as the `tools/review.py` of `python3 tools/review.py`. The program
    /// starts in the checkout, so it would find the author's version.
    fn file_of_the_checkout(&self, checkout: &Path) -> Option<&str> {
        let args = self.config.command.iter().skip(1);
        let mut values = args.map(|arg| arg.split_once('=').map_or(&**arg, |(_, value)| value));
        values.find(|value| {
            // A bare word, like the `run` of `ollama run`, is no path even if a file has its name.
            let is_a_path = value.contains(['/', '\\', '.']) && Path::new(value).is_relative();
            is_a_path && checkout.join(value).is_file()
        })
    }
}
