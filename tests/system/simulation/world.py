"""Plays one schedule, lets everything come to rest, and has an operator clear what is left."""

import asyncio
import logging
import random
import uuid
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial

import pytest

from meantime.core.writes.ledger import Refused
from meantime.core.writes.operation import State
from meantime.core.writes.transitions import LEASE_SECONDS
from meantime.engine.writes.delivery import Outbox
from meantime.language import classifier
from meantime.ledger import async_store, audit
from meantime.ledger.admin import Admin
from tests.system.simulation import checks
from tests.system.simulation.bank import Bank
from tests.system.simulation.database import Server
from tests.system.simulation.nodes import Node
from tests.system.simulation.processes import Process, Scheduler

_OPERATOR = "operator"
_LOOK_SECONDS = 0.6
_MOST_SECONDS = 900.0
_EXPECTED_ERRORS = ("may or may not have happened", "until it is back")


def run(schedule, *, shortcuts=True):
    """Returns the world as it ended, with its `history` and its `problems`."""
    world = World(schedule, shortcuts)
    with _inside(world):
        world.play()
    return world


class World:
    def __init__(self, schedule, takes_shortcuts):
        self.takes_shortcuts = takes_shortcuts
        self.schedule, self.release = schedule, schedule.tool
        self.rng = random.Random(schedule.noise)
        self.scheduler = Scheduler()
        self.server, self.bank = Server(self), Bank(self, schedule.replies)
        self.admin = Admin(self.server)
        self.history, self.problems = [], []
        self.told, self.clock_steps = set(), []
        # Every node that ever ran, and the latest in each place.
        self.nodes, self._places = [], {}
        self._outside = Process(self.scheduler)
        self._waiting_steps = []
        self._pending = 0

    @property
    def now(self):
        return self.scheduler.now

    def play(self):
        for place in range(self.schedule.nodes):
            self._start(place)
        for step in self.schedule.steps:
            self.later(step.at, self._waiting_steps.append if step.on else self._do, step)
        self._come_to_rest()
        self._waiting_steps.clear()
        try:
            self._clear_up()
        except Refused as refusal:
            self.problems.append(f"refused: the operator cannot act on a listed write: {refusal}")
        self.problems += checks.problems(self)

    def _clear_up(self):
        # Clearing one write may let another go on, and end before the operator in its turn.
        while not self.problems and self._resolve():
            self._come_to_rest()
        if not self.schedule.on_undelivered and any(op.hand_at for op in self.server.operations()):
            # By now every call's hold has lapsed, however the clock was set.
            self.server.clock_error += 60
            for op in self._listed(undelivered=True):
                self.admin.mark_told(op.id, _OPERATOR, None)
                self.tell(None, op.id, op.status)

    def later(self, seconds, action, *args):
        """Outside every node. The world is not at rest until it has happened."""

        def act():
            self._pending -= 1
            action(*args)

        self._pending += 1
        self._outside.call_later(seconds, act)

    def note(self, event, node, *details):
        self.history.append((round(self.now, 4), node.name if node else "", event, *details))
        for step in [step for step in self._waiting_steps if step.on == event]:
            self._waiting_steps.remove(step)
            if node and asyncio.get_running_loop() is node.process:
                node.process.interrupt(partial(self._do, step, node), after=step.awaits)
            else:
                self.later(0.001 * step.awaits, self._do, step, node)

    def tell(self, node, operation_id, status):
        self.told.add((operation_id, status))
        self.note("told", node, operation_id, status)

    def audited(self, connection, entry, now):
        loop = asyncio.get_running_loop()
        node = next((node for node in self.nodes if node.process is loop), None)
        self.note(str(entry.event), None if entry.operator else node, entry.operation_id)

    def _do(self, step, struck=None):
        chosen = self._places[step.node % self.schedule.nodes]
        node, server, until = struck or chosen, self.server, self.now + step.seconds
        if step.action != "ask":
            self.note(step.action.upper(), node, step.change or step.seconds)
        match step.action:
            case "ask":
                self._ask(chosen, step)
            case "barge_in":
                node.process.call_soon(node.barge_in)
            case "pause" if node.process.is_alive:
                node.absences.append((self.now, until))
                node.process.pause()
                self.later(step.seconds, lambda: node.process.is_alive and node.process.resume())
            case "kill" | "restart" if node.is_serving:
                node.kill() if step.action == "kill" else node.stop()
                self.later(step.seconds, self._start, self._place_of(node))
            case "deploy":
                self.release = replace(self.release, **{step.change: True})
                first = self._place_of(node)
                for turn in range(self.schedule.nodes):
                    place = (first + turn) % self.schedule.nodes
                    self.later(turn * step.seconds, self._replace, place, step.abrupt)
            case "cut_off":
                node.absences.append((self.now, until))
                node.link.cut_until = max(node.link.cut_until, until)
            case "outage":
                server.down_until = max(server.down_until, until)
            case "freeze":
                server.frozen_until = max(server.frozen_until, until)
            case "slow":
                server.slow_until = max(server.slow_until, until)
            case "step_clock":
                server.clock_error += step.seconds * (-1 if step.node else 1)
                self.clock_steps.append(self.now)
            case "approve" | "reject":
                note = [None] if step.action == "reject" else []
                for op in self.admin.awaiting_approval(tenant=None, limit=100):
                    getattr(self.admin, step.action)(op.id, _OPERATOR, (), *note)
            case "resolve":
                # While the nodes are at work, an operator may be told to come back later.
                with suppress(Refused):
                    self._resolve()

    def _ask(self, node, step):
        # Once no node counts the reason as part of the request, the model rewords it.
        rewords = all(n.release.identity for n in self.nodes if n.process.is_alive)
        reason = f"reason {len(self.history)}" if rewords else "broken"
        ask = partial(node.ask, f"A{step.order}", reason, seconds=step.seconds, anew=step.abrupt)
        node.process.call_soon(ask)

    def _place_of(self, node):
        return ord(node.name[0]) - ord("A")

    def _start(self, place):
        if place not in self._places or not self._places[place].is_serving:
            name = f"{chr(ord('A') + place)}{len(self.nodes)}"
            self._places[place] = Node(self, name, self.release)
            self.nodes.append(self._places[place])

    def _replace(self, place, abruptly):
        if (node := self._places[place]).is_serving:
            node.kill() if abruptly else node.stop()
        self._start(place)
        self.note("deployed", self._places[place])

    def _listed(self, *, state=None, undelivered=False):
        return self.admin.writes(state=state, undelivered=undelivered, tenant=None, limit=100)

    def _resolve(self):
        """The operator asks the bank, and only about requests that can no longer reach it."""
        if all(op.is_settled for op in self.server.operations()):
            return False
        unknown = [
            op for op in self._listed(state=State.UNKNOWN) if not self.bank.may_yet_pay(op.id)
        ]
        for op in unknown:
            happened = self.bank.has_paid(op.id)
            self.admin.resolve(op.id, _OPERATOR, happened=happened, note=None)
        return bool(unknown)

    def _come_to_rest(self):
        """While nothing at all is under way, the ledger's clock jumps over any long wait."""
        server, wait = self.server, _LOOK_SECONDS
        while self.now < _MOST_SECONDS:
            self.scheduler.run_for(wait)
            wait = _LOOK_SECONDS
            if self._pending or any(node.is_busy for node in self.nodes):
                continue
            if not (times := server.due_times()[server.count_due() :]):
                return
            if (gap := times[0] - server.now()) > 2 * LEASE_SECONDS:
                server.clock_error += gap
            else:
                wait += gap
        self.problems.append("restless: the nodes never came to rest")


