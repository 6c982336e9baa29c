//! Opens one clone's gate for a while. The caller has made sure that it is a person.

use std::time::Duration;

use crate::model::{Pause, Result, Time};
use crate::project::Project;
use crate::store::Key;
use crate::store::log::Logged;

/// Takes the place of any pause that holds.
pub fn pause(project: &Project, duration: Duration, reason: &str) -> Result<Pause> {
    let (since, by, store) = (Time::now(), project.repo.user(), &project.store);
    let pause =
        Pause { since, until: since.after(duration), by: by.clone(), reason: reason.into() };
    let key = Key::load_or_create()?;
    // Logged first, so that the log's time is of the same clock as the pause.
    store.log(Logged::Paused { until: pause.until, by, reason: reason.into() });
    store.set_pause(&key, Some(pause.clone()))?;
    store.enlist();
    Ok(pause)
}

/// Returns whether there was a pause to end.
pub fn resume(project: &Project) -> Result<bool> {
    let was_paused = project.store.pause().is_some();
    // Even so: a pause that does not hold now would again if the clock were changed.
    project.store.set_pause(&Key::load_or_create()?, None)?;
    if was_paused {
        project.store.log(Logged::Resumed { by: project.repo.user() });
    }
    Ok(was_paused)
}
