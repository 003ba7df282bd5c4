import asyncio
import os
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any, Self

from meantime.core import checks, events
from meantime.core.caller import Caller
from meantime.core.context import Context
from meantime.core.errors import ConfigError
from meantime.core.limits import Limits
from meantime.core.outcome import Outcome
from meantime.core.protocols.interpreter import UNDETERMINED, Interpreter
from meantime.core.protocols.model import Capabilities
from meantime.core.protocols.observers import Monitor, Watcher
from meantime.core.writes.ledger import DEFAULT_FILE, Ledger
from meantime.dialogue.consent.answers import AnswerRules
from meantime.engine import language_news
from meantime.engine.background import stranded
from meantime.engine.background.executor import Executor
from meantime.engine.background.recovery import Recovery
from meantime.engine.dispatcher import Dispatcher
from meantime.engine.instructions import Words, of_stage, whole
from meantime.engine.interpreting import Interpreting
from meantime.engine.runner import Runner
from meantime.engine.scope import Scope
from meantime.engine.writes.admission import Writes
from meantime.language import LearnedInterpreter, classifier
from meantime.runtime.hooks.callbacks import OnEnded, OnEvent
from meantime.runtime.hooks.settings import Hooks
from meantime.runtime.hooks.webhook import Webhook
from meantime.tools.stages import Prompt, Stage, by_name
from meantime.tools.toolbox import Toolbox


