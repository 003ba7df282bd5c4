"""Reads the file that `Agent(record=...)` writes."""

import codecs
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from meantime.core.errors import ConfigError
from meantime.core.text import Json
from meantime.runtime.recording.file import FORMAT, VERSION

# Twice the largest message that the client takes.
MAX_LINE_BYTES = 2**25
_UNREADABLE = (ValueError, RecursionError, msgspec.MsgspecError)


class RecordedCaller(msgspec.Struct):
    id: str | None
    roles: list[str] = []
    tenant: str | None = None
    claim_names: list[str] = []


class Header(msgspec.Struct):
    conversation: str
    caller: RecordedCaller
    audio: bool = False
    tracks: bool = False


class Entry(msgspec.Struct):
    """Kinds and fields that a later release adds are passed over."""

    at: float
    kind: str
    message: Json = {}
    text: str = ""
    interrupted: bool = False
    key: str = ""
    accept: bool = True
    operation: str = ""
    status: str = ""
    approvals: int = 0
    count: int = 0
    reason: str | None = None
    tool: str = ""
    by: str = ""
    read_back_began: float | None = None
    caller: RecordedCaller | None = None
    pcm: bytes = b""
    starts: float = 0.0
    speech: bool = False


class _Label(msgspec.Struct):
    format: Any = None
    version: Any = None


def read_header(path: Path, file: BinaryIO) -> Header:
    line = file.readline(MAX_LINE_BYTES).removeprefix(codecs.BOM_UTF8)
    try:
        label = msgspec.json.decode(line, type=_Label)
    except _UNREADABLE:
        label = _Label()
    if label.format != FORMAT:
        raise ConfigError(
            f"{path} does not begin as a recording does. Give the file as Agent(record=...) wrote "
            "it: UTF-8, with one JSON object on each line, and its first line kept."
        )
    if label.version != VERSION:
        raise ConfigError(
            f"{path} is a recording of version {label.version!r:.20}, and this meantime reads "
            f"version {VERSION}. Use the meantime that wrote it, or a later one."
        )
    try:
        return msgspec.json.decode(line, type=Header)
    except _UNREADABLE as error:
        raise damaged(path, 1, error) from None


def read_entries(path: Path, file: BinaryIO) -> Iterator[tuple[int, Entry]]:
    """Each line after the header, with its number."""
    now = 0.0
    for number in count(2):
        if not (line := file.readline(MAX_LINE_BYTES)):
            return
        if line.isspace():
            continue
        try:
            entry = msgspec.json.decode(line, type=Entry)
        except _UNREADABLE as error:
            # A crash or a full disk leaves half a line at the end.
            is_json = isinstance(error, msgspec.ValidationError)
            if not (is_json or file.read(MAX_LINE_BYTES).strip()):
                return
            joined = FORMAT.encode() in line
            cause = "another recording begins; give one at a time" if joined else error
            raise damaged(path, number, cause) from None
        if entry.at < now:
            raise damaged(path, number, "its time is before that of the line above")
        now = entry.at
        yield number, entry


def damaged(path: Path, line: int, cause: object) -> ConfigError:
    return ConfigError(f"{path}, line {line} is damaged: {cause}.")
