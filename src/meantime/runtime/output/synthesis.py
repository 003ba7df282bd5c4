"""An agent's `tts`, behind a cache of its fixed lines. Nothing here makes a conversation wait."""

import asyncio
import inspect
import logging
from collections import OrderedDict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import cast

from meantime.core import checks
from meantime.core.errors import ConfigError
from meantime.core.pcm import OUTPUT_BYTES_PER_SECOND, is_audible
from meantime.core.protocols.tts import TTS, SynthesisError
from meantime.dialogue.output.playback import LEAST_AUDIBLE_SHARE
from meantime.engine.runner import Runner, result_within
from meantime.language.translations import base_of, closest

log = logging.getLogger("meantime")

# The longest that a caller is kept waiting for speech, before the model is asked in its place.
PATIENCE_SECONDS = 5.0
_FIXED_LINE_SECONDS = 60.0
_RETRY_SECONDS = 30.0
_PROMPT_SECONDS = 3_600.0
_MOST_AT_ONCE = 64
_MOST_LINES = 1_000
_MAX_KEPT_BYTES = 64 * 2**20
_MAX_SECONDS = 90
_MAX_CHARACTERS = 2_000
# People say about 15. Speech that is this quick has lost some of its words.
_CHARACTERS_PER_SECOND = 50
_PIECE_BYTES = OUTPUT_BYTES_PER_SECOND // 10


@dataclass(slots=True)
class Utterance:
    """Speech that has been asked for. Once it is done, no `pcm` means that it failed."""

    pcm: bytes | None = None
    done_at: float | None = None
    task: asyncio.Task[None] | None = None
    is_prompt: bool = False
    _to_wake: set[Callable[[], None]] = field(default_factory=set)

    @property
    def is_done(self) -> bool:
        return self.done_at is not None

    def when_done(self, wake: Callable[[], None]) -> None:
        if not self.is_done:
            self._to_wake.add(wake)

    def finish(self, now: float) -> None:
        self.done_at = now
        while self._to_wake:
            self._to_wake.pop()()

    def abandon(self) -> None:
        if self.task:
            self.task.cancel()


class Synthesis:
    """`lines(language)` gives the fixed lines of a call in it, each with its own language."""

    def __init__(
        self,
        tts: TTS,
        runner: Runner,
        languages: list[str],
        lines: Callable[[str], Mapping[str, str | None]],
    ) -> None:
        self._tts, self._runner, self._languages, self._lines = tts, runner, languages, lines
        self._clock = asyncio.get_running_loop().time
        self._kept: OrderedDict[tuple[str, str], Utterance] = OrderedDict()
        self._tasks: set[asyncio.Task[None]] = set()
        self._warming: dict[str, asyncio.Task[None]] = {}
        self._forgetting: asyncio.TimerHandle | None = None
        for language in languages:
            self.warm(language)

    def warm(self, language: str) -> None:
        """Make whichever of a language's fixed lines are missing, in the background."""
        language = self._spoken(language)
        if language not in self._warming:
            self._warming[language] = self._own(self._runner.spawn(self._warm(language), "tts"))

    def fixed(self, text: str, language: str) -> Utterance:
        """For words that are the same for every caller. A failure stands for a while."""
        key = text, self._spoken(language)
        kept = self._kept.get(key)
        if kept is None or (not kept.pcm and self._clock() >= self._retry_at(kept)):
            kept = self._kept[key] = self._begin(*key, _FIXED_LINE_SECONDS)
        self._kept.move_to_end(key)
        return kept

    def prompt(self, text: str, language: str) -> Utterance:
        """For a tool's words, which are usually the same for every caller but may name one."""
        utterance = self.fixed(text, language)
        utterance.is_prompt = True
        if self._forgetting is None:
            loop = asyncio.get_running_loop()
            self._forgetting = loop.call_later(_PROMPT_SECONDS, self._forget_prompts)
        return utterance

    def once(self, text: str, language: str) -> Utterance:
        """For words that may hold a caller's data, and so are not kept."""
        return self._begin(text, self._spoken(language), PATIENCE_SECONDS)

    def close(self) -> None:
        if self._forgetting:
            self._forgetting.cancel()
        for task in self._tasks:
            task.cancel()

    def _spoken(self, language: str) -> str:
        """A caller can ask for any region, and each would otherwise have lines of its own."""
        return closest(language, self._languages) or base_of(language)

    def _retry_at(self, failed: Utterance) -> float:
        return float("inf") if failed.done_at is None else failed.done_at + _RETRY_SECONDS

    async def _warm(self, language: str) -> None:
        try:
            # One at a time and no further after a failure, since a service may limit its rate.
            for text, written_in in self._lines(language).items():
                line = self.fixed(text, written_in) if written_in else None
                if line and line.task and not line.is_done:
                    await asyncio.wait([line.task])
                    if not line.pcm:
                        return
        finally:
            del self._warming[language]

    def _begin(self, text: str, language: str, timeout: float) -> Utterance:
        utterance = Utterance()
        if len(self._tasks) >= _MOST_AT_ONCE or len(text) > _MAX_CHARACTERS:
            log.warning("tts was not asked: it is too far behind, or the text is too long.")
            utterance.done_at = self._clock()
        else:
            making = self._make(utterance, text, language, timeout)
            utterance.task = self._own(self._runner.spawn(making, "tts"))
        return utterance

    def _own(self, task: asyncio.Task[None]) -> asyncio.Task[None]:
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _make(self, utterance: Utterance, text: str, language: str, timeout: float) -> None:
        async def ask() -> bytes:
            return checked_speech(await self._tts(text, language), text)

        try:
            utterance.pcm = await result_within(self._runner.spawn(ask(), "tts"), timeout)
        except (SynthesisError, ConfigError) as error:
            log.warning("tts gave no speech: %s.", str(error).rstrip("."))
        except Exception as error:
            # Its message could quote the caller, or a key.
            log.warning("tts gave no speech: %s.", type(error).__name__)
        utterance.finish(self._clock())
        self._forget_oldest()

    def _forget_prompts(self) -> None:
        self._kept = OrderedDict(item for item in self._kept.items() if not item[1].is_prompt)
        self._forgetting = None

    def _forget_oldest(self) -> None:
        size = sum(len(each.pcm or b"") for each in self._kept.values())
        while size > _MAX_KEPT_BYTES or len(self._kept) > _MOST_LINES:
            size -= len(self._kept.popitem(last=False)[1].pcm or b"")


