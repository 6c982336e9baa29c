"""One turn of Hermes, as one run of Cursor."""

import uuid
from collections.abc import Mapping
from pathlib import Path

from agent.runtime_cwd import resolve_agent_cwd
from tools.interrupt import is_interrupted
from tools.skill_provenance import is_background_review

from . import runs, wire
from .wire import Message

# A list of runs gives only the start of each answer.
KNOWN_START = 100


def take(request: Mapping[str, object], model: str, session_id: str, api_mode: str) -> object:
    """Returns Cursor's answer as the response that Hermes expects in `api_mode`."""
    respond = wire.responder(api_mode)
    # Hermes reviews its memory and skills under the user's session id. That takes its own tools,
    # and would put instructions that the user never gave into their Cursor session.
    if is_background_review():
        return respond("Nothing to save.")

    tag = f"hermes:{session_id or uuid.uuid4()}"
    earlier = runs.tagged(tag)
    last = next((run for run in earlier if run.can_resume), None)
    messages = wire.messages(request)
    flags = [f"--tag={tag}"]
    if last:
        flags.append(f"--resume={last.id}")
        messages = unseen(messages, next((run.answer for run in earlier if run.answer), ""))
    if model.lower() != "default":
        flags.append(f"--model={model}")

    directory = last.project if last else project()
    answer = runs.run(prompt(messages), flags, directory, tag, is_interrupted)
    # A run with a tag is never trimmed, and the newest is all that the next turn needs.
    runs.untag(earlier, tag)
    return respond(wire.as_text(answer))


def project() -> Path:
    directory: Path = resolve_agent_cwd().resolve()
    if directory == Path.home().resolve():
        raise runs.RunError(
            "Hermes is working in your home directory. Start it in a project, or set terminal.cwd"
        )
    return directory


def unseen(messages: list[Message], last_answer: str) -> list[Message]:
    """Returns what Cursor's session lacks: the new prompt, and turns that another model took."""
    start = wire.as_text(last_answer.strip())[:KNOWN_START]
    for at, message in reversed(list(enumerate(messages[:-1]))):
        if start and message.role == "assistant" and message.text.startswith(start):
            return messages[at + 1 :]
    return messages[-1:]


def prompt(messages: list[Message]) -> str:
    if not messages:
        raise runs.RunError("The request holds no prompt")
    *before, new = messages
    if not before:
        return new.text
    headings = {"user": "Prompt", "assistant": "Answer"}
    told = "".join(f"## {headings[message.role]}\n\n{message.text}\n\n" for message in before)
    return f"You have not seen this part of the conversation.\n\n{told}## New prompt\n\n{new.text}"
