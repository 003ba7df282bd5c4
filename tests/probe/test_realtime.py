"""Each Realtime check holds on the emulator, and fails behind a relay that breaks its point."""

import pytest

from meantime import OpenAIRealtime
from meantime.probe.realtime.assumptions import ASSUMPTIONS
from meantime.probe.run import Probe
from tests.probe.support import findings, service, unchanged

pytestmark = [pytest.mark.looptime, pytest.mark.slow]


def probe_of(url, *only, max_dollars=0.5):
    model = OpenAIRealtime(api_key="dummy-key", base_url=f"{url}/v1")
    return Probe(model, max_dollars=max_dollars, only=only)


def editing(wanted, change):
    """`change` gives the events that go in the place of each one that is wanted."""
    return lambda event: [(0, e) for e in (change(event) if wanted in str(event) else [event])]


def without(wanted):
    return editing(wanted, lambda event: [])


def _not_interrupting(event):
    event["session"]["audio"]["input"]["turn_detection"]["interrupt_response"] = False
    return [event]


BREAKS = {
    "notices": {"down": without("output_audio_transcript.delta")},
    "labels": {"up": editing("metadata", lambda event: [{"type": "response.create"}])},
    "silent": {"up": editing("call_id", lambda event: [event, {"type": "response.create"}])},
    "late_result": {"up": without("function_call_output")},
    "one_response": {"down": without("already_has_active")},
    "truncation": {"up": editing("truncate", lambda event: [event | {"audio_end_ms": 10**6}])},
    "transcripts": {"transcript_seconds": 6},
    "barge_in": {"up": editing("turn_detection", _not_interrupting)},
    "history": {"up": editing("What is my", lambda event: [])},
    "new_setup": {"up": editing("Be brief", lambda event: [event | {"session": {}}])},
}


async def test_all_hold_on_the_emulator_within_the_default_bound():
    async with service(down=unchanged) as (_, url):
        found = await findings(probe := probe_of(url))
    assert {name: each.seen for name, each in found.items() if each.verdict != "holds"} == {}
    assert list(found) == list(BREAKS) == [each.name for each in ASSUMPTIONS]
    assert 0 < probe.budget.spent <= 0.5


@pytest.mark.parametrize("name", BREAKS)
async def test_each_can_fail(name):
    async with service(**{"down": unchanged} | BREAKS[name]) as (_, url):
        finding = (await findings(probe_of(url, name)))[name]
    assert finding.verdict == "fails" and finding.effect, finding.seen


async def test_it_stops_at_the_bound_even_if_usage_is_never_reported():
    def unreported(event):
        return [event | {"response": event["response"] | {"usage": None}}]

    async with service(down=editing("response.done", unreported)) as (_, url):
        found = await findings(probe := probe_of(url, max_dollars=0.3))
    assert probe.budget.spent <= 0.3
    assert found["notices"].verdict == "holds" and "cost bound" in found["history"].seen