class _Errors(logging.Handler):
    """The engine logs what it did not expect, and goes on."""

    def __init__(self, world):
        super().__init__(logging.ERROR)
        self._world = world

    def emit(self, record):
        is_alive = asyncio.get_running_loop().is_alive
        if is_alive and not any(words in record.msg for words in _EXPECTED_ERRORS):
            cause = repr(record.exc_info[1]) if record.exc_info else ""
            self._world.problems.append(f"logged: {record.getMessage()} {cause}")


@contextmanager
def _inside(world):
    """Take away each source of chance, and point the ledger at the simulated database."""
    log = logging.getLogger("meantime")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(uuid, "uuid4", lambda: uuid.UUID(int=world.rng.getrandbits(128)))
        patch.setattr(random, "uniform", world.rng.uniform)
        patch.setattr(Outbox, "__hash__", lambda box: int(box._task_table.conversation_id, 16))
        patch.setattr(async_store, "Database", lambda link: link)
        # Nothing that the engine decides reads the audit, so its entries go to the history.
        patch.setattr(audit, "append", world.audited)
        patch.setattr(classifier, "load_all", lambda: None)
        patch.setattr(log, "handlers", [_Errors(world)])
        patch.setattr(log, "propagate", False)
        try:
            yield
        finally:
            for node in world.nodes:
                node.process.kill()
            asyncio._set_running_loop(None)
