"""The commands, with an agent that has a list of models."""

import pytest

from meantime.emulator import Emulator, Script
from tests.support.two_models import take_down

AGENT = """\
from meantime import Agent, Gemini, OpenAIRealtime

first = Gemini(api_key="dummy", base_url="{}")
agent = Agent("Help.", model=[first, OpenAIRealtime(api_key="dummy", base_url="{}/v1")])
"""


@pytest.mark.slow
async def test_call_goes_on_to_the_next_model_and_says_so(run, tmp_path):
    async with Emulator() as first, Emulator(Script(otherwise="Here."), speed=20) as second:
        take_down(first)
        (tmp_path / "shop.py").write_text(AGENT.format(first.base_url, second.base_url))
        done = await run("call", "shop.py", "--say", "Hello?")
    assert done.code == 0, done.err
    assert "moved to model 2 (gpt-" in done.out and "Here." in done.out
