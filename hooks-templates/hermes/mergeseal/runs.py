"""The calls of `mergeseal cursor`."""

import contextlib
import json
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

# The lines of progress that cannot wait for the answer.
URGENT = ("[approval]", "[notice]", "  Answer with: mergeseal inbox")
POLL_SECONDS = 0.1


class RunError(Exception):
    """Says why there is no answer."""


@dataclass(frozen=True)
class Run:
    id: str
    project: Path
    session_id: str
    is_live: bool
    answer: str

    @property
    def can_resume(self) -> bool:
        return bool(self.session_id) and self.project.is_dir()


def tagged(tag: str) -> list[Run]:
    """Returns the runs that have `tag`, newest first."""
    return [
        Run(
            id=record["id"],
            project=Path(record["project"]),
            session_id=record["session_id"] or "",
            is_live=record["status"] in {"queued", "running"},
            answer=record["answer"] or "",
        )
        for record in json.loads(sessions("list", "--all", f"--tag={tag}"))
    ]


def untag(runs: Iterable[Run], tag: str) -> None:
    for earlier in runs:
        # It may have been pruned since, which must not cost the user an answer.
        with contextlib.suppress(RunError):
            sessions("tag", "--remove", earlier.id, tag)


def run(
    prompt: str, flags: list[str], directory: Path, tag: str, is_interrupted: Callable[[], bool]
) -> str:
    """Returns Cursor's answer. However this ends, the run does not go on behind the user's back."""
    # Files, unlike pipes, never fill up while we are watching for an interrupt.
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as printed:
        given.write(prompt.encode(errors="replace"))
        given.seek(0)
        child = subprocess.Popen(
            [program(), "cursor", "run", "--json", *flags, "-"],
            cwd=directory,
            stdin=given,
            stdout=printed,
            stderr=subprocess.PIPE,
        )
        progress: list[str] = []
        reader = threading.Thread(target=relay, args=(child.stderr, progress), daemon=True)
        reader.start()
        try:
            while child.poll() is None:
                if is_interrupted():
                    raise InterruptedError("The run was cancelled")
                with contextlib.suppress(subprocess.TimeoutExpired):
                    child.wait(POLL_SECONDS)
        finally:
            stop(child, tag)
        reader.join(1)
        printed.seek(0)
        return answer(printed.read(), progress)


def relay(lines: Iterable[bytes], progress: list[str]) -> None:
    for raw in lines:
        line = raw.decode(errors="replace")
        progress.append(line)
        if line.startswith(URGENT):
            # A closed stream must not end the reading, or the run would stall on its pipe.
            with contextlib.suppress(OSError, ValueError):
                sys.stderr.write(line)
                sys.stderr.flush()


def stop(child: subprocess.Popen[bytes], tag: str) -> None:
    if child.poll() is not None:
        return
    # On Windows `terminate` kills outright, which would leave Cursor at work.
    if sys.platform == "win32":
        with contextlib.suppress(RunError):
            for live in (run for run in tagged(tag) if run.is_live):
                sessions("cancel", live.id)
    child.terminate()
    child.wait()


def answer(printed: bytes, progress: list[str]) -> str:
    try:
        record = json.loads(printed)
    except ValueError:
        raise RunError("".join(progress[-5:]).strip() or "mergeseal was killed") from None
    if record.get("status") == "finished" and (text := str(record["answer"] or "").strip()):
        return text
    # Only a request that was refused before it ran has hints in its JSON.
    hints = record.get("hints") or [line[6:] for line in progress[-3:] if line.startswith("Hint: ")]
    sentences = [record.get("error") or "The answer is empty", *hints]
    if "id" in record:
        sentences.append(f"See `mergeseal cursor sessions events {record['id']}`")
    raise RunError(". ".join(sentence.strip().rstrip(".") for sentence in sentences))


def sessions(*args: str) -> bytes:
    done = subprocess.run(
        [program(), "cursor", "sessions", "--json", *args],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=False,
    )
    if done.returncode != 0:
        raise RunError(done.stderr.decode(errors="replace").strip())
    return done.stdout


def program() -> str:
    found = shutil.which("mergeseal")
    if not found:
        raise RunError("mergeseal is not on the PATH that Hermes was started with")
    return found
