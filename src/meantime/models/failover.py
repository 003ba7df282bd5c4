"""Several models as one: a call goes to the first that works, and moves on when it is lost."""

import asyncio
import logging
import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace

from meantime.core.calls import Declaration
from meantime.core.errors import ConfigError, ModelError
from meantime.core.protocols.model import Capabilities, Connection, Emit, Model, Move, Setup
from meantime.core.protocols.model_events import Lost, ModelEvent, Speech
from meantime.models.backoff import HEALTHY_SECONDS

log = logging.getLogger("meantime")

MOST_MODELS = 8
# A provider goes on dialling for much longer, and the caller's audio is kept for only 5 s.
FIRST_DIAL_SECONDS = 3.0
# For a model that ran out of that time, once every other has failed too.
SECOND_DIAL_SECONDS = 12.0
MOST_DROPS, DROPS_SECONDS = 3, 60.0
SHORTEST_SKIP_SECONDS, LONGEST_SKIP_SECONDS = 30.0, 240.0


class Health:
    """Whether new calls skip one model. All of an agent's calls share it."""

    def __init__(self) -> None:
        self._failed_at = self._skipped_until = -math.inf
        self._skip_seconds = 0.0

    def is_skipped(self, *, now: float) -> bool:
        return now < self._skipped_until

    def dialled(self, *, now: float) -> None:
        """One call finds out whether a model is back, and the others skip it meanwhile."""
        if self._skip_seconds and not self.is_skipped(now=now):
            self._skipped_until = now + self._skip_seconds

    def failed(self, *, dialled_at: float, now: float) -> None:
        # One outage fails many calls. Only a call that came later shows that it goes on.
        if dialled_at > self._failed_at:
            doubled = max(2 * self._skip_seconds, SHORTEST_SKIP_SECONDS)
            self._skip_seconds = min(doubled, LONGEST_SKIP_SECONDS)
        self._skip_seconds = self._skip_seconds or SHORTEST_SKIP_SECONDS
        self._failed_at, self._skipped_until = now, now + self._skip_seconds

    def spoke(self, *, dialled_at: float) -> None:
        # A service that is out of quota refuses new calls and serves those that it has.
        if dialled_at > self._failed_at:
            self._skip_seconds, self._skipped_until = 0.0, -math.inf


@dataclass(eq=False, slots=True)
class _Choice:
    number: int
    model: Model
    health: Health
    # When this call turned to it.
    dialled_at: float = 0.0
    # The call has left it, and no model has worked since. Going back could go on for ever.
    is_ruled_out: bool = False

    def __str__(self) -> str:
        return f"Model {self.number} ({self.model.name})"


