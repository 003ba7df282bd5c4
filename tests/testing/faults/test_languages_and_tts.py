import pytest

from meantime import testing
from tests.testing.support import checks, traced

SHOP = """
import asyncio
from meantime import Agent, Confirm, Context, Risk, tool

refunds = []
reset, state = refunds.clear, lambda: refunds
READ_BACK = {"en": "Refund {amount:USD}?", "es": "¿Reembolsar {amount:USD}?"}

async def never(text, language):
    raise AssertionError("A scenario does not call the agent's own tts.")

@tool(Risk.READ_FAST)
async def speak(ctx: Context, language: str) -> None:
    ctx.set_language(language)

@tool(Risk.%s, allow=lambda ctx, args: True, confirm=Confirm(READ_BACK, verbatim=%s))
async def refund(amount: int) -> None:
    refunds.append(amount)
    await asyncio.sleep(3)

agent = Agent("Help.", tools=[speak, refund], greeting={"en": "Hi.", "es": "Hola."}, tts=never)
"""
SCENARIO = """
agent: shop.py
reset: shop.py
state: shop.py
%s
steps:
  - caller: Quiero mis 20 dólares.
  - call: speak
    args: {language: es}
  - call: refund
    args: {amount: 20}
  - %s
expect:
  heard: [%s, "¿Reembolsar 20 dólares?"]
  state: [20]
"""
BY_KEY = "FINANCIAL", "press: 1"
BY_SPEECH = "WRITE_LOW_RISK", "caller: Sí, adelante."


def written(folder, risk, answer, *, verbatim=True, head="", greeting="Hi."):
    (folder / "shop.py").write_text(SHOP % (risk, verbatim), encoding="utf-8")
    path = folder / "spanish.scenario.yaml"
    path.write_text(SCENARIO % (head, answer, greeting), encoding="utf-8")
    return path


def test_a_scenario_may_begin_in_another_language(tmp_path):
    path = written(tmp_path, *BY_KEY, verbatim=False, head="language: es", greeting="Hola.")
    assert checks(testing.run(path)) == []


@pytest.mark.slow
def test_a_tts_that_fails_leaves_the_read_back_to_the_model(tmp_path):
    _, trace = traced(written(tmp_path, *BY_KEY), "tts_error@3")
    assert trace.landed and not trace.problems
    assert trace.state == [20]


@pytest.mark.slow
@pytest.mark.parametrize("way", [BY_KEY, BY_SPEECH], ids=["key", "speech"])
def test_a_verbatim_read_back_in_spanish_passes_a_storm(tmp_path, way):
    report = testing.run(written(tmp_path, *way), faults=True)
    assert checks(report) == []
