"""Names the unfinished writes that this release cannot run."""

import asyncio
import logging
from collections.abc import Iterable, Mapping

from meantime.core.writes.ledger import Ledger, LedgerDown
from meantime.core.writes.operation import Operation
from meantime.engine.writes import preparing, proposals
from meantime.tools.decorator import Tool
from meantime.tools.toolbox import Toolbox

log = logging.getLogger("meantime")

_MOST_LOGGED = 20
_RETRY_SECONDS = 5.0


def describe(toolbox: Toolbox, unfinished: Iterable[Operation]) -> list[str]:
    return [
        f"Write {op.id} to {op.tool} is {op.state}, and this release cannot run it: {why}"
        for op in unfinished
        if (why := _obstacle(toolbox.writes, op))
    ]


async def report(toolbox: Toolbox, ledger: Ledger) -> None:
    """Log them, as soon as the ledger answers."""
    while True:
        try:
            found = describe(toolbox, await ledger.unfinished())
            break
        except LedgerDown:
            await asyncio.sleep(_RETRY_SECONDS)
    for line in found[:_MOST_LOGGED]:
        log.warning("%s", line)
    if more := found[_MOST_LOGGED:]:
        log.warning("There are %d more, which `meantime check --ledger` lists.", len(more))


def _obstacle(writes: Mapping[str, Tool], op: Operation) -> str | None:
    if op.tool not in writes:
        return (
            "there is no write of that name. If it was renamed, give it "
            f'formerly=["{op.tool}"]. Otherwise use `meantime writes resolve`.'
        )
    if not preparing.fits(writes[op.tool], op):
        return "the tool's prepared values have changed. Let it finish first, or it is not started."
    if proposals.stored_arguments(writes[op.tool], op) is None:
        return "the tool's parameters have changed. Let it finish first, or it is not started."
    return None
