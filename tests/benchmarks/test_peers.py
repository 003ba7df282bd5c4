"""The peers' benchmark: that every contestant takes part, and that the sums are right."""

import json
import sys
from collections import Counter
from itertools import islice
from xml.etree import ElementTree

import pytest

from benchmarks.peers import audio, script, shop
from benchmarks.peers.arena import FRAMEWORKS, OURS, ROOT
from benchmarks.peers.caller import Caller
from tests.adapters.frameworks import python_for


@pytest.mark.slow
@pytest.mark.timeout(900)
async def test_every_contestant_carries_audio_and_answers_tools(run, tmp_path):
    for framework in FRAMEWORKS:
        python_for(framework)
    ended = await run(
        *("--calls", 1, "--seconds", 1, "--rounds", 1, "--json", "run.json", "--chart", "run.svg"),
        *("--workload", "audio"),
        program=(sys.executable, "-m", "benchmarks.peers"),
        PYTHONPATH=str(ROOT),
    )
    assert ended.code == 0, ended.err
    contestants = json.loads((tmp_path / "run.json").read_text())["workloads"]["audio"]
    assert list(contestants) == [*OURS, *FRAMEWORKS]
    labels = set(ElementTree.parse(tmp_path / "run.svg").getroot().itertext())
    for name, figures in contestants.items():
        for share in ("delivered_up", "delivered_down", "tools_answered"):
            assert 0 < figures[share] <= 1, (name, share)
        assert name in ended.out and name in labels


@pytest.mark.slow
@pytest.mark.timeout(300)
async def test_the_realistic_call_looks_up_and_refunds_with_consent(run):
    ended = await run(
        *("--minutes", 10),
        program=(sys.executable, "-m", "benchmarks.long_call"),
        PYTHONPATH=str(ROOT),
    )
    assert ended.code == 0, ended.err
    assert "| 10 | 60 | 10 |" in ended.out


@pytest.mark.parametrize("number", [0, 1, 5])
@pytest.mark.parametrize("asks_consent", [False, True])
def test_a_realistic_minute_is_the_same_work_for_all(monkeypatch, number, asks_consent):
    monkeypatch.setattr(shop, "IS_REALISTIC", True)
    minute = islice(script.turns(number, asks_consent=asks_consent), 12, 24)
    kinds = Counter(call.kind for turn in minute for call in turn.calls)
    assert kinds == Counter(tool=6, write=1, proposal=int(asks_consent))


def test_pacing_costs_nothing_and_a_gap_is_a_stall(monkeypatch):
    caller, chunk = Caller(), bytes(audio.DOWN_BYTES)
    arrivals = [
        (100.01, audio.stamped(chunk, audio.BEGINS, 100.0)),
        (100.12, chunk * 5),
        (100.30, chunk),
        (100.47, chunk),
    ]
    with monkeypatch.context() as patch:
        for now, pcm in arrivals:
            patch.setattr("time.monotonic", lambda now=now: now)
            caller.play(pcm)
    assert [seconds for _, seconds in caller.delays] == pytest.approx([0.01])
    assert [seconds for _, seconds in caller.stalls] == pytest.approx([0.1])
