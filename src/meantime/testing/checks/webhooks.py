"""Whether each webhook was sent what it is owed."""

from collections.abc import Iterator

from meantime.core.webhook_messages import APPROVAL_REQUESTED, CALL_ENDED, WRITE_TYPES
from meantime.testing.scenarios.scenario_imports import ScenarioImports
from meantime.testing.simulation.trace import Trace


def missing(imports: ScenarioImports, trace: Trace) -> Iterator[str]:
    owed: dict[tuple[str, str | None], str] = {(CALL_ENDED, None): "the call"}
    for op in (op for op in trace.operations if op.confirmed or not op.needs_confirmation):
        kinds = [APPROVAL_REQUESTED if op.approvals_needed else None, WRITE_TYPES.get(op.status)]
        owed |= {(kind, op.id): op.tool for kind in kinds if kind}
    for webhook in imports.agent._engine._hooks.webhooks:
        its = (message for url, message in trace.webhooks if url == webhook._url)
        sent = {(each["type"], each["data"].get("operation_id")) for each in its}
        for (kind, operation_id), what in owed.items():
            if kind in webhook._types and (kind, operation_id) not in sent:
                yield f"The webhook at {webhook._address} was never sent {kind} for {what}."
