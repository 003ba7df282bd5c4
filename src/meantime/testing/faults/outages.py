"""Takes a run's model away for good, with or without another to go on with."""

from contextlib import AsyncExitStack

from meantime.core import events
from meantime.emulator import Emulator
from meantime.emulator.server import MAX_REFUSALS
from meantime.models.failover import MOST_MODELS
from meantime.testing.simulation.trace import Trace


class Outages:
    """Each model of the run has an emulator of its own, so that it can go down alone."""

    def __init__(self, first: Emulator, trace: Trace) -> None:
        self.emulators, self._trace = [first], trace
        self._down: set[Emulator] = set()

    async def start_spares(self, stack: AsyncExitStack) -> list[str]:
        """Returns their URLs. A run that has no move among its faults has none."""
        faults, first = self._trace.faults, self.emulators[0]
        # Any of the other faults may cost a model too, by dropping its connection once too often.
        wanted = len(faults) if any(fault.kind == "fail_over" for fault in faults) else 0
        for _ in range(min(wanted, MOST_MODELS - 1)):
            spare = Emulator()
            # One scripted model plays them all, and their sessions are followed in one place.
            spare._settings, spare._backlog = first._settings, first._backlog
            self.emulators.append(await stack.enter_async_context(spare))
        return [spare.base_url for spare in self.emulators[1:]]

    def take_down(self, *, all_of_them: bool) -> None:
        moves = self._trace.of(events.FailedOver)
        serving = self.emulators[moves[-1].number - 1 if moves else 0]
        for emulator in {*(self.emulators if all_of_them else [serving])} - self._down:
            emulator.refuse_next(*[503] * MAX_REFUSALS)
            self._down.add(emulator)
