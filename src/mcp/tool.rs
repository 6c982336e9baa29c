//! One tool: how it is listed, and how its arguments and its outcome travel.

use std::panic::{AssertUnwindSafe, catch_unwind};

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::Server;
use crate::model::{Error, Result};

type Body = dyn Fn(&Server, Value) -> Result<Value> + Send + Sync;

pub struct Tool {
    pub name: &'static str,
    pub listing: Value,
    pub is_slow: bool,
    body: Box<Body>,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(extend("properties" = {}))]
pub struct NoArgs {}

impl Tool {
    pub fn new<Args: DeserializeOwned + JsonSchema + 'static>(
        name: &'static str,
        description: &str,
        body: fn(&Server, &Args) -> Result<Value>,
    ) -> Self {
        let mut schema = schemars::schema_for!(Args);
        // These speak of our struct, not of the tool.
        schema.remove("title");
        schema.remove("description");
        let body = move |server: &Server, arguments| match serde_json::from_value(arguments) {
            Ok(args) => body(server, &args),
            Err(error) => Err(Error::usage(format!("The arguments do not fit: {error}"))),
        };
        let listing = json!({"name": name, "description": description, "inputSchema": schema});
        Self { name, listing, is_slow: false, body: Box::new(body) }
    }

    pub fn read_only(mut self) -> Self {
        self.listing["annotations"] = json!({"readOnlyHint": true});
        self
    }

    /// Tells the client that it writes, but destroys nothing.
    pub fn only_adds(mut self) -> Self {
        self.listing["annotations"] = json!({"readOnlyHint": false, "destructiveHint": false});
        self
    }

    /// Gives each call a thread, so that the other tools still answer.
    pub fn slow(mut self) -> Self {
        self.is_slow = true;
        self
    }

    /// Returns the call's result. An error is a result too, so that the model can act on its hint.
    pub fn call(&self, server: &Server, arguments: Value) -> Value {
        let outcome = catch_unwind(AssertUnwindSafe(|| (self.body)(server, arguments)))
            .unwrap_or_else(|_| Err(Error::failed("The tool hit a fault in mergeseal")));
        let content = |text: String| json!([{"type": "text", "text": text}]);
        match outcome {
            Ok(value) => json!({
                "content": content(value.to_string()), "structuredContent": value, "isError": false,
            }),
            Err(error) => {
                let lines: Vec<_> = [error.message].into_iter().chain(error.hints).collect();
                json!({"content": content(lines.join("\n")), "isError": true})
            }
        }
    }
}
