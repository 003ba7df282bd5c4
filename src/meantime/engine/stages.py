"""One conversation's stage and instructions, and whether the model has been given them."""

import asyncio
import logging
from collections.abc import Callable, Mapping
from dataclasses import replace

from meantime.core import checks, events
from meantime.core.caller import Caller
from meantime.core.calls import Answer
from meantime.core.errors import ConfigError
from meantime.core.protocols.model import Capabilities, Configuration
from meantime.dialogue import notices
from meantime.dialogue.notices import Notice
from meantime.engine import instructions
from meantime.engine.runner import Runner
from meantime.tools.stages import Prompt, Stage
from meantime.tools.toolbox import Toolbox

log = logging.getLogger("meantime")


class Stages:
    """An agent without stages has one too, since its instructions may follow the caller."""

    def __init__(
        self,
        stages: Mapping[str, Stage],
        own: Prompt,
        toolbox: Toolbox,
        runner: Runner,
        caller: Callable[[], Caller],
        clock: Callable[[], float],
        emit: Callable[[events.Event], None],
        wake: Callable[[], None],
    ) -> None:
        self.name = next(iter(stages), None)
        self.on_change: Callable[[], None] = lambda: None
        self.on_new_instructions: Callable[[str], None] = lambda text: None
        # Whether the model takes a new setup in mid-call. If not, it is told with a result.
        self.changes_setup = False
        self._stages, self._toolbox, self._runner = stages, toolbox, runner
        self._caller, self._clock, self._emit, self._wake = caller, clock, emit, wake
        self._own, self._language_rule = own, ""
        self._words = self._worded("", self._fixed_words)
        # What the session began with, what it has been given since, and what the last dial had.
        self._first_words = self._given = self._dialled = self._words
        # The stage that each unfinished write has asked for.
        self._after_writes: dict[str, str] = {}
        self._writing: asyncio.Task[None] | None = None
        self._asked_by: str | None = None
        self._carried_by: str | None = None
        # A resumed session may have lost them, which is not worth a turn of its own.
        self._is_in_doubt = False

    def begin(self, name: str | None, own_words: str, stage_words: str, language_rule: str) -> None:
        """Before the model is dialled, with the instructions as written for this caller."""
        self.name, self._language_rule = name, language_rule
        self._take(own_words, stage_words)
        self._first_words = self._given = self._words

    def check(self, name: str) -> None:
        if not self._stages:
            raise ConfigError("ctx.enter_stage needs stages: pass stages=[Stage(...), ...].")
        if name not in self._stages:
            raise ConfigError(
                f"There is no stage {name!r}. {checks.suggestion(name, self._stages)}"
            )

    def observe(self, event: events.Event) -> None:
        match event:
            case events.Reconnected(resumed=resumed):
                if self.changes_setup or not resumed:
                    self._first_words = self._given = self._dialled
                # A resumed session may be older than the last answer, and may ignore its new setup.
                self._is_in_doubt = self._given != self._first_words
            case events.WriteChanged(operation_id=key) if key in self._after_writes:
                if event.outcome.status in ("ok", "failed"):
                    self.enter(self._after_writes.pop(key), asked_by=event.tool)

    def enter_after(self, operation_id: str, name: str) -> None:
        self._after_writes[operation_id] = name

    def announce(self, previous: str | None = None) -> None:
        if self.name:
            self._emit(events.StageChanged(at=self._clock(), stage=self.name, previous=previous))

    def enter(self, name: str, *, asked_by: str | None) -> None:
        if name == self.name:
            return
        previous, self.name, self._asked_by = self.name, name, asked_by
        self.announce(previous)
        self._take(self._words.own, self._fixed_words)
        self.on_change()
        self.rewrite()

    def rewrite(self) -> None:
        """Call the instructions that are functions again: the caller or the stage has changed."""
        if callable(self._own) or callable(self._prompt):
            self.close()
            self._writing = self._runner.spawn(self._write(), "the instructions")

    async def written(self) -> None:
        while self._writing:
            await asyncio.wait([self._writing])

    def close(self) -> None:
        writing, self._writing = self._writing, None
        if writing:
            writing.cancel()

    # What the model is given.

    def configuration(self, capabilities: Capabilities) -> Configuration:
        """A model that keeps its first setup must be given every stage's tools in it."""
        self._dialled = self._words
        tools = [
            declaration
            for name, declaration in self._toolbox.declarations(capabilities.blocking).items()
            if not (capabilities.changes_setup and (tool := self._toolbox.get(name)))
            or tool.is_in(self.name)
        ]
        may_change = bool(self._stages) or callable(self._own)
        whole = instructions.whole(
            self._words, self._language_rule, self._toolbox, may_change=may_change
        )
        return Configuration(whole, tools)

    def take_configuration(self, capabilities: Capabilities) -> Configuration | None:
        if not self.changes_setup or self._words == self._given:
            return None
        self._given = self._words
        self._wake()
        return self.configuration(capabilities)

    @property
    def has_news(self) -> bool:
        return self._writing is not None or self._words != self._given

    @property
    def is_due(self) -> bool:
        return self._writing is None and self._words != self._given

    def with_answers(self, answers: list[Answer]) -> list[Answer]:
        able = [answer for answer in answers if not answer.closes_lost_call]
        if not (able and (text := self._take_news())):
            return answers
        carrier = next((answer for answer in able if answer.call.name == self._asked_by), able[0])
        self._carried_by = carrier.call.id
        told = replace(carrier, outcome=replace(carrier.outcome, instructions=text))
        return [told if answer is carrier else answer for answer in answers]

    def with_notice(self, notice: Notice | None) -> Notice | None:
        if not (notice or self.is_due) or not (text := self._take_news()):
            return notice
        notice = notice or Notice(notices.new_instructions())
        return replace(notice, text=notices.with_instructions(notice.text, text))

    def calls_cancelled(self, call_ids: list[str]) -> None:
        """The cancellation crossed the answer that carried the instructions."""
        if self._carried_by in call_ids:
            self._carried_by, self._given = None, instructions.Words(own=self._first_words.own)

    def tell_again(self) -> None:
        self._is_in_doubt = True

    def _take_news(self) -> str | None:
        if self.changes_setup or self._writing or not (self.is_due or self._is_in_doubt):
            return None
        has_own = not self._words.own == self._given.own == self._first_words.own
        self._given, self._is_in_doubt = self._words, False
        return instructions.update(self._words, with_own=has_own)

    @property
    def _prompt(self) -> Prompt:
        return self._stages[self.name].instructions if self.name else ""

    @property
    def _fixed_words(self) -> str:
        return self._prompt if isinstance(self._prompt, str) else ""

    def _worded(self, own: str, stage: str) -> instructions.Words:
        return instructions.Words(own, instructions.of_stage(self.name, stage, self._toolbox))

    def _take(self, own: str, stage: str) -> None:
        self._words = self._worded(own, stage)
        self.on_new_instructions(f"{own} {stage}")
        self._wake()

    async def _write(self) -> None:
        own = await self._words_of("instructions", self._own, self._words.own)
        stage = await self._words_of(f"The instructions of stage {self.name}", self._prompt, "")
        self._writing = None
        self._take(own, stage)

    async def _words_of(self, name: str, prompt: Prompt, otherwise: str) -> str:
        try:
            return await instructions.written(self._runner, name, prompt, self._caller())
        except Exception:
            log.exception("%s could not be written for this caller. The call goes on.", name)
            return otherwise
