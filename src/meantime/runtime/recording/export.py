"""Turns a recording into a WAV file: the caller on the left, and what they heard on the right."""

import base64
import os
import tempfile
import wave
from array import array
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO

from meantime.core.errors import ConfigError
from meantime.core.pcm import INPUT_RATE, OUTPUT_RATE
from meantime.core.text import lookup
from meantime.runtime.recording.consents import Consent, Consents
from meantime.runtime.recording.reader import Entry, damaged, read_entries, read_header
from meantime.runtime.recording.tracks import AgentTrack, CallerTrack

# A WAV file holds 4 GiB, which is a little over this.
MAX_SECONDS = 12 * 3600
_BLOCK_SECONDS = 10
# Resampled with each block and then cut off, so that the filter has settled at the joins.
_RUN_IN_SAMPLES = 64
# The words of a read-back are noted up to this long before their sound is played.
_LEAD_SECONDS = 0.3

_ESTIMATED = (
    "This recording is from before meantime noted what was played. The right channel is what the "
    "model sent: it lacks waiting audio, and may have speech that the claim guard held back."
)


@dataclass(frozen=True, slots=True)
class Export:
    # Of the conversation's clock.
    start: float
    end: float
    consent: Consent | None
    warnings: list[str]


def export(recording: Path, out: Path, *, write: str | None = None) -> Export:
    """With `write`, an operation's id or its beginning, only its read-back and answer."""
    if out.exists():
        raise ConfigError(f"{out} exists. Remove it, or name another file.")
    with ExitStack() as stack:
        try:
            file = stack.enter_context(recording.open("rb"))
        except OSError as error:
            raise ConfigError(f"Cannot read {recording}: {error.strerror}.") from None
        header = read_header(recording, file)
        if not header.audio:
            raise ConfigError(f"{recording} has no audio. Record with Agent(record_audio=True).")
        if write is not None and not header.tracks:
            raise ConfigError(
                f"{recording} is from before meantime noted what was played, so it cannot show "
                "what a caller agreed to. Export it whole, without --write."
            )
        try:
            out.parent.mkdir(parents=True, exist_ok=True)
            # Beside the output, since the system's own folder may be small or in memory.
            left, right = (
                stack.enter_context(tempfile.TemporaryFile(dir=out.parent)) for _ in range(2)
            )
            call = _Call(CallerTrack(left), AgentTrack(right), has_tracks=header.tracks)
            call.read(recording, file)
            result = call.excerpt(write) if write is not None else call.whole()
            _save(out, call.blocks(result.start, result.end))
        except OSError as error:
            raise ConfigError(f"Cannot write {out}: {error.strerror}.") from None
    return result


class _Call:
    def __init__(self, caller: CallerTrack, agent: AgentTrack, *, has_tracks: bool) -> None:
        self._caller, self._agent, self._has_tracks = caller, agent, has_tracks
        self._consents = Consents()
        self._last = Entry(0.0, "")

    def read(self, path: Path, file: BinaryIO) -> None:
        for number, entry in read_entries(path, file):
            if not all(0 <= at <= MAX_SECONDS for at in (entry.at, entry.starts)):
                raise damaged(path, number, f"its time is not within {MAX_SECONDS // 3600} hours")
            try:
                self._follow(entry) if self._has_tracks else self._estimate(entry)
            except (ValueError, TypeError) as error:
                raise damaged(path, number, error) from None
            self._consents.follow(entry)
            self._last = entry
        self._caller.finish()

    def whole(self) -> Export:
        end = max(self._last.at, self._caller.seconds, self._agent.seconds)
        return Export(0.0, end, None, self._warnings(is_whole=self._last.kind == "ended"))

    def excerpt(self, write: str) -> Export:
        consent = self._consents.find(write)
        start = consent.asked_at
        if consent.read_back_began is not None:
            # Its transcript can lag behind its sound.
            starts = self._agent.speech_starts
            before = bisect_right(starts, consent.read_back_began + _LEAD_SECONDS)
            start = max([start, *starts[before - 1 : before]])
        is_over = consent.closed_at is not None
        end = consent.closed_at if consent.closed_at is not None else self._last.at
        warnings = self._warnings(is_whole=is_over or self._last.kind == "ended")
        return Export(start, end, consent, warnings)

    def blocks(self, start: float, end: float) -> Iterator[bytes]:
        """Stereo frames."""
        # Two of the caller's samples last as long as three of the agent's.
        first, last = round(start * OUTPUT_RATE / 3), round(end * OUTPUT_RATE / 3)
        step = _BLOCK_SECONDS * OUTPUT_RATE // 3
        for at in range(first, last, step):
            size = min(step, last - at)
            frames = array("h", bytes(12 * size))
            frames[0::2] = _resampled(self._caller.file, 2 * at, 2 * size)
            frames[1::2] = array("h", _samples(self._agent.file, 3 * at, 3 * size))
            yield frames.tobytes()

    def _follow(self, entry: Entry) -> None:
        match entry.kind:
            case "microphone":
                self._caller.arrived(_whole(entry.pcm), at=entry.at)
            case "played":
                self._agent.play(_whole(entry.pcm), starts=entry.starts, is_speech=entry.speech)
            case "cleared":
                self._agent.clear(at=entry.at)

    def _estimate(self, entry: Entry) -> None:
        """From the Live API's messages, which are all that the first release kept."""
        if entry.kind == "sent" and (data := lookup(entry.message, "realtimeInput.audio.data")):
            self._caller.arrived(_whole(base64.b64decode(data)), at=entry.at)
        elif entry.kind == "received":
            for part in lookup(entry.message, "serverContent.modelTurn.parts") or ():
                if data := lookup(part, "inlineData.data"):
                    starts = max(entry.at, self._agent.seconds)
                    self._agent.play(_whole(base64.b64decode(data)), starts=starts, is_speech=True)
        elif entry.kind == "ended" or (entry.kind == "heard" and entry.interrupted):
            self._agent.clear(at=entry.at)

    def _warnings(self, *, is_whole: bool) -> list[str]:
        found = [] if self._has_tracks else [_ESTIMATED]
        if not is_whole:
            found.append(f"The recording breaks off at {self._last.at:.1f} s, before the call did.")
        return found


def _whole(pcm: bytes) -> bytes:
    """Half a sample would turn all that follows it into noise."""
    return pcm[: len(pcm) & ~1]


def _samples(file: BinaryIO, first: int, count: int) -> bytes:
    """Silence where the file has nothing."""
    before = max(0, -first)
    file.seek(2 * (first + before))
    return (bytes(2 * before) + file.read(2 * (count - before))).ljust(2 * count, b"\0")


def _resampled(file: BinaryIO, first: int, count: int) -> "array[int]":
    import miniaudio

    pcm = _samples(file, first - _RUN_IN_SAMPLES, count + 2 * _RUN_IN_SAMPLES)
    form = miniaudio.SampleFormat.SIGNED16
    faster = array("h", miniaudio.convert_frames(form, 1, INPUT_RATE, pcm, form, 1, OUTPUT_RATE))
    return faster[_RUN_IN_SAMPLES * 3 // 2 :][: count * 3 // 2]


def _save(out: Path, blocks: Iterator[bytes]) -> None:
    # As private as the recording is.
    with open(out, "xb", opener=partial(os.open, mode=0o600)) as file:
        try:
            with wave.open(file, "wb") as sound:
                sound.setparams((2, 2, OUTPUT_RATE, 0, "NONE", ""))
                for block in blocks:
                    sound.writeframesraw(block)
        except BaseException:
            out.unlink()
            raise
