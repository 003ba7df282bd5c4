import asyncio
from pathlib import Path

import pytest
import yaml

from meantime import Context, Risk, Stage, events, testing, tool
from meantime.testing.scenarios.from_recording import convert
from tests.harness import call
from tests.runtime.recording.support import recording


@tool(Risk.READ_FAST)
async def sign_in(ctx: Context) -> bool:
    """Check who is calling."""
    if is_right := await ctx.collect_digits("Key in your PIN.", length=4) == "7391":
        ctx.enter_stage("orders")
    return is_right


@pytest.mark.slow
@pytest.mark.looptime
async def test_a_recorded_entry_becomes_a_step_whose_digits_must_be_filled_in():
    stages = [Stage("welcome", "Greet.", [sign_in]), Stage("orders", "Help.")]
    async with call(stages=stages, record="calls") as line:
        await line.model.call("sign_in", {})
        await asyncio.sleep(6)
        for key in "7391":
            line.conversation.press(key)
        await line.until(events.Idle)
    converted = convert(recording())
    assert "never recorded" in " ".join(converted.warnings)
    scenario = yaml.safe_load(converted.yaml)
    assert scenario["steps"][1] == {"digits": "0000#"}
    assert scenario["expect"]["stages"] == ["welcome", "orders"]

    def failures(text):
        (path := Path("call.scenario.yaml")).write_text(text)
        return testing.run(path, agent=line.agent).failures

    assert failures(converted.yaml) and not failures(converted.yaml.replace("0000", "7391"))
