"""What one run does: made from a seed, and cut down to what its failure needs."""

import random
from dataclasses import MISSING, dataclass, fields, replace

# What a step can wait for: the audit's events, and the bank's.
EVENTS = ("requested", "confirmed", "approved", "started", "sent", "paid", "succeeded", "overran")
EVENTS += ("unknown", "looked_up", "retrying", "outcome_sent")
FAULTS = {"pause": 6, "outage": 6, "kill": 2, "restart": 1, "cut_off": 2, "freeze": 2, "slow": 1}
FAULTS |= {"step_clock": 1}
CHANGES = ("parameter", "identity", "rename", "removal", "idempotent")
REPLIES = ("ok", "refused", "request_lost", "reply_lost", "slow", "hangs", "stalls")


class _Brief:
    def __repr__(self):
        """Python that rebuilds it, without the defaults."""
        values = ((f.name, getattr(self, f.name), f.default) for f in fields(self))
        given = ", ".join(f"{name}={value!r}" for name, value, usual in values if value != usual)
        return f"{type(self).__name__}({given})"


@dataclass(frozen=True, repr=False)
class Refund(_Brief):
    """How one release declares the tool."""

    timeout: float = 1.0
    confirm: bool = False
    approval: bool = False
    threaded: bool = False
    reconcile: bool = False
    resource: bool = False
    idempotent: bool = False
    parameter: bool = False
    identity: bool = False
    rename: bool = False
    removal: bool = False


@dataclass(frozen=True, repr=False)
class Step(_Brief):
    """Happens `at` a time, or else `awaits` steps of a node after its next event named `on`.

    A fault that waits for an event strikes the node where that happened.
    """

    action: str
    at: float = 0.0
    on: str | None = None
    awaits: int = 0
    node: int = 0
    # How long the fault or the call lasts, or how long a deploy leaves between two nodes.
    seconds: float = 1.0
    order: int = 0
    change: str | None = None
    # A deploy kills each node, where it would let it drain. A caller rings anew.
    abrupt: bool = False


@dataclass(frozen=True, repr=False)
class Schedule(_Brief):
    steps: tuple[Step, ...]
    tool: Refund = Refund()
    # What the bank does with each request in turn. After these it works.
    replies: tuple[str, ...] = ()
    nodes: int = 2
    on_undelivered: bool = False
    # Decides the nodes' clocks, the ledger's latencies, the ids and the backoff.
    noise: int = 0


def generate(seed):
    rng = random.Random(seed)

    def chance(share):
        return rng.random() < share

    def step(action, *, on=None, **details):
        at = round(rng.uniform(0, rng.choice((1, 4, 14))), 2) if not on or chance(0.2) else 0.0
        awaits = rng.randrange(rng.choice((3, 16))) if on else 0
        return Step(action, at, on, awaits, rng.randrange(3), **details)

    def ask(on=None):
        seconds = rng.choice((0.02, 0.5, 2.0, 2.0, 9.0))
        return step("ask", on=on, seconds=seconds, order=int(chance(0.15)), abrupt=chance(0.5))

    def event():
        # Most harm is done just after the commit point.
        return rng.choice(("started", "started", rng.choice(EVENTS), rng.choice(EVENTS), None))

    tool = Refund(
        timeout=rng.choice((1.0, 1.0, 1.0, 3.0, 12.0)),
        confirm=chance(0.25),
        approval=chance(0.2),
        threaded=chance(0.5),
        reconcile=chance(0.6),
        resource=chance(0.25),
        idempotent=chance(0.2),
    )
    steps = [replace(ask(), at=0.0, order=0)]
    steps += [ask(event() if chance(0.4) else None) for _ in range(rng.randrange(3))]
    for _ in range(rng.choice((0, 1, 1, 2, 3))):
        # Most outlast a lease.
        seconds = round(rng.uniform(10, 14) if chance(0.65) else rng.uniform(0.1, 10), 2)
        steps.append(step(*rng.choices([*FAULTS], FAULTS.values()), on=event(), seconds=seconds))
    for _ in range(rng.choice((0, 0, 0, 1, 1, 2))):
        how = {"change": rng.choice(CHANGES), "seconds": rng.choice((0.0, 0.0, 3.0))}
        steps += [step("deploy", on=event(), abrupt=chance(0.5), **how), ask("deployed")]
    if tool.approval:
        steps.append(step(rng.choice(("approve", "approve", "approve", "reject")), on=None))
    steps += [step(action, on=event()) for action in ("resolve", "barge_in") if chance(0.2)]
    replies = tuple(rng.choice(REPLIES) for _ in range(rng.randrange(4)))
    if tool.threaded and chance(0.4):
        replies = ("stalls", *replies)
    return Schedule(tuple(steps), tool, replies, rng.choice((1, 2, 2, 2, 3)), chance(0.7), seed)


def shrink(schedule, still_fails):
    while simpler := next(filter(still_fails, _simpler(schedule)), None):
        schedule = simpler
    return schedule


def _simpler(schedule):
    for name in ("steps", "replies"):
        items = getattr(schedule, name)
        for index in range(len(items)):
            yield replace(schedule, **{name: items[:index] + items[index + 1 :]})
    yield from _with_a_default(schedule)
    for tool in _with_a_default(schedule.tool):
        yield replace(schedule, tool=tool)
    for index, step in enumerate(steps := schedule.steps):
        for plainer in _with_a_default(step):
            yield replace(schedule, steps=(*steps[:index], plainer, *steps[index + 1 :]))


def _with_a_default(record):
    for field in fields(record):
        if field.default not in (MISSING, getattr(record, field.name)) and field.name != "change":
            yield replace(record, **{field.name: field.default})
