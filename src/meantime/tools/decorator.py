"""`@tool`: marks a function as a tool, and refuses at once one that could not work."""

import functools
import inspect
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Literal, TypeVar, cast

from meantime.core.errors import ConfigError
from meantime.tools import context_use
from meantime.tools.consent import Approval, Confirm
from meantime.tools.policy import Callback, Policy, make_policy
from meantime.tools.results.output import OutputFilter
from meantime.tools.risk import Risk
from meantime.tools.signature import Signature

F = TypeVar("F", bound=Callable[..., Any])

MARK = "__meantime_tool__"
# On a function whose parameters come from somewhere other than its type hints.
SIGNATURE = "__meantime_signature__"
REPLACES_PREVIOUS = "replaces_previous"
CANCEL_LOOKUP = "cancel_lookup"
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_.:-]{0,127}")


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    function: Callable[..., Any]
    signature: Signature
    output: OutputFilter
    # What the developer set, kept so that a policy file can change the risk underneath it.
    options: Mapping[str, Any]
    policy: Policy
    # The stages that it may be called in. Empty for all.
    stages: frozenset[str] = frozenset()

    def is_in(self, stage: str | None) -> bool:
        return not self.stages or stage in self.stages

    def __post_init__(self) -> None:
        if self.policy.is_write and self.signature.has_varying_default:
            raise ConfigError(
                "a default_factory could make each repeat of this write look new. Give the "
                "argument a fixed default, and work out the value inside the tool."
            )


@dataclass(frozen=True, slots=True)
class Deferred:
    """Marks a tool that takes I/O to define. `load` blocks, and returns a `@tool` function."""

    load: Callable[[], Callable[..., Any]]
    stages: frozenset[str] = frozenset()


def tool(
    risk: Risk,
    *,
    name: str | None = None,
    timeout: float | timedelta | None = None,
    retries: int | None = None,
    concurrency: int | None = None,
    blocking: bool | None = None,
    scheduling: Literal["when_idle", "interrupt", "silent"] | None = None,
    roles: Iterable[str] | None = None,
    allow: Callback | None = None,
    anonymous: bool | None = None,
    expose: Iterable[str] | None = None,
    latest_wins: bool | None = None,
    waiting: Iterable[str] | Mapping[str, Iterable[str]] | Literal[False] | None = None,
    claims: Iterable[str] | Mapping[str, Iterable[str]] | None = None,
    guard: Literal["cut", "hold", "off", False] | None = None,
    prepare: Callback | None = None,
    confirm: str | Mapping[str, str] | Confirm | bool | None = None,
    approval: Approval | Literal[False] | None = None,
    identity: Iterable[str] | None = None,
    formerly: Iterable[str] | None = None,
    resource: str | Callback | None = None,
    repeat: Literal["confirm", "never", "allow"] | None = None,
    idempotent: bool | None = None,
    reconcile: Callback | None = None,
) -> Callable[[F], F]:
    """Offer an `async def` or `def` function to the model. It can still be called directly.

    The schema comes from the type hints and the docstring. An option left out takes the default
    of the risk class. `waiting`, `claims` and `confirm` also take a mapping by language.

    Args:
        risk: What the tool can do to the world.
        name: The name that the model sees. By default the function's.
        timeout: Seconds from dispatch, covering every attempt.
        retries: Further attempts after an exception other than `ToolError`.
        concurrency: Runs at once in this process, across conversations.
        blocking: Whether the model waits in silence for the result.
        scheduling: When the model speaks about a non-blocking result.
        roles: The caller needs one of these.
        allow: `allow(ctx, args)` says whether this caller may use these arguments.
        anonymous: Whether `Caller(None)` may use the tool.
        expose: The only fields of the result that leave the tool, as dotted paths.
        latest_wins: Whether a call from a later caller turn replaces a pending one.
        waiting: Lines for the agent to say while the tool runs, or False for none.
        claims: Phrases that the agent must not say before the tool has succeeded.
        guard: What happens to such a claim: `cut`, `hold` or `off`.
        prepare: `prepare(ctx, args)` looks up what the write would do, and changes nothing. Its
            values fill the read-back and are `ctx.prepared`. A `ToolError` refuses the request.
        confirm: A read-back template, a `Confirm`, or False for a write without consent.
        approval: Who must approve the write, or False for nobody.
        identity: The arguments that make two requests the same write. By default all.
        formerly: Earlier names of this write, whose stored operations are its own.
        resource: An argument's name, a template, or `resource(ctx, args)`. Writes that share
            the value run in order.
        repeat: For a repeat of a finished write: `confirm` it as another, `never`, or `allow`.
        idempotent: Whether the remote system honours `ctx.idempotency_key`.
        reconcile: `reconcile(ctx, args)` returns the write's result if it happened, and raises
            `NoResults` if it certainly did not.
    """
    options = {key: value for key, value in locals().items() if value is not None}
    if not isinstance(risk, Risk):
        classes = ", ".join(f"Risk.{member.name}" for member in Risk)
        raise ConfigError(f"@tool needs a risk class, as in @tool(Risk.READ_SLOW): {classes}.")
    options.pop("name", None)
    options.pop("expose", None)

    def decorate(function: F) -> F:
        tool_name = name if name is not None else getattr(function, "__name__", "")
        try:
            _check_function(tool_name, function)
            scope = sys._getframe(1).f_locals
            signature = getattr(function, SIGNATURE, None) or Signature(function, scope)
            if REPLACES_PREVIOUS in signature.names:
                raise ConfigError(f"parameter {REPLACES_PREVIOUS} is reserved. Rename it.")
            output = OutputFilter(expose, signature.returns)
            policy = make_policy(options, signature.names)
            context_use.check_digits(function, policy)
            # The mark goes on a wrapper, so that one function can serve as two tools.
            marked = _wrapped(function)
            setattr(marked, MARK, Tool(tool_name, marked, signature, output, options, policy))
        except ConfigError as error:
            raise ConfigError(f"Tool {tool_name}: {error}") from None
        return cast(F, marked)

    return decorate


def _check_function(name: object, function: object) -> None:
    if not callable(function):
        raise ConfigError("@tool goes on a function.")
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise ConfigError("a tool returns one result. Use ctx.progress() in place of yield.")
    if not (isinstance(name, str) and _NAME.fullmatch(name)):
        raise ConfigError(
            "a name starts with a letter or _, goes on with ASCII letters, digits or _ . : -, "
            "and has at most 128 characters. Pass name=."
        )
    if name == CANCEL_LOOKUP:
        raise ConfigError("that name is a built-in tool's. Pass name=.")


def _wrapped(function: Callable[..., Any]) -> Callable[..., Any]:
    async def call_async(*args: Any, **kwargs: Any) -> Any:
        return await function(*args, **kwargs)

    def call(*args: Any, **kwargs: Any) -> Any:
        return function(*args, **kwargs)

    return functools.wraps(function)(call_async if inspect.iscoroutinefunction(function) else call)
