"""Requests and responses, in the APIs that Hermes speaks to its providers."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import SimpleNamespace

LEFT_OUT = "[An attachment is left out here.]"
# The parts that Hermes's own tools and other models' reasoning leave in a conversation.
NOT_FOR_CURSOR = {"tool_use", "tool_result", "thinking", "redacted_thinking"}
# Hermes cuts what these tags enclose from an answer, and asks again if that leaves too little.
STARTS_ITS_TAG = re.compile(r"<(?=/?(think|thought|reasoning|tool_|function))", re.IGNORECASE)


@dataclass(frozen=True)
class Message:
    role: str
    text: str


def messages(request: Mapping[str, object]) -> list[Message]:
    """Returns what the user and the models have said, up to the user's last word.

    The system prompt is left out: it describes tools that Cursor does not have.
    """
    entries = request.get("messages") or request.get("input")
    said = [
        Message(entry["role"], text)
        for entry in (entries if isinstance(entries, list) else [])
        if entry.get("role") in {"user", "assistant"} and (text := text_of(entry.get("content")))
    ]
    while said and said[-1].role != "user":
        said.pop()
    return said


def text_of(content: object) -> str:
    if isinstance(content, list):
        parts = (part for part in content if part.get("type") not in NOT_FOR_CURSOR)
        content = "\n\n".join(part.get("text", LEFT_OUT) for part in parts)
    return content.strip() if isinstance(content, str) else ""


def as_text(answer: str) -> str:
    """Returns `answer` with a space of no width in each tag that Hermes would act on."""
    return STARTS_ITS_TAG.sub("<\u200b", answer)


def responder(api_mode: str) -> Callable[[str], object]:
    """Returns what wraps an answer for a provider that speaks `api_mode`.

    No response has a `usage`. Cursor counts the tokens of all its steps together, and Hermes would
    take that for the size of the conversation and compress it.
    """
    responders = {
        "chat_completions": chat_completion,
        "anthropic_messages": anthropic_message,
        "codex_responses": codex_response,
    }
    if api_mode not in responders:
        raise NotImplementedError(f"The provider speaks {api_mode}. Set model.provider to custom")
    return responders[api_mode]


def chat_completion(text: str) -> object:
    message = SimpleNamespace(role="assistant", content=text, tool_calls=None)
    choice = SimpleNamespace(index=0, message=message, finish_reason="stop")
    return SimpleNamespace(choices=[choice], usage=None)


def anthropic_message(text: str) -> object:
    block = SimpleNamespace(type="text", text=text)
    return SimpleNamespace(content=[block], stop_reason="end_turn", usage=None)


def codex_response(text: str) -> object:
    part = SimpleNamespace(type="output_text", text=text)
    item = SimpleNamespace(type="message", role="assistant", status="completed", content=[part])
    return SimpleNamespace(output=[item], status="completed", usage=None)
