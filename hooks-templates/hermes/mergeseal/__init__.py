"""Cursor as a model in Hermes. Written by `mergeseal install --host hermes`."""

from collections.abc import Callable, Mapping
from typing import NoReturn, Protocol

PREFIX = "cursor/"

Request = Mapping[str, object]


class Context(Protocol):
    """The part of Hermes's plugin context that we use."""

    def register_middleware(self, kind: str, callback: Callable[..., object]) -> None: ...


class NoAnswerError(ValueError):
    """Cursor gave no answer.

    Hermes repeats a request after most errors, which would run the job again. It does not after a
    4xx status that it has no rule for.
    """

    status_code = 424


class Failure:
    """A response that raises `error` as soon as Hermes reads it.

    If middleware raises, Hermes sends the prompt to its configured endpoint instead. If it returns
    the error as text, that is stored as the model's answer. Raised from here, the error ends the
    turn as a provider's own would.
    """

    def __init__(self, error: Exception) -> None:
        self._error = error

    def __getattr__(self, name: str) -> NoReturn:
        raise self._error


def register(ctx: Context) -> None:
    ctx.register_middleware("llm_execution", route)


def route(
    request: Request,
    next_call: Callable[[Request], object],
    model: str = "",
    session_id: str = "",
    api_mode: str = "chat_completions",
    **_: object,
) -> object:
    """Gives Cursor the requests for its models, and leaves all others to Hermes."""
    if not model.lower().startswith(PREFIX):
        return next_call(request)
    try:
        # Imported here, because a plugin that fails to load is skipped and the prompt goes on.
        from . import turn  # noqa: PLC0415

        return turn.take(request, model[len(PREFIX) :], session_id, api_mode)
    except InterruptedError as interrupt:
        return Failure(interrupt)
    except Exception as error:  # noqa: BLE001
        return Failure(NoAnswerError(f"Cursor gave no answer: {error}"))
