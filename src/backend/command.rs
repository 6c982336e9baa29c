//! Any program that the user's config names as a reviewer.

use std::path::Path;

use super::driver::{Backend, Offered, Profile};
use super::{Answer, Call, Cause, Failure};
use crate::launch;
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
        let model = call.model.unwrap_or_default();
        let args = self.config.command.iter().skip(1).map(|arg| arg.replace("{model}", model));
        let text = launch::output(self.command()?.args(args).input(call.prompt), call)?;
        Ok(Answer { text, ..Answer::default() })
    }
}
