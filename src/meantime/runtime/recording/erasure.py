"""Finds and deletes one caller's recordings in a folder."""

import os
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from meantime.core.caller import Caller
from meantime.core.errors import ConfigError
from meantime.runtime.recording.reader import MAX_LINE_BYTES, Entry, RecordedCaller, read_header


@dataclass(slots=True)
class Found:
    theirs: list[Path] = field(default_factory=list)
    # Why each file or folder that may be theirs could not be searched or deleted.
    problems: list[str] = field(default_factory=list)

    def delete(self) -> int:
        """Returns how many are gone."""
        before = len(self.problems)
        for path in self.theirs:
            if path.is_symlink():
                self.problems.append(f"{path} is a link to their recording {path.resolve()}.")
                continue
            try:
                path.unlink(missing_ok=True)
            except OSError as error:
                self.problems.append(f"Cannot delete {path}: {error.strerror}.")
        return len(self.theirs) - (len(self.problems) - before)


def find(folder: Path, caller: Caller, conversations: Collection[str]) -> Found:
    """In the folder and those below it. `conversations` are theirs, as far as the ledger knows."""
    if not folder.is_dir():
        raise ConfigError(f"There is no folder of recordings at {folder}.")
    found = Found()

    def cannot_read(error: OSError) -> None:
        found.problems.append(f"Cannot read {error.filename}: {error.strerror}.")

    for parent, _, names in os.walk(folder, onerror=cannot_read):
        for path in sorted(Path(parent, name) for name in names if name.endswith(".jsonl")):
            try:
                if _is_theirs(path, caller, conversations):
                    found.theirs.append(path)
            except OSError as error:
                cannot_read(error)
            except ConfigError:
                found.problems.append(f"{path} cannot be read as a recording, and was left.")
    return found


def _is_theirs(path: Path, caller: Caller, conversations: Collection[str]) -> bool:
    def is_caller(who: RecordedCaller | None) -> bool:
        return who is not None and (who.id, who.tenant) == (caller.id, caller.tenant)

    with path.open("rb") as file:
        # A full disk leaves a file with nothing in it.
        if not file.peek(1):
            return False
        header = read_header(path, file)
        if is_caller(header.caller) or header.conversation in conversations:
            return True
        # Decoding every line of every file would take many times as long as reading them.
        while line := file.readline(MAX_LINE_BYTES):
            if b'"identified"' in line and is_caller(_caller_in(line)):
                return True
    return False


def _caller_in(line: bytes) -> RecordedCaller | None:
    try:
        entry = msgspec.json.decode(line, type=Entry)
    except (ValueError, RecursionError, msgspec.MsgspecError):
        return None
    return entry.caller if entry.kind == "identified" else None
