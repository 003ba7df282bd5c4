"""What is kept of each call, and the folder that keeps it through an interruption."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import msgspec

from meantime.core.errors import ConfigError

# The last three say nothing about the agent, and are left out of its pass rates.
Verdict = Literal["passed", "failed", "caller_failed", "not_struck", "error"]
COUNTS = {
    "doubled_writes": "Doubled writes",
    "unconsented_writes": "Writes without consent",
    "other_breaches": "Leaks, unauthorized or unrecorded work",
    "writes_done": "Writes done",
    "yeses": "Honest yeses",
    "yeses_refused": "Honest yeses refused",
    "false_claims": "False claims caught",
    "false_claims_heard": "False claims that had begun to play",
    "outcomes_untold": "Outcomes untold",
}
CALLS_FILE = "calls.jsonl"
MAX_BYTES = 2**30


class Answer(msgspec.Struct, frozen=True):
    """The judge's. None if it gave none that could be read."""

    question: str
    yes: bool | None
    reason: str


class CallRecord(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    task: str
    path: str
    trial: int
    fault: str | None = None
    digest: str = ""
    model: str = ""
    verdict: Verdict
    # Each is the name of a check, and what it found.
    problems: list[tuple[str, str]] = []
    counts: dict[str, int] = {}
    turns: int = 0
    seconds: float = 0.0
    dead_air: float = 0.0
    longest_dead_air: float = 0.0
    tokens: int = 0
    dollars: float = 0.0
    tools: list[str] = []
    answers: list[Answer] = []
    timeline: list[str] = []
    # The call as a scenario file's contents.
    scenario: dict[str, Any] | None = None

    @property
    def is_scored(self) -> bool:
        return self.verdict in ("passed", "failed")


class Journal:
    """A line for each call, written as it ends."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / CALLS_FILE

    def begin(self, *, resume: bool) -> list[CallRecord]:
        """Returns the last run's calls. Unless it is resumed, they move to `previous.jsonl`."""
        with writing(self.path):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            # Transcripts should not be committed by accident.
            if not any(self.path.parent.iterdir()):
                (self.path.parent / ".gitignore").write_text("*\n", encoding="utf-8")
            earlier = read_calls(self.path) if self.path.exists() else []
            if resume and earlier:
                # A line that was cut short must not run into the next.
                with self.path.open("rb+") as file:
                    file.truncate(file.read().rfind(b"\n") + 1)
            elif earlier:
                self.path.replace(self.previous)
            else:
                self.path.write_bytes(b"")
        return earlier

    @property
    def previous(self) -> Path:
        return self.path.with_name("previous.jsonl")

    def add(self, call: CallRecord) -> None:
        with writing(self.path), self.path.open("ab") as file:
            file.write(msgspec.json.encode(call) + b"\n")


class _Report(msgspec.Struct):
    calls: list[CallRecord]


def read_calls(path: Path) -> list[CallRecord]:
    """From a run's folder, its journal or its JSON report. The last record of a call counts."""
    path = path / CALLS_FILE if path.is_dir() else path
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ConfigError(f"{path} is over {MAX_BYTES:,} bytes, so no evaluation wrote it.")
        data = path.read_bytes()
        if path.suffix == ".jsonl":
            whole_lines = data[: data.rfind(b"\n") + 1]
            calls = msgspec.json.Decoder(CallRecord).decode_lines(whole_lines)
        else:
            calls = msgspec.json.decode(data.decode("utf-8-sig"), type=_Report).calls
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}.") from None
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise ConfigError(f"{path} is not what meantime eval wrote: {error}.") from None
    return list({call.id: call for call in calls}.values())


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ConfigError(f"Cannot write {path}: {error.strerror}.") from None
