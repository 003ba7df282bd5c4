"""Finds what a function's own code asks of its context, so that a mistake can fail at start-up.

A call that is made by a helper is not seen here, and is checked when it happens.
"""

import dis
import inspect
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from types import CodeType
from typing import Any

from meantime.core.errors import ConfigError
from meantime.tools.policy import Policy

DIGITS_ARE_FOR_READS = (
    "ctx.collect_digits works only in the function of an async def read. A write may run after "
    "the call or in another process, and digits are never stored. Collect them in a read, and "
    "keep what the write needs in ctx.state or give it to ctx.identify."
)


def check_digits(function: Callable[..., Any], policy: Policy) -> None:
    is_able = not policy.is_write and inspect.iscoroutinefunction(_innermost(function))
    unable = (None if is_able else function, policy.allow, policy.prepare, policy.reconcile)
    if any(map(collects_digits, unable)):
        raise ConfigError(DIGITS_ARE_FOR_READS)


def collects_digits(function: Callable[..., Any] | None) -> bool:
    return any("collect_digits" in code.co_names for code in _code_of(function))


def stages_entered(function: Callable[..., Any]) -> list[str]:
    """The names that it gives to `enter_stage` as plain strings."""
    return [
        argument.argval
        for code in _code_of(function)
        if "enter_stage" in code.co_names
        for method, argument in pairwise(dis.get_instructions(code))
        if (method.argval, argument.opname) == ("enter_stage", "LOAD_CONST")
        and isinstance(argument.argval, str)
    ]


def _innermost(function: Any) -> Any:
    function = inspect.unwrap(function)
    return _innermost(function.func) if isinstance(function, partial) else function


def _code_of(function: Callable[..., Any] | None) -> Iterator[CodeType]:
    pending = [getattr(_innermost(function), "__code__", None)]
    while pending:
        if isinstance(code := pending.pop(), CodeType):
            yield code
            pending += code.co_consts
