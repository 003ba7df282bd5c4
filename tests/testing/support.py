import functools
import itertools
from pathlib import Path

from meantime.testing.faults import storms
from meantime.testing.faults.kinds import Fault
from meantime.testing.simulation.running import Conditions, run_once

SHOP = Path(__file__).with_name("shop.py")
DEMO = Path(storms.__file__).parents[2] / "demo" / "scenarios"

REFUND = """\
  - caller: Refund 20 dollars on order A17.
  - call: refund
    args: {order_id: A17, amount: 20}
  - press: 1
  - model: I have refunded {result.amount} dollars.
"""
LOOKUP = """\
  - caller: Where is order A17?
  - call: find_order
    args: {order_id: A17}
  - model: It has {result.status}.
"""

_numbers = itertools.count()


def scenario(steps, more="", *, agent="sound"):
    """A file in the working directory, for an agent of shop.py. Its steps start on line 6."""
    path = Path(f"story-{next(_numbers)}.scenario.yaml")
    head = f"agent: {SHOP}:{agent}\nreset: {SHOP}\nstate: {SHOP}\ncaller: {{id: sam}}\n"
    path.write_text(f"{head}steps:\n{steps}{more}", encoding="utf-8")
    return path


def traced(path, *faults):
    """The cast and the trace of one run."""
    cast = storms._imports(path, storms.Options(conditions=Conditions()))
    cues = _cues(path) if faults else None
    return cast, run_once(cast, Conditions(), tuple(map(Fault.parse, faults)), cues)


@functools.cache
def _cues(path):
    _, calm = traced(path)
    assert not calm.problems
    return calm.cues


def checks(report):
    return [failure.check for failure in report.failures]
