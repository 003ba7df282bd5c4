"""What the tools of one conversation share."""

import asyncio
import logging
import threading
from collections.abc import Callable, Mapping
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

from meantime.core import events
from meantime.core.caller import Caller
from meantime.core.calls import TransferRequest
from meantime.core.context import Context
from meantime.core.errors import ConfigError
from meantime.core.limits import Limits
from meantime.core.outcome import Outcome
from meantime.core.text import sendable, shortened
from meantime.dialogue.consent.digit_entry import DigitRequest
from meantime.dialogue.turns.caller import CallerTurns
from meantime.engine import outcomes
from meantime.engine.concurrency import Slots
from meantime.engine.digits import Digits
from meantime.engine.interpreting import Interpreting
from meantime.engine.runner import Runner
from meantime.engine.stages import Stages
from meantime.engine.task_table import TaskTable
from meantime.language.translations import Translations
from meantime.tools import context_use
from meantime.tools.consent import CHANNELS
from meantime.tools.decorator import Tool
from meantime.tools.stages import Prompt, Stage
from meantime.tools.toolbox import Toolbox

log = logging.getLogger("meantime")

_MAX_PROGRESS = 300


class Scope:
    """`emit` receives every event. `wake` asks the owner to look for notices and deadlines."""

    def __init__(
        self,
        conversation_id: str,
        caller: Caller,
        *,
        runner: Runner,
        interpreting: Interpreting,
        toolbox: Toolbox,
        stages: Mapping[str, Stage],
        instructions: Prompt,
        limits: Limits,
        deps: Any,
        clock: Callable[[], float],
        emit: Callable[[events.Event], None],
        wake: Callable[[], None],
    ) -> None:
        self.on_new_caller: Callable[[Caller], None] = lambda before: None
        self.on_leave: Callable[[str, TransferRequest | None], None] = lambda *_: None
        self.agent_is_mid_utterance: Callable[[], bool] = bool
        self.leaving_call: str | None = None
        self.wake = wake
        self.caller = caller
        # A stranger's writes are known by their call's first conversation, however many follow.
        self.first_conversation_id = conversation_id
        self.runner = runner
        self.interpreting = interpreting
        # What a text that has no translations is taken to be written in.
        self.first_language = interpreting.language
        # Whether results name the language, which they do once the application has named one.
        self.tells_language = False
        self.on_new_language: Callable[[], None] = lambda: None
        self.turns = CallerTurns()
        # The ways to confirm that reach us, and whether the application may show a read-back.
        self.ways = frozenset(CHANNELS)
        self.has_screen = True
        self.limits = limits
        self.clock = clock
        self.emit = emit
        self.task_table = TaskTable(conversation_id, self.turns, emit)
        self.digits = Digits(clock, emit, wake, expected=toolbox.may_collect_digits)
        self.stages = Stages(
            stages, instructions, toolbox, runner, lambda: self.caller, clock, emit, wake
        )
        self.parallel = Slots(limits.max_parallel_tools)
        self._deps = deps
        self.state: dict[str, Any] = {}
        self._loop = asyncio.get_running_loop()
        self._thread = threading.get_ident()

    def context(self, call_id: str) -> Context:
        ctx = Context(
            self.caller,
            deps=self._deps,
            state=self.state,
            conversation_id=self.task_table.conversation_id,
            call_id=call_id,
        )
        ctx._host, ctx._first_conversation_id = self, self.first_conversation_id
        return ctx

    @property
    def stage(self) -> str | None:
        return self.stages.name

    def enter_stage(self, ctx: Context, name: str) -> None:
        """A read's request waits on its context until the read ends."""
        self.stages.check(name)
        if ctx.idempotency_key:
            self._on_loop(self.stages.enter_after, ctx.idempotency_key, name)
        elif ctx._countdown is None:
            raise ConfigError("Only a tool's own function may call ctx.enter_stage.")

    async def collect_digits(
        self, ctx: Context, prompt: object, length: int | None, end: str | None, timeout: float
    ) -> str:
        requests = Translations.of(
            "prompt", prompt, lambda _, each: DigitRequest.checked(each, length, end, timeout)
        )
        language = requests.language_for(self.language)
        request = replace(requests.pick(language), language=language)
        if ctx._countdown is None or threading.get_ident() != self._thread:
            raise ConfigError(context_use.DIGITS_ARE_FOR_READS)
        if (task := self.task_table.find(ctx.call_id)) is None:
            raise ConfigError("ctx.collect_digits was called after its tool had ended.")
        # A fault in the tool's own system is no reason to ask the caller again.
        if ctx._keyed_before and ctx._keyed_before[0][0] == request:
            _, digits = ctx._keyed_before.pop(0)
        else:
            with ctx._countdown.paused():
                digits = await self.digits.collect(ctx, task.call.name, request)
        ctx._keyed.append((request, digits))
        return digits

    def identify(self, caller: Caller) -> None:
        before, self.caller = self.caller, caller
        if before != caller:
            self._on_loop(self.stages.rewrite)
        if (before.id, before.tenant) != (caller.id, caller.tenant):
            self._on_loop(self.on_new_caller, before)

    @property
    def language(self) -> str:
        return self.interpreting.language

    def begin_in(self, language: str) -> None:
        self.first_language = self.interpreting.language = language
        self.tells_language = True

    def set_language(self, language: str) -> None:
        before, self.interpreting.language = self.language, language
        self.tells_language = True
        if language != before:
            self._on_loop(self._report_language, language)

    def with_language(self, outcome: Outcome) -> Outcome:
        """For the model, which may have lost or forgotten the result that changed it."""
        return replace(outcome, language=self.language) if self.tells_language else outcome

    def _report_language(self, language: str) -> None:
        self.emit(events.LanguageChanged(at=self.clock(), language=language))
        self.on_new_language()

    def progress(self, call_id: str, text: str) -> None:
        self._on_loop(self._report_progress, call_id, sendable(shortened(text, _MAX_PROGRESS)))

    def business_result(self, call_id: str, name: str) -> None:
        self._on_loop(self._report_business_result, call_id, name)

    def leave(self, call_id: str, transfer: TransferRequest | None) -> None:
        self.leaving_call = call_id
        self._on_loop(self.on_leave, call_id, transfer)

    def _report_business_result(self, call_id: str, name: str) -> None:
        task = self.task_table.recall(call_id)
        now, tool = self.clock(), task.call.name if task else ""
        self.emit(events.BusinessResult(at=now, call_id=call_id, tool=tool, name=name))

    def _report_progress(self, call_id: str, text: str) -> None:
        # A write runs under the call that proposed it, which was answered long ago.
        if task := self.task_table.recall(call_id):
            now, tool = self.clock(), task.call.name
            self.emit(events.ToolProgress(at=now, call_id=call_id, tool=tool, text=text))

    def _on_loop(self, action: Callable[..., None], *args: Any) -> None:
        if threading.get_ident() == self._thread:
            action(*args)
        else:
            self._loop.call_soon_threadsafe(action, *args)


def role_denial(tool: Tool, caller: Caller) -> Outcome | None:
    if caller.id is None and not tool.policy.anonymous:
        return outcomes.UNIDENTIFIED
    if tool.policy.roles and not tool.policy.roles & caller.roles:
        return outcomes.DENIED
    return None


async def is_allowed(runner: Runner, tool: Tool, ctx: Context, args: SimpleNamespace) -> bool:
    """The resource permission. A rule that raises or never answers denies."""
    if tool.policy.allow is None:
        return True
    try:
        return bool(await runner.call(tool.policy.allow, ctx, args, timeout=tool.policy.timeout))
    except Exception:
        log.warning("The allow rule of %s gave no answer: denied.", tool.name, exc_info=True)
        return False