def checked_tts(tts: object) -> TTS | None:
    if tts is None:
        return None
    if isinstance(tts, type):
        raise ConfigError(f"tts takes an instance, as in tts={tts.__name__}().")
    if not (inspect.iscoroutinefunction(tts) or inspect.iscoroutinefunction(type(tts).__call__)):
        raise ConfigError(
            "tts takes GeminiTTS(), PiperTTS(), or an async def of (text, language). "
            "Call a blocking library with asyncio.to_thread."
        )
    checks.callback("tts", tts, "text", "language")
    return cast(TTS, tts)


def checked_speech(pcm: object, text: str) -> bytes:
    """The speech without the silence around it, for which a caller would have to wait."""
    if not isinstance(pcm, bytes | bytearray | memoryview):
        raise SynthesisError(f"it returned a {type(pcm).__name__}, not bytes")
    sound = bytes(pcm)
    if sound.startswith((b"RIFF", b"ID3", b"OggS", b"fLaC")) or len(sound) % 2:
        raise SynthesisError("it must return bare 24 kHz mono PCM16, and not a sound file")
    if len(sound) > _MAX_SECONDS * OUTPUT_BYTES_PER_SECOND:
        raise SynthesisError(f"it returned more than {_MAX_SECONDS} s of sound")
    starts = range(0, len(sound), _PIECE_BYTES)
    heard = [at for at in starts if is_audible(sound[at : at + _PIECE_BYTES])]
    if not heard:
        raise SynthesisError("what it returned is silent")
    audible = min(len(heard) * _PIECE_BYTES, len(sound))
    if (seconds := audible / OUTPUT_BYTES_PER_SECOND) < len(text) / _CHARACTERS_PER_SECOND:
        raise SynthesisError(f"it returned {seconds:.1f} s of sound for {len(text)} characters")
    # A piece is left at each end, since a word may begin or end softly.
    sound = sound[max(0, heard[0] - _PIECE_BYTES) : heard[-1] + 2 * _PIECE_BYTES]
    # Playback would take it for inaudible, and no read-back in it could be agreed to.
    if audible < LEAST_AUDIBLE_SHARE * len(sound):
        raise SynthesisError("what it returned is mostly silent")
    return sound
