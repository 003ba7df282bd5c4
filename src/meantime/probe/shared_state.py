"""What the checks share: the model, the budget, the caller's voice, and what has been learnt."""

import copy
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import miniaudio

from meantime.core.pcm import INPUT_RATE, OUTPUT_BYTES_PER_SECOND, OUTPUT_RATE
from meantime.core.text import Json
from meantime.models.gemini.dialler import Dialler
from meantime.models.gemini.model import Gemini
from meantime.probe.budget import MAX_OUTPUT_TOKENS, Budget
from meantime.probe.session import ProbeSession, Unclear

_QUESTION = "Hello, are you still there? Can you hear me?"
_VOICE_SECONDS = 1, 10


class SharedState:
    def __init__(self, model: Gemini, budget: Budget) -> None:
        # A check that finds a setting that works leaves it here, for the checks after it.
        self.model = _bounded(model)
        self.has_connected = self.scripted = False
        self._budget = budget
        self._voice: bytes | None = None

    @property
    def dialler(self) -> Dialler:
        return Dialler(self.model)

    def model_with(self, setting: str, value: object) -> Gemini:
        model = copy.copy(self.model)
        setattr(model, f"_{setting}", value)
        return model

    @asynccontextmanager
    async def session(
        self,
        *,
        blocking: bool | None = None,
        history: list[Json] | None = None,
        model: Gemini | None = None,
        parameters: Json | None = None,
    ) -> AsyncIterator[ProbeSession]:
        """By default its tool blocks if the model allows."""
        dialler = Dialler(model or self.model)
        if blocking is None:
            blocking = dialler.profile.blocking != "never"
        session = ProbeSession(
            dialler, self._budget.new_session(), blocking=blocking, parameters=parameters or {}
        )
        try:
            await session.dial(history or [])
            self.has_connected, self.scripted = True, session.scripted
            yield session
        finally:
            await session.hang_up()

    async def voice(self) -> bytes:
        """A question to speak as the caller. The model records it."""
        if self._voice is None:
            async with self.session() as session:
                pcm = (await session.repeat(_QUESTION)).pcm
            least, most = _VOICE_SECONDS
            if not least <= len(pcm) / OUTPUT_BYTES_PER_SECOND <= most:
                raise Unclear("The model did not record a usable question for the caller to ask.")
            self._voice = as_input(pcm)
        return self._voice


def as_input(speech: bytes) -> bytes:
    kind = miniaudio.SampleFormat.SIGNED16
    return bytes(miniaudio.convert_frames(kind, 1, OUTPUT_RATE, speech, kind, 1, INPUT_RATE))


def _bounded(model: Gemini) -> Gemini:
    """The same model, in English, with short replies and nothing that is billed apart."""
    twin = copy.copy(model)
    settings = twin._settings = copy.deepcopy(model._settings)
    for name in ("tools", "avatarConfig"):
        settings.pop(name, None)
    generation = settings["generationConfig"]
    generation.get("speechConfig", {}).pop("languageCode", None)
    settings["inputAudioTranscription"].pop("languageCodes", None)
    generation["maxOutputTokens"] = MAX_OUTPUT_TOKENS
    return twin
