//! Reads and rewrites the JSON files that an agent may also write by hand.

use std::path::Path;

use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value, json};

use crate::file;
use crate::model::{Error, Result, SCHEMA_VERSION};

/// Reads the object at `path`, whose keys may be in any letter case. Each field of `T` needs a default.
pub fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let typed = |object: Map<String, Value>| {
        let fields = || object.iter().map(|(key, value)| (key.to_lowercase(), value.clone()));
        T::deserialize(fields().collect::<Value>()).map_err(|error| {
            // serde does not say which key it was reading, so each is tried alone.
            let named = fields().find_map(|(key, value)| {
                let error = T::deserialize(json!({&key: value})).err()?;
                Some(format!("`{key}`: {error}"))
            });
            invalid(path, named.unwrap_or_else(|| error.to_string()))
        })
    };
    object(path)?.map(typed).transpose()
}

/// Sets the keys of `changes`, and keeps every other key as it is. A null removes its key.
pub fn patch(path: &Path, changes: Value) -> Result<()> {
    let mut object = object(path)?.unwrap_or_default();
    object.entry("schema_version").or_insert(SCHEMA_VERSION.into());
    for (key, value) in serde_json::from_value::<Map<_, _>>(changes)? {
        let stays = |old: &str| !old.eq_ignore_ascii_case(&key) || (old == key && !value.is_null());
        object.retain(|old, _| stays(old));
        if !value.is_null() {
            object.insert(key, value);
        }
    }
    file::write_json(path, &object)
}

/// Reads a field as models write it: `"true"`, `"3"`, `"Hotfix"`, `7` for `"7"`, `2.0`, and null
/// or `""` for nothing.
pub fn loosely<'de, D: Deserializer<'de>, T: DeserializeOwned + Default>(
    from: D,
) -> Result<T, D::Error> {
    let value = Value::deserialize(from)?;
    let meant = match &value {
        Value::Null => return Ok(T::default()),
        Value::String(text) if text.trim().is_empty() => return Ok(T::default()),
        Value::String(text) => {
            let text = text.trim().to_lowercase().replace('_', "-");
            serde_json::from_str(&text).unwrap_or(Value::String(text))
        }
        Value::Number(number) if number.is_f64() => {
            serde_json::from_str(number.to_string().trim_end_matches(".0")).unwrap_or_default()
        }
        Value::Number(number) => number.to_string().into(),
        other => other.clone(),
    };
    T::deserialize(value)
        .or_else(|error| T::deserialize(meant).map_err(|_| D::Error::custom(error)))
}

fn invalid(path: &Path, cause: impl std::fmt::Display) -> Error {
    let path = path.display();
    Error::usage(format!("{path} is not valid: {cause}")).hint(format!("Correct or delete {path}"))
}

fn object(path: &Path) -> Result<Option<Map<String, Value>>> {
    let parse = |text: String| serde_json::from_str(&text).map_err(|error| invalid(path, error));
    file::read_text(path)?.map(parse).transpose()
}
