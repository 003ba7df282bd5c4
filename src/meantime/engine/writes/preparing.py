"""Runs a tool's `prepare`, and gives its values back to whoever serves the write later."""

import asyncio
import copy
import logging
from types import SimpleNamespace
from typing import Any

from meantime.core.context import Context
from meantime.core.errors import ConfigError, ToolError
from meantime.core.writes.operation import Operation
from meantime.engine.concurrency import Busy
from meantime.engine.runner import Runner
from meantime.tools import canonical, prepared
from meantime.tools.decorator import Tool

log = logging.getLogger("meantime")

_NOT_PREPARED = (
    "The details of this request could not be looked up, so nothing was done. Tell the caller; "
    "do not guess."
)


class NeedsPreparing(Exception):
    """The request is no repeat, so it cannot be stored without its prepared values."""


async def prepare(
    runner: Runner, tool: Tool, ctx: Context, args: SimpleNamespace
) -> prepared.Stored:
    """Raises only ToolError, since nothing has happened yet."""
    assert tool.policy.prepare
    timeout, clock = tool.policy.timeout, asyncio.get_running_loop().time
    # Its own, so that a thread that overruns can change nothing that the write will see.
    own, deadline = copy.copy(ctx), clock() + timeout
    own._time_left = lambda: deadline - clock()
    try:
        returned = await runner.call(tool.policy.prepare, own, copy.deepcopy(args), timeout=timeout)
        stored = prepared.stored(returned, tool.signature.names)
        if missing := sorted(tool.policy.prepared_names - stored.values.keys()):
            raise ConfigError(f"prepare returned no {missing[0]}, which confirm uses.")
    except ToolError:
        raise
    except (TimeoutError, Busy):
        own.cancelled = True
        log.warning("prepare of %s gave no answer in %g s.", tool.name, timeout)
        raise ToolError(_NOT_PREPARED, retryable=True) from None
    except ConfigError as error:
        log.error("Tool %s: %s", tool.name, error)
        raise ToolError(_NOT_PREPARED) from None
    except Exception:
        log.exception("prepare of %s failed.", tool.name)
        raise ToolError(_NOT_PREPARED, retryable=True) from None
    return stored


def values_of(op: Operation) -> Any:
    """What `ctx.prepared` holds."""
    return prepared.restored(op.prepared or {}, op.prepared_types)


def by_name(op: Operation) -> dict[str, Any]:
    return dict(canonical.members(values_of(op)) or {})


def fits(tool: Tool, op: Operation) -> bool:
    """Whether today's tool can be given the values that were stored, as after a deploy."""
    if tool.policy.prepare is None or op.prepared is None:
        return tool.policy.prepare is None and op.prepared is None
    return tool.policy.prepared_names <= op.prepared.keys()
