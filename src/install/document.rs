//! Another tool's JSON file, edited so that all we do not touch keeps its form.

use std::fmt;
use std::path::{Path, PathBuf};

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

use super::Host;
use crate::model::{Error, Result};

const BYTE_ORDER_MARK: char = '\u{feff}';

pub struct Document {
    path: PathBuf,
    root: CstRootNode,
    pub top: CstObject,
    pub has_byte_order_mark: bool,
}

impl Document {
    /// Accepts only what `host` can read: entries in a file that it drops would gate nothing.
    pub fn parse(text: &str, path: &Path, host: Host) -> Result<Self> {
        let options = ParseOptions {
            allow_comments: host == Host::Cursor,
            allow_loose_object_property_names: false,
            allow_trailing_commas: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            allow_hexadecimal_numbers: false,
            allow_unary_plus_numbers: false,
            allow_bare_decimal_point_numbers: false,
            allow_non_finite_numbers: false,
            allow_extended_string_escapes: false,
        };
        let json = text.trim_start_matches(BYTE_ORDER_MARK);
        let has_byte_order_mark = json.len() < text.len();
        let json = if json.trim().is_empty() { "{}\n" } else { json };
        // The editor's own parser lets comments through, whatever the options say.
        jsonc_parser::parse_to_value(json, &options).map_err(|error| invalid(path, error))?;
        let root = CstRootNode::parse(json, &options).map_err(|error| invalid(path, error))?;
        let top = root.object_value().ok_or_else(|| invalid(path, "it is not a JSON object"))?;
        Ok(Self { path: path.into(), root, top, has_byte_order_mark })
    }

    pub fn value(&self) -> Value {
        self.top.to_serde_value().unwrap_or_default()
    }

    /// Returns the object under `key`, making it if there is none.
    pub fn object(&self, parent: &CstObject, key: &str) -> Result<CstObject> {
        match self.only(parent, key)? {
            Some(node) => node.as_object().ok_or_else(|| self.wrong(key, "is not an object")),
            None => Ok(parent.object_value_or_set(key)),
        }
    }

    /// Returns the array under `key`, making it if there is none.
    pub fn array(&self, parent: &CstObject, key: &str) -> Result<CstArray> {
        match self.only(parent, key)? {
            Some(node) => node.as_array().ok_or_else(|| self.wrong(key, "is not a list")),
            None => Ok(parent.array_value_or_set(key)),
        }
    }

    pub fn wrong(&self, key: &str, fault: &str) -> Error {
        invalid(&self.path, format!("`{key}` {fault}"))
    }

    /// Hosts read the last of two equal keys and the editor finds the first, so two are refused.
    fn only(&self, parent: &CstObject, key: &str) -> Result<Option<CstNode>> {
        let mut named = parent.properties();
        named.retain(|property| property.decoded_name().as_deref() == Some(key));
        match named.as_slice() {
            [] => Ok(None),
            [only] => Ok(only.value().filter(|value| value.as_null_keyword().is_none())),
            _ => Err(self.wrong(key, "is given twice")),
        }
    }
}

impl fmt::Display for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.has_byte_order_mark {
            BYTE_ORDER_MARK.fmt(f)?;
        }
        self.root.fmt(f)
    }
}

/// Returns `value` in the form that the editor inserts.
pub fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields.iter().map(|(key, value)| (key.clone(), input(value))).collect(),
        ),
    }
}

fn invalid(path: &Path, cause: impl fmt::Display) -> Error {
    Error::usage(format!("{} is not valid: {cause}", path.display()))
        .hint("Fix that file, then run the command again. Nothing was changed")
}
