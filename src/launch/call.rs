//! One prompt to a model, and its answer.

use std::path::Path;
use std::time::Duration;

use serde_json::Value;

use crate::model::Tokens;

#[derive(Debug, Clone, Copy)]
pub struct Call<'a> {
    pub prompt: &'a str,
    /// The root of the clean checkout.
    pub dir: &'a Path,
    pub model: Option<&'a str>,
    pub effort: Option<&'a str>,
    /// A session that this same backend returned earlier.
    pub resume: Option<&'a str>,
    pub timeout: Duration,
}

impl<'a> Call<'a> {
    pub fn new(prompt: &'a str, dir: &'a Path, timeout: Duration) -> Self {
        Self { prompt, dir, model: None, effort: None, resume: None, timeout }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Answer {
    /// The model's own words, without the prompt or any tool's output.
    pub text: String,
    pub session_id: Option<String>,
    /// The id of the model that ran. A backend that does not tell leaves it to the `Reviewer`.
    pub model: Option<String>,
    pub effort: Option<String>,
    pub tokens: Option<Tokens>,
    pub tool_calls: Option<u64>,
    pub refused_tool_calls: Option<u64>,
}

/// Returns `NAME VALUE` as arguments, or nothing without a value.
pub fn option<'a>(name: &'a str, value: Option<&'a str>) -> impl Iterator<Item = &'a str> {
    value.into_iter().flat_map(move |value| [name, value])
}

/// Returns a JSON string's text, unless it is empty.
pub fn string(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
}

/// Reads a `usage` object, in which the keys `inputs` add up to the input.
pub fn tokens(usage: &Value, inputs: &[&str], output: &str) -> Option<Tokens> {
    let input = inputs.iter().filter_map(|key| usage[key].as_u64()).fold(0, u64::saturating_add);
    Some(Tokens::counted(input, usage[output].as_u64()?))
}
