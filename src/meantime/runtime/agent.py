import asyncio
import os
from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from contextlib import (
    AbstractAsyncContextManager,
    AbstractContextManager,
    AsyncExitStack,
    asynccontextmanager,
)
from typing import Any, Self
from weakref import WeakKeyDictionary

from meantime.audio import clips as audio_clips
from meantime.audio.clips import Clips
from meantime.core import checks
from meantime.core.caller import Caller
from meantime.core.calls import Blocking, Declaration
from meantime.core.context import Context
from meantime.core.errors import ConfigError, Overloaded
from meantime.core.limits import Limits
from meantime.core.outcome import Outcome
from meantime.core.protocols.interpreter import UNDETERMINED, Interpreter
from meantime.core.protocols.model import Model
from meantime.core.protocols.observers import Monitor
from meantime.core.protocols.tts import TTS, NeedsOpening
from meantime.core.usage import Usage
from meantime.core.writes.ledger import Ledger
from meantime.dialogue import given_history
from meantime.engine import language_news
from meantime.engine.instructions import written
from meantime.language.translations import Translations, closest
from meantime.models.by_name import model_named
from meantime.models.failover import MOST_MODELS, Failover, Health
from meantime.models.gemini.model import Gemini
from meantime.models.settings import ModelSettings
from meantime.runtime.conversation import Conversation
from meantime.runtime.engine import Engine
from meantime.runtime.hooks.callbacks import OnEnded, OnEvent
from meantime.runtime.hooks.webhook import Webhook
from meantime.runtime.lag import LagMonitor
from meantime.runtime.output.own_voice import fixed_lines
from meantime.runtime.output.synthesis import Synthesis, checked_tts
from meantime.runtime.recording.recorder import (
    Folder,
    Recorder,
)
from meantime.runtime.voice_driver import VoiceDriver
from meantime.telemetry import cost, measures
from meantime.tools.stages import Prompt, Stage

ModelChoice = ModelSettings | str
Lifespan = AbstractAsyncContextManager[Any] | AbstractContextManager[Any]