class Failover:
    """One conversation's way to a list of models."""

    def __init__(self, models: Sequence[tuple[Model, Health]]) -> None:
        if len({model.capabilities.is_marked_manually for model, _ in models}) > 1:
            raise ConfigError(
                "Either every model in the list has activity_detection='manual', or none has: "
                "the application cannot begin to mark speech in the middle of a call."
            )
        self._choices = [_Choice(place, *each) for place, each in enumerate(models, 1)]
        self._clock = asyncio.get_running_loop().time
        self._current = self._in_order(self._choices)[0]
        self._drops: deque[float] = deque(maxlen=MOST_DROPS)
        # Why the last connection ended, and whether the next one should be to another model.
        self._trouble = ""
        self._is_leaving = False
        self.move: Move | None = None

    @property
    def name(self) -> str:
        return self._current.model.name

    @property
    def capabilities(self) -> Capabilities:
        return self._current.model.capabilities

    def check(self, tools: Sequence[Declaration]) -> None:
        """For the model that has the call. Each of the others is given tools in its own way."""
        self._current.model.check(tools)

    def leave(self, reason: str, *, is_outage: bool) -> bool:
        if not self._others():
            return False
        self._trouble, self._is_leaving = reason, True
        self._rule_out(self._current, reason, is_outage=is_outage)
        return True

    async def connect(self, setup: Setup, previous: Connection | None, emit: Emit) -> Connection:
        origin, others = self._current, self._others()
        # A model that is being left is still better than none.
        order = [*others, origin] if self._is_leaving else [origin, *others]
        queue = deque((choice, FIRST_DIAL_SECONDS) for choice in order)
        problems = {origin: self._trouble} if self._is_leaving else {}
        misconfigured = 0
        for choice in others if previous else order:
            choice.dialled_at = self._clock()
        while queue:
            choice, seconds = queue.popleft()
            seconds = seconds if queue else SECOND_DIAL_SECONDS
            last = previous if choice is origin else None
            try:
                async with asyncio.timeout(seconds):
                    connection = await self._dial(choice, setup, last, emit)
            except TimeoutError:
                lost = f"{self._trouble} " if last and self._trouble else ""
                problems[choice] = f"{lost}No connection was made in {seconds:g} seconds."
                if seconds < SECOND_DIAL_SECONDS:
                    queue.append((choice, SECOND_DIAL_SECONDS))
            except (ModelError, ConfigError) as error:
                problems[choice] = str(error)
                misconfigured += isinstance(error, ConfigError)
            else:
                self._take_up(choice, problems.get(origin, ""))
                return connection
            self._rule_out(choice, problems[choice], is_outage=True)
        kind = ConfigError if misconfigured == len(self._choices) else ModelError
        each = " ".join(f"{choice}: {problem}" for choice, problem in problems.items())
        raise kind(f"No model could take the call. {each}")

    def _others(self) -> list[_Choice]:
        others = [each for each in self._choices if each is not self._current]
        return self._in_order([each for each in others if not each.is_ruled_out])

    def _in_order(self, choices: list[_Choice]) -> list[_Choice]:
        now = self._clock()
        return sorted(choices, key=lambda choice: choice.health.is_skipped(now=now))

    async def _dial(
        self, choice: _Choice, setup: Setup, previous: Connection | None, emit: Emit
    ) -> Connection:
        model, began, has_spoken = choice.model, self._clock(), False

        def observe(happened: Sequence[ModelEvent]) -> None:
            nonlocal has_spoken
            for event in happened:
                if isinstance(event, Lost):
                    self._dropped(event.error, seconds=self._clock() - began)
                elif not has_spoken and isinstance(event, Speech):
                    has_spoken = True
                    choice.health.spoke(dialled_at=began)
                    self._forget_failures()
            emit(happened)

        choice.health.dialled(now=began)
        # A session that the call left earlier has missed all that came since.
        its_own = replace(setup, may_resume=setup.may_resume and previous is not None)
        return await model.connect(its_own, previous, observe)

    def _dropped(self, error: ModelError, *, seconds: float) -> None:
        now = self._clock()
        self._drops.append(now)
        if seconds >= HEALTHY_SECONDS:
            self._forget_failures()
        if self._is_leaving:
            return
        self._trouble = str(error)
        if len(self._drops) == MOST_DROPS and now - self._drops[0] <= DROPS_SECONDS:
            often = f"The connection was lost {MOST_DROPS} times in {DROPS_SECONDS:g} seconds."
            self.leave(f"{often} {error}", is_outage=True)

    def _rule_out(self, choice: _Choice, problem: str, *, is_outage: bool) -> None:
        log.warning("%s failed. %s", choice, problem)
        if is_outage and not choice.is_ruled_out:
            choice.health.failed(dialled_at=choice.dialled_at, now=self._clock())
        choice.is_ruled_out = True

    def _forget_failures(self) -> None:
        for choice in self._choices:
            choice.is_ruled_out = False

    def _take_up(self, choice: _Choice, reason: str) -> None:
        self.move = None
        if choice is not self._current:
            self.move = Move(previous=self.name, number=choice.number, reason=reason)
            self._drops.clear()
        self._current, self._trouble, self._is_leaving = choice, "", False
