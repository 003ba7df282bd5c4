"""The bound is held to what the service itself reports, priced separately."""

import json

import pytest

from meantime.core.usage import Usage
from meantime.models.gemini import incoming
from meantime.telemetry import cost
from tests.harness import V3_8, speech
from tests.probe.support import findings, probe_of, service, unchanged

pytestmark = pytest.mark.looptime


def billing(bill, *, prompt_tokens=None):
    def edit(message):
        if prompt_tokens and "usageMetadata" in message:
            message["usageMetadata"]["promptTokenCount"] = prompt_tokens
        signals = incoming.decode(json.dumps(message))
        bill.extend(cost.dollars(V3_8, s) for s in signals if isinstance(s, Usage))
        return [(0, message)]

    return edit


@pytest.mark.parametrize(("bound", "prompt_tokens"), [(0.06, None), (0.4, 20_000)])
async def test_it_stops_short_of_the_bound_and_says_what_it_left(bound, prompt_tokens):
    bill = []
    async with service(down=billing(bill, prompt_tokens=prompt_tokens)) as (_, url):
        probe = probe_of(url, max_dollars=bound)
        found = await findings(probe)
    assert 0 < sum(bill) <= probe.budget.spent + 1e-9 <= bound
    assert found["notices"].verdict == "holds"
    assert found["lost_call"].verdict == "inconclusive"
    assert "--max-dollars" in found["lost_call"].seen


async def test_a_model_that_never_stops_talking_is_hung_up_on():
    chunk = speech(5, "and so on")
    more = [(1 + n, chunk) for n in range(25)]

    def babble(message):
        return [(0, message), *(more if "setupComplete" in message else [])]

    async with service(down=babble) as (_, url):
        probe = probe_of(url, "agent_transcript", max_dollars=0.06)
        finding = (await findings(probe))["agent_transcript"]
    assert "cost bound" in finding.seen
    assert 0.01 < probe.budget.spent <= 0.06


async def test_a_bound_too_small_for_one_turn_dials_nothing():
    sent = []
    async with service(up=lambda message: sent.append(message) or unchanged(message)) as (_, url):
        found = await findings(probe_of(url, max_dollars=0.001))
    assert {finding.verdict for finding in found.values()} == {"inconclusive"}
    assert sent == []


async def test_replies_are_capped_and_search_is_left_out():
    async with service() as (emulator, url):
        setup = {"tools": [{"google_search": {}}], "max_output_tokens": 60_000}
        await findings(probe_of(url, "results", setup=setup))
        sent = (await emulator.session()).setup
    assert sent["generationConfig"]["maxOutputTokens"] == 1_024
    assert [list(tool) for tool in sent["tools"]] == [["functionDeclarations"]]