class Agent:
    """A voice agent. Building one does no I/O and needs no key; `async with agent` starts it.

    Args:
        instructions: The system instruction, or a function of the caller that returns it.
        tools: `@tool` functions, which may be called in every stage.
        stages: The parts of a call, each with its instructions and tools. It starts in the first.
        model: A `Gemini`, an `OpenAIRealtime`, or a model's id. Or a list of them, which a call
            tries in order, at its start and whenever it loses the one that it has.
        ledger: Where writes are recorded: a SQLAlchemy URL for SQLite or PostgreSQL. By default
            `MEANTIME_LEDGER`, or `sqlite:///meantime.db`.
        policy: The path of a YAML file that overrides the tools' policies.
        limits: Bounds on each conversation.
        greeting: The agent's first words, a function of the caller that returns them, or a
            mapping of either by language.
        lifespan: A function that returns a context manager. What it yields is `ctx.deps`.
        on_undelivered: `on_undelivered(ctx, outcome)` gets, at least once, each outcome of a
            write that the caller did not hear.
        consent_words: More words of consent, as `{"it": {"yes": [...], "no": [...]}}`.
        waiting: False for no waiting lines, clips or tone.
        clips: A folder of WAV files to play while the model cannot speak.
        record: A folder in which to record each conversation, or a function of the caller that
            returns one, or None for no recording.
        record_audio: Whether recordings keep both sides' audio.
        interpreter: What reads answers, read-backs and claims. See `meantime.language`.
        language: The code of the language that calls begin in, such as `es`, or a function of the
            caller that returns one. A tool may change it with `ctx.set_language`.
        tts: Speaks the runtime's own words: `GeminiTTS()`, `PiperTTS()`, or any
            `async (text, language)` that returns 24 kHz mono PCM16.
        on_event: `on_event(ctx, event)` gets each call's events, but for audio, in order.
        on_ended: `on_ended(ctx, call)` gets each call's transcript, writes and statistics.
        webhooks: Each `Webhook` is sent calls' ends, approval requests and writes' outcomes.
    """

    def __init__(
        self,
        instructions: Prompt,
        *,
        tools: Iterable[Callable[..., Any]] = (),
        stages: Iterable[Stage] = (),
        model: ModelChoice | Sequence[ModelChoice] | None = None,
        ledger: str | None = None,
        policy: str | os.PathLike[str] | None = None,
        limits: Limits | None = None,
        greeting: Prompt | Mapping[str, Prompt] | None = None,
        lifespan: Callable[[], Lifespan] | Lifespan | None = None,
        on_undelivered: Callable[[Context, Outcome], Any] | None = None,
        consent_words: Mapping[str, Mapping[str, Sequence[str]]] | None = None,
        waiting: bool = True,
        clips: str | os.PathLike[str] | None = None,
        record: Folder | Callable[[Caller], Any] | None = None,
        record_audio: bool = False,
        interpreter: Interpreter | None = None,
        language: Prompt | None = None,
        tts: TTS | None = None,
        on_event: OnEvent | None = None,
        on_ended: OnEnded | None = None,
        webhooks: Iterable[Webhook] = (),
    ) -> None:
        if not isinstance(clips, str | os.PathLike | None):
            raise ConfigError("clips is the path of a folder of WAV files.")
        self._instructions = _prompt("instructions", instructions)
        self._greeting = greeting
        self._greetings = Translations.of("greeting", greeting or "", _prompt)
        is_code = not (language is None or callable(language))
        self._language = checks.language("language", language) if is_code else language
        self._tts = checked_tts(tts)
        self._synthesis: Synthesis | None = None
        self._known_languages: list[str] = []
        self._consent_words = consent_words
        self._chosen_models = _as_models(model)
        self._health: WeakKeyDictionary[ModelSettings, Health] = WeakKeyDictionary()
        self._lifespan = lifespan
        self._waiting = checks.flag("waiting", waiting)
        self._clips_folder = clips
        self._clips: Clips | None = None
        self._recorder = Recorder(record, audio=record_audio)
        self._lag: LagMonitor | None = None
        self._engine = Engine(
            tools,
            stages=stages,
            ledger=ledger,
            policy=policy,
            limits=limits,
            on_undelivered=on_undelivered,
            on_event=on_event,
            on_ended=on_ended,
            webhooks=webhooks,
            consent_words=consent_words,
            interpreter=interpreter,
        )
        self._engine._own_instructions = instructions
        self._stack: AsyncExitStack | None = None
        self._live: set[VoiceDriver] = set()

    async def __aenter__(self) -> Self:
        await self._start()
        return self

    async def _start(self, ledger: Ledger | None = None, monitor: Monitor | None = None) -> None:
        if self._stack:
            raise RuntimeError("This agent is already running.")
        async with AsyncExitStack() as stack:
            await self._engine._load_tools()
            self._way_to(self._models)
            if monitor is None:
                measures.expect_moves([self._checked(model).name for model in self._models])
            await asyncio.to_thread(self._load_files)
            languages = self._known_languages = self._languages
            if isinstance(self._tts, NeedsOpening):
                await asyncio.to_thread(self._tts._open, languages)
            await self._engine._start(await _enter(stack, self._lifespan), ledger, monitor)
            stack.push_async_exit(self._engine)
            if self._tts:
                runner = self._engine._running
                self._synthesis = Synthesis(self._tts, runner, languages, self._fixed_lines)
                stack.callback(self._synthesis.close)
            self._lag = LagMonitor(self._engine._running.take_blockers)
            stack.callback(self._lag.close)
            stack.push_async_callback(self._recorder.finish)
            stack.push_async_callback(self._end_conversations)
            self._stack = stack.pop_all()

    async def __aexit__(self, *exc_info: object) -> None:
        stack, self._stack = self._stack, None
        if stack:
            await stack.aclose()

    @asynccontextmanager
    async def converse(
        self,
        caller: Caller,
        *,
        history: Iterable[Any] | None = None,
        model: ModelChoice | Sequence[ModelChoice] | None = None,
    ) -> AsyncIterator[Conversation]:
        """Hold one conversation, which ends with the `async with` block.

        Args:
            caller: Who is on the line.
            history: Earlier turns, each `(role, text)`, a mapping with `role` and `text` or
                `parts`, or a `Transcript` event.
            model: Another model, or list of models, for this conversation.
        """
        async with self._converse(caller, history, model, greet=True) as conversation:
            yield conversation

    @asynccontextmanager
    async def _converse(
        self,
        caller: Caller,
        history: Iterable[Any] | None,
        model: ModelChoice | Sequence[ModelChoice] | None,
        *,
        greet: bool,
        stage: str | None = None,
        language: str | None = None,
    ) -> AsyncIterator[Conversation]:
        if not isinstance(caller, Caller):
            raise ConfigError("converse() takes a Caller. For a stranger, pass Caller(None).")
        if self._lag and self._lag.is_overloaded:
            raise Overloaded(
                "The event loop is running late, and another call would harm the rest."
            )
        turns = given_history.turns(history)
        chosen = self._way_to(_as_models(model) or self._models)
        runner, stages = self._engine._running, self._engine._stages
        # A call that goes on from an earlier release may name a stage that has gone.
        stage = stage if stage in stages else next(iter(stages), None)
        own = await written(runner, "instructions", self._instructions, caller)
        of_stage = stages[stage].instructions if stage else None
        stage_words = await written(runner, f"Stage {stage}: instructions", of_stage, caller)
        named = await written(runner, "language", self._language, caller)
        first = checks.language("language", named) if named else None
        # `language` is where an earlier part of the same call had got to.
        language = first if language in (None, UNDETERMINED) else language
        speak = language_news.instruction(language) if language else ""
        greeting_in = language or chosen.capabilities.language or UNDETERMINED
        greetings = self._greetings.pick(greeting_in) if greet else None
        greeting = await written(runner, "greeting", greetings, caller)
        folder = await self._recorder.folder_for(caller, self._engine._running)
        driver = VoiceDriver(self._engine, chosen, caller, self._clips, self._synthesis)
        if language:
            driver.coordinator.begin_in(first or driver.coordinator.language, now_in=language)
        self._live.add(driver)
        try:
            recording = self._recorder.begin(folder, driver.coordinator, caller) if folder else None
            driver.coordinator.stages.begin(stage, own, stage_words, speak)
            expected = _with_others(language, self._known_languages) if language else []
            await driver.start(turns, greeting, recording, expected)
            yield Conversation(driver)
        finally:
            self._live.discard(driver)
            await driver.close("closed")

    @property
    def _model(self) -> ModelSettings:
        return self._models[0]

    @property
    def _models(self) -> list[ModelSettings]:
        return self._chosen_models or [Gemini()]

    def _way_to(self, chosen: list[ModelSettings]) -> Model:
        """For one conversation."""
        models = [self._checked(each) for each in chosen]
        if len(models) == 1:
            return models[0]
        health = [self._health.setdefault(each, Health()) for each in chosen]
        return Failover(list(zip(models, health, strict=True)))

    def _declarations(self, blocking: Blocking) -> list[Declaration]:
        return list(self._engine._toolbox.declarations(blocking).values())

    @property
    def _languages(self) -> list[str]:
        """Those that its calls begin in, as far as that is known, or that it has any words in."""
        named = [*self._greetings.languages, *self._engine._toolbox.languages]
        return _with_others(self._first_language or next(iter(named), "en"), named)

    @property
    def _first_language(self) -> str | None:
        return self._language if isinstance(self._language, str) else self._model_language

    @property
    def _model_language(self) -> str | None:
        return self._checked(self._model).capabilities.language

    def _fixed_lines(self, language: str) -> dict[str, str | None]:
        first = language if callable(self._language) else self._first_language or "en"
        return fixed_lines(self._engine._toolbox, language, first=first, waiting=self._waiting)

    def _load_files(self) -> None:
        if (verbatim := self._engine._toolbox.verbatim) and not self._tts:
            raise ConfigError(
                f"{verbatim[0]} has Confirm(verbatim=True), so the runtime must speak its "
                "read-back. Give the agent tts=GeminiTTS() or tts=PiperTTS()."
            )
        cost.warm_up()
        if self._waiting:
            self._clips = audio_clips.load(self._clips_folder) if self._clips_folder else Clips()

    def _checked(self, chosen: ModelSettings | Model) -> Model:
        model = chosen._new_model() if isinstance(chosen, ModelSettings) else chosen
        prices = model.capabilities.prices
        if self._engine._limits.max_dollars and cost.dollars(model.name, Usage(), prices) is None:
            raise ConfigError(
                f"{model.name} has no listed price. Use max_tokens, not max_dollars, "
                f"or give {type(chosen).__name__}(prices=...)."
            )
        model.check(self._declarations(model.capabilities.blocking))
        return model

    async def _end_conversations(self) -> None:
        await asyncio.gather(*(driver.close("shutdown") for driver in self._live))


