//! The freedesktop Secret Service, which GNOME Keyring and its like offer on the session bus.
//!
//! The crates that wrap it bring an async runtime and a cipher suite, a third of the whole build.

use std::collections::HashMap;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use dbus::Path;
use dbus::arg::{PropMap, RefArg, Variant};
use dbus::blocking::{Connection, Proxy};
use dbus::message::MatchRule;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::{Result, SERVICE, USER};
use crate::env;

const BUS_NAME: &str = "org.freedesktop.secrets";
const ROOT: &str = "/org/freedesktop/secrets";
/// The path that stands for no object.
const NOTHING: &str = "/";

const SERVICE_INTERFACE: &str = "org.freedesktop.Secret.Service";
const COLLECTION_INTERFACE: &str = "org.freedesktop.Secret.Collection";
const ITEM_INTERFACE: &str = "org.freedesktop.Secret.Item";
const PROMPT_INTERFACE: &str = "org.freedesktop.Secret.Prompt";

const CALL_TIMEOUT: Duration = Duration::from_secs(25);
/// Time for a person to type a password.
const PROMPT_TIMEOUT: Duration = Duration::from_mins(5);

type Object = Path<'static>;
/// A session, its cipher's parameters, the value and its content type.
type Secret = (Object, Vec<u8>, Vec<u8>, String);

pub struct Item {
    bus: Connection,
    session: Object,
}

impl Item {
    pub fn open() -> Result<Self> {
        let bus = Connection::new_address(&bus_address())?;
        // A cipher would keep out nobody: whoever can watch this bus can ask it for the key.
        let (_, session): (Variant<Box<dyn RefArg>>, Object) = bus
            .with_proxy(BUS_NAME, ROOT, CALL_TIMEOUT)
            .method_call(SERVICE_INTERFACE, "OpenSession", ("plain", Variant("")))?;
        Ok(Self { bus, session })
    }

    pub fn get(&self) -> Result<Option<String>> {
        let Some(item) = self.find()? else { return Ok(None) };
        let ((_, _, value, _),): (Secret,) =
            self.object(item).method_call(ITEM_INTERFACE, "GetSecret", (&self.session,))?;
        Ok(Some(String::from_utf8(value)?))
    }

    pub fn set(&self, value: &str) -> Result<()> {
        let secret: Secret = (self.session.clone(), Vec::new(), value.into(), "text/plain".into());
        // It need not be in the default collection, where a new item would only stand beside it.
        if let Some(item) = self.find()? {
            return Ok(self.object(item).method_call(ITEM_INTERFACE, "SetSecret", (secret,))?);
        }
        let (collection,): (Object,) =
            self.object(ROOT).method_call(SERVICE_INTERFACE, "ReadAlias", ("default",))?;
        if &*collection == NOTHING {
            return Err("it has no default collection".into());
        }
        self.unlock(&collection)?;
        let mut properties = PropMap::new();
        let label = format!("{SERVICE}: {USER}");
        properties.insert(format!("{ITEM_INTERFACE}.Label"), Variant(Box::new(label)));
        properties.insert(format!("{ITEM_INTERFACE}.Attributes"), Variant(Box::new(attributes())));
        let replace = true;
        let (_, prompt): (Object, Object) = self.object(collection).method_call(
            COLLECTION_INTERFACE,
            "CreateItem",
            (properties, secret, replace),
        )?;
        self.show(prompt)
    }

    /// Returns the stored item, unlocked.
    fn find(&self) -> Result<Option<Object>> {
        let (unlocked, locked): (Vec<Object>, Vec<Object>) =
            self.object(ROOT).method_call(SERVICE_INTERFACE, "SearchItems", (attributes(),))?;
        if unlocked.len() + locked.len() > 1 {
            return Err(format!("it has several items for {SERVICE}; delete all but one").into());
        }
        for item in &locked {
            self.unlock(item)?;
        }
        Ok(unlocked.into_iter().chain(locked).next())
    }

    fn unlock(&self, object: &Object) -> Result<()> {
        let (_, prompt): (Vec<Object>, Object) =
            self.object(ROOT).method_call(SERVICE_INTERFACE, "Unlock", (vec![object],))?;
        self.show(prompt)
    }

    /// Has the service show its dialog, if it needs one, and waits for the person's answer.
    fn show(&self, prompt: Object) -> Result<()> {
        if &*prompt == NOTHING {
            return Ok(());
        }
        let (tell, told) = mpsc::channel();
        let completed =
            MatchRule::new_signal(PROMPT_INTERFACE, "Completed").with_path(prompt.clone());
        self.bus.add_match(completed, move |(dismissed,): (bool,), _, _| {
            tell.send(dismissed).is_ok()
        })?;
        let no_window = "";
        let () = self.object(prompt).method_call(PROMPT_INTERFACE, "Prompt", (no_window,))?;
        let start = Instant::now();
        while let Some(left) = PROMPT_TIMEOUT.checked_sub(start.elapsed()) {
            self.bus.process(left)?;
            match told.try_recv() {
                Ok(true) => return Err("it is locked, and its dialog was dismissed".into()),
                Ok(false) => return Ok(()),
                Err(_) => {}
            }
        }
        Err("it is locked, and nobody answered its dialog".into())
    }

    fn object(&self, path: impl Into<Object>) -> Proxy<'static, &Connection> {
        self.bus.with_proxy(BUS_NAME, path, CALL_TIMEOUT)
    }
}

fn attributes() -> HashMap<String, String> {
    [("service".into(), SERVICE.into()), ("username".into(), USER.into())].into()
}

/// An MCP client gives its servers few variables, so the usual place stands in for each.
fn bus_address() -> String {
    if let Some(address) = env::var("DBUS_SESSION_BUS_ADDRESS") {
        return address;
    }
    let dir = env::var("XDG_RUNTIME_DIR")
        .unwrap_or_else(|| format!("/run/user/{}", rustix::process::geteuid().as_raw()));
    format!("unix:path={}/bus", utf8_percent_encode(&dir, NON_ALPHANUMERIC))
}
