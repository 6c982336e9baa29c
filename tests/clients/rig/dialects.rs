//! The wire formats of the three model APIs.

use serde_json::{Value, json};

use super::Step;
use crate::support::Response;

/// Makes the answer for a step, given a fresh id and the model that was asked for.
type Dialect = fn(&Step, &str, &Value) -> Response;

pub fn at(path: &str) -> Option<Dialect> {
    match path {
        "/v1/messages" => Some(anthropic),
        "/v1/responses" => Some(responses),
        "/v1/chat/completions" => Some(chat),
        _ => None,
    }
}

pub fn error(status: u16) -> Response {
    let kind = match status {
        401 => "authentication_error",
        429 => "rate_limit_error",
        _ => "api_error",
    };
    Response::json(
        status,
        &json!({"type": "error", "error": {"type": kind, "message": format!("scripted {status}")}}),
    )
}

/// Returns the id and text of each tool result in one message of a request.
pub fn tool_results(message: &Value) -> Vec<(String, String)> {
    let parts = [message].into_iter().chain(message["content"].as_array().into_iter().flatten());
    let result = |part: &Value| {
        let (id, content) =
            [("tool_use_id", "content"), ("tool_call_id", "content"), ("call_id", "output")]
                .into_iter()
                .find_map(|(id, content)| Some((part[id].as_str()?, part.get(content)?)))?;
        let pieces =
            content.as_array().into_iter().flatten().map(|piece| &piece["text"]).chain([content]);
        Some((id.into(), pieces.filter_map(Value::as_str).collect::<Vec<_>>().join("\n")))
    };
    parts.filter_map(result).collect()
}

fn text(step: &Step) -> &str {
    if let Step::Say(text) = step { text } else { "" }
}

fn anthropic(step: &Step, id: &str, model: &Value) -> Response {
    let (block, delta, ending) = match step {
        Step::Call { tool, input, .. } => (
            json!({"type": "tool_use", "id": id, "name": tool, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": input.to_string()}),
            "tool_use",
        ),
        _ => (
            json!({"type": "text", "text": ""}),
            json!({"type": "text_delta", "text": text(step)}),
            "end_turn",
        ),
    };
    let usage = json!({"input_tokens": 10, "output_tokens": 5});
    let message = json!({"id": format!("msg_{id}"), "type": "message", "role": "assistant", "model": model, "content": [], "usage": usage});
    stream(
        "",
        &[
            json!({"type": "message_start", "message": message}),
            json!({"type": "content_block_start", "index": 0, "content_block": block}),
            json!({"type": "content_block_delta", "index": 0, "delta": delta}),
            json!({"type": "content_block_stop", "index": 0}),
            json!({"type": "message_delta", "delta": {"stop_reason": ending}, "usage": usage}),
            json!({"type": "message_stop"}),
        ],
    )
}

fn responses(step: &Step, id: &str, _model: &Value) -> Response {
    let item = match step {
        // A tool such as `apply_patch` takes free text.
        Step::Call { tool, input: Value::String(input), .. } => {
            json!({"type": "custom_tool_call", "call_id": id, "name": tool, "input": input})
        }
        Step::Call { tool, input, .. } => {
            json!({"type": "function_call", "call_id": id, "name": tool, "arguments": input.to_string()})
        }
        _ => {
            json!({"type": "message", "id": id, "role": "assistant", "content": [{"type": "output_text", "text": text(step)}]})
        }
    };
    let usage = json!({"input_tokens": 10, "output_tokens": 5, "total_tokens": 15});
    stream(
        "",
        &[
            json!({"type": "response.created", "response": {"id": id}}),
            json!({"type": "response.output_item.done", "item": item}),
            json!({"type": "response.completed", "response": {"id": id, "usage": usage}}),
        ],
    )
}

fn chat(step: &Step, id: &str, model: &Value) -> Response {
    let (delta, ending) = match step {
        Step::Call { tool, input, .. } => {
            let call = json!({"index": 0, "id": id, "type": "function", "function": {"name": tool, "arguments": input.to_string()}});
            (json!({"role": "assistant", "tool_calls": [call]}), "tool_calls")
        }
        _ => (json!({"role": "assistant", "content": text(step)}), "stop"),
    };
    let chunk = |delta: Value, stop: Option<&str>| {
        let usage =
            stop.map(|_| json!({"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}));
        let choice = json!({"index": 0, "delta": delta, "finish_reason": stop});
        json!({"id": id, "object": "chat.completion.chunk", "created": 0, "model": model, "choices": [choice], "usage": usage})
    };
    stream("data: [DONE]\n\n", &[chunk(delta, None), chunk(json!({}), Some(ending))])
}

fn stream(ending: &str, events: &[Value]) -> Response {
    let frame = |event: &Value| match event["type"].as_str() {
        Some(kind) => format!("event: {kind}\ndata: {event}\n\n"),
        None => format!("data: {event}\n\n"),
    };
    Response::new(200, "text/event-stream", events.iter().map(frame).collect::<String>() + ending)
}