def _as_models(given: ModelChoice | Sequence[ModelChoice] | None) -> list[ModelSettings]:
    if given is None:
        return []
    models = [given] if isinstance(given, str) or not isinstance(given, Sequence) else given
    if not 1 <= len(models) <= MOST_MODELS:
        raise ConfigError(f"A list of models holds from 1 to {MOST_MODELS}, not {len(models)}.")
    return [_as_model(model) for model in models]


def _with_others(language: str, others: Iterable[str]) -> list[str]:
    languages = [language]
    for other in others:
        languages += [] if closest(other, languages) else [other]
    return languages


def _prompt(name: str, prompt: object) -> Prompt:
    if not (isinstance(prompt, str) or callable(prompt)):
        raise ConfigError(f"{name} is a string, or a function of the caller.")
    return prompt


def _as_model(model: ModelChoice) -> ModelSettings:
    return model if isinstance(model, ModelSettings | Model) else model_named(model)


async def _enter(stack: AsyncExitStack, lifespan: Callable[[], Lifespan] | Lifespan | None) -> Any:
    if lifespan is None:
        return None
    manager: object = lifespan
    # A class is a factory, though it has the methods of its instances.
    if isinstance(lifespan, type) or not isinstance(
        lifespan, AbstractAsyncContextManager | AbstractContextManager
    ):
        manager = lifespan() if callable(lifespan) else lifespan
    if isinstance(manager, AbstractAsyncContextManager):
        return await stack.enter_async_context(manager)
    if isinstance(manager, AbstractContextManager):
        return stack.enter_context(manager)
    raise ConfigError("lifespan must give a context manager. Add @asynccontextmanager to it.")