class Engine:
    """The tool runtime alone, without a model. Start it with `async with`.

    The arguments are those of `Agent`, with `deps` in place of `lifespan`.
    """

    def __init__(
        self,
        tools: Iterable[Callable[..., Any]] = (),
        *,
        stages: Iterable[Stage] = (),
        ledger: str | None = None,
        policy: str | os.PathLike[str] | None = None,
        limits: Limits | None = None,
        deps: Any = None,
        on_undelivered: Callable[[Context, Outcome], Any] | None = None,
        consent_words: Mapping[str, Mapping[str, Sequence[str]]] | None = None,
        interpreter: Interpreter | None = None,
        language: str | None = None,
        on_event: OnEvent | None = None,
        on_ended: OnEnded | None = None,
        webhooks: Iterable[Webhook] = (),
    ) -> None:
        if not isinstance(ledger, str | None):
            raise ConfigError("ledger is a URL in a string, such as sqlite:///meantime.db.")
        checks.function("on_undelivered", on_undelivered)
        if not isinstance(policy, str | os.PathLike | None):
            raise ConfigError("policy is the path of a YAML file.")
        if not isinstance(limits, Limits | None):
            raise ConfigError("limits takes Limits(...).")
        if isinstance(interpreter, type) or not isinstance(interpreter, Interpreter | None):
            raise ConfigError(
                "interpreter takes an object with the async methods answer, states and claims, "
                "such as ChatInterpreter(...)."
            )
        self._stages = by_name(stages)
        self._as_written = Toolbox.of(tools, self._stages.values())
        self._as_written.check_stage_names(self._stages)
        # An `Agent` puts its own here.
        self._own_instructions: Prompt = ""
        self._language = None if language is None else checks.language("language", language)
        self._policy = policy
        self._limits = limits or Limits()
        self._deps = deps
        self._loaded: Toolbox | None = None
        self._ledger_url = ledger
        self._on_undelivered = on_undelivered
        self._hooks = Hooks(on_event, on_ended, webhooks)
        self._answer_rules = AnswerRules(consent_words)
        self._interpreter = interpreter or LearnedInterpreter()
        self._observers: list[Watcher] = []
        # Each ends a conversation that an adapter has open.
        self._on_stop: set[Callable[[], Awaitable[None]]] = set()
        self._runner: Runner | None = None
        self._executor: Executor | None = None
        self._stack = AsyncExitStack()

    @property
    def instructions(self) -> str:
        """The rules to add to the model's system instruction."""
        speak = language_news.instruction(self._language) if self._language else ""
        stage = ""
        if first := next(iter(self._stages.values()), None):
            if callable(first.instructions):
                raise ConfigError(
                    f"Stage {first.name}: the first stage's instructions go into "
                    "engine.instructions, which has no caller. Make them a string."
                )
            stage = of_stage(first.name, first.instructions, self._toolbox)
        may_change = bool(self._stages) or callable(self._own_instructions)
        return whole(Words(stage=stage), speak, self._toolbox, may_change=may_change)

    async def __aenter__(self) -> Self:
        await self._start(self._deps)
        return self

    async def _start(
        self, deps: Any, ledger: Ledger | None = None, monitor: Monitor | None = None
    ) -> None:
        """A ledger or monitor that is not given is opened here, and closed with the engine."""
        if self._runner:
            raise RuntimeError("This engine is already running.")
        self._deps = deps
        await self._load_tools()
        await asyncio.to_thread(classifier.load_all)
        async with AsyncExitStack() as stack:
            runner = Runner(monitor or self._open_telemetry(stack))
            has_writes = any(tool.policy.is_write for tool in self._toolbox)
            is_needed = has_writes or bool(self._hooks.webhooks)
            opened = None if ledger else await self._open_ledger(stack, is_needed)
            ledger = opened or (ledger if is_needed else None)
            stack.push_async_callback(runner.close)
            # Before the writes' drain on the stack, so that the last outcomes are sent too.
            for watcher in await self._hooks.start(stack, runner, ledger):
                self._observers.append(watcher)
                stack.callback(self._observers.remove, watcher)
            if opened:
                runner.spawn(stranded.report(self._toolbox, opened), "the check of stored writes")
            if ledger:
                self._executor = Executor(ledger, self._toolbox, runner, self._limits, deps)
                recovery = Recovery(self._executor, self._on_undelivered)
                stack.push_async_callback(recovery.drain, self._limits.max_drain_seconds)
                stack.push_async_callback(self._executor.durable_waits.stop)
            self._runner, self._stack = runner, stack.pop_all()

    async def __aexit__(self, *exc_info: object) -> None:
        try:
            await asyncio.gather(*(stop() for stop in self._on_stop))
        finally:
            self._runner = self._executor = None
            await self._stack.aclose()

    async def _load_tools(self) -> None:
        """On a thread, since it may wait for an MCP server to list its tools."""
        self._loaded = await asyncio.to_thread(self._as_written.with_policy, self._policy)

    def _open_telemetry(self, stack: AsyncExitStack) -> Monitor:
        # Imported here to keep OpenTelemetry out of `import meantime`.
        from meantime.telemetry.monitor import Telemetry

        writes = {tool.name for tool in self._toolbox if tool.policy.is_write}
        telemetry = Telemetry(self._toolbox.declarations("per_tool"), writes)
        self._observers.append(telemetry.watch)
        stack.callback(self._observers.remove, telemetry.watch)
        return telemetry

    async def _open_ledger(self, stack: AsyncExitStack, is_needed: bool) -> Ledger | None:
        """An agent that needs no ledger makes none, but sees to one that is there."""
        is_named = self._ledger_url or os.environ.get("MEANTIME_LEDGER")
        if not (is_needed or is_named or await asyncio.to_thread(Path(DEFAULT_FILE).exists)):
            return None
        # SQLAlchemy is slow to import.
        from meantime.ledger.async_store import AsyncStore

        try:
            ledger = AsyncStore(self._ledger_url)
            stack.push_async_callback(ledger.close)
            await ledger.open(create=is_needed)
        except ConfigError:
            if is_needed:
                raise
            return None
        return ledger

    @property
    def _toolbox(self) -> Toolbox:
        if self._loaded is None:
            self._loaded = self._as_written.with_policy(self._policy)
        return self._loaded

    @property
    def _running(self) -> Runner:
        if self._runner is None:
            raise RuntimeError("Start the agent first: async with agent, agent.converse(...).")
        return self._runner

    def _dispatcher(
        self,
        conversation_id: str,
        caller: Caller,
        capabilities: Capabilities,
        *,
        clock: Callable[[], float],
        emit: Callable[[events.Event], None],
        wake: Callable[[], None],
    ) -> Dispatcher:
        scope = Scope(
            conversation_id,
            caller,
            runner=self._running,
            interpreting=Interpreting(
                self._interpreter,
                default=LearnedInterpreter(),
                language=capabilities.language or UNDETERMINED,
                runner=self._running,
                wake=wake,
            ),
            toolbox=self._toolbox,
            stages=self._stages,
            instructions=self._own_instructions,
            limits=self._limits,
            deps=self._deps,
            clock=clock,
            emit=emit,
            wake=wake,
        )
        if self._language:
            scope.begin_in(self._language)
        writes = Writes(scope, self._executor, self._answer_rules) if self._executor else None
        return Dispatcher(self._toolbox, scope, capabilities.blocking, writes)
