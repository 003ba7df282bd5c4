"""Finds what a function's own code asks of its context, so that a mistake can fail at start-up.

A call that is made by a helper is checked only when it happens.
"""

import dis
import inspect
from collections.abc import Callable, Iterator
from functools import partial
from types import CodeType, FunctionType
from typing import Any

from meantime.core.errors import ConfigError
from meantime.tools.policy import Policy

DIGITS_ARE_FOR_READS = (
    "ctx.collect_digits works only in the function of an async def read. A write may run after "
    "the call or in another process, and digits are never stored. Collect them in a read, and "
    "keep what the write needs in ctx.state or give it to ctx.identify."
)
_MOST_HELPERS = 200


def check_digits(function: Callable[..., Any], policy: Policy) -> None:
    is_able = not policy.is_write and inspect.iscoroutinefunction(_innermost(function))
    unable = (None if is_able else function, policy.allow, policy.prepare, policy.reconcile)
    if any(map(collects_digits, unable)):
        raise ConfigError(DIGITS_ARE_FOR_READS)


def collects_digits(function: Callable[..., Any] | None) -> bool:
    return any(True for _ in _uses(function, "collect_digits"))


def may_collect_digits(function: Callable[..., Any]) -> bool:
    """Whether it does, or a plain function that it names does."""
    found = [_innermost(function)]
    for each in found:
        names = {name for code in _code_of(each) for name in code.co_names}
        if "collect_digits" in names:
            return True
        named = (getattr(each, "__globals__", {}).get(name) for name in names)
        helpers = [_innermost(helper) for helper in named if isinstance(helper, FunctionType)]
        found += [helper for helper in helpers if helper not in found][: _MOST_HELPERS - len(found)]
    return False


def stages_entered(function: Callable[..., Any]) -> list[str | None]:
    """The names that it gives to `enter_stage`. None stands for one that it works out."""
    return [
        argument.argval if argument.opname == "LOAD_CONST" and "CALL" in then.opname else None
        for argument, then, *_ in _uses(function, "enter_stage")
    ]


def _uses(function: Callable[..., Any] | None, method: str) -> Iterator[list[dis.Instruction]]:
    """What follows each use of a parameter's method. Another object's may have the same name."""
    codes = list(_code_of(_innermost(function)))
    for code in codes:
        if method not in code.co_names:
            continue
        parameters = set(inspect.getargs(codes[0]).args) - {"self"}
        steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
        for index, step in enumerate(steps[1:], 1):
            owner = steps[index - 1]
            # From Python 3.13 one instruction may handle two variables.
            name = (
                owner.argval[-1]
                if isinstance(owner.argval, tuple) and owner.argval
                else owner.argval
            )
            is_parameter = owner.opcode not in dis.hasname and name in parameters
            if step.argval == method and step.opcode in dis.hasname and is_parameter:
                yield steps[index + 1 : index + 3]


def _innermost(function: Any) -> Any:
    function = inspect.unwrap(function)
    return _innermost(function.func) if isinstance(function, partial) else function


def _code_of(function: object) -> Iterator[CodeType]:
    """Its own first, and then that of the functions inside it."""
    pending = [getattr(function, "__code__", None)]
    while pending:
        if isinstance(code := pending.pop(), CodeType):
            yield code
            pending += code.co_consts
