"""The commands, recordings, scenarios and telemetry, with an agent on the Realtime protocol."""

import json

import pytest
import yaml

from meantime import demo, events, testing
from meantime.emulator import Emulator, Script
from meantime.emulator.realtime.session import RealtimeSession
from meantime.testing.scenarios.from_recording import convert
from tests.probe.support import SCRIPT as PROBE_SCRIPT
from tests.runtime.recording import shop
from tests.runtime.recording.support import SCRIPT, incident, recording
from tests.server.support import command, start
from tests.support.realtime import KEY, call

pytestmark = pytest.mark.slow
SCENARIOS = demo._SCRIPT.with_name("scenarios")
AGENT = """\
from meantime import Agent, OpenAIRealtime
agent = Agent("Help.", model=[OpenAIRealtime("gpt-realtime"), "gemini-3.8-live"])
"""


def test_the_flag_chooses_the_wire_and_leaves_the_agent_alone(monkeypatch):
    sessions, begin = [], RealtimeSession._begin
    monkeypatch.setattr(RealtimeSession, "_begin", lambda self: (sessions.append(1), begin(self)))
    testing.run(SCENARIOS / "refund.scenario.yaml", protocol="openai").check()
    dialled = len(sessions)
    testing.run(SCENARIOS / "refund.scenario.yaml").check()
    assert 0 < dialled == len(sessions)


@pytest.mark.timeout(900)
async def test_the_demos_storms_pass(run):
    result = await run("test", "--faults", "--protocol", "openai", "--format", "json")
    report = json.loads(result.out)
    assert report["runs"] >= 500 and report["failed"] == 0, result.out[-4000:]
    assert all(report["hazards"].values())


async def test_a_failures_replay_keeps_the_protocol(run, tmp_path):
    steps = {"steps": [{"caller": "Hi."}], "expect": {"heard": ["Never said."]}}
    (tmp_path / "a.scenario.yaml").write_text(yaml.dump({"agent": "meantime.demo", **steps}))
    result = await run("test", "a.scenario.yaml", "--protocol", "openai")
    assert result.code == 1 and "--protocol openai" in result.out


async def test_call_uses_the_emulator_without_a_key_and_the_base_url_with_one(run):
    question = ("call", "--protocol", "openai", "--say", "Where is order 1001?")
    result = await run(*question)
    assert "No OPENAI_API_KEY" in result.err and "has shipped" in result.out
    async with Emulator(Script(otherwise="From the server."), api_key=KEY, speed=10) as emulator:
        url = f"{emulator.base_url}/v1"
        result = await run(*question, OPENAI_API_KEY=KEY, OPENAI_BASE_URL=url)
    assert "From the server." in result.out and not result.err


async def test_the_demo_serves_a_browser_call():
    async with command("demo", "--no-speech", "--protocol", "openai") as site:
        browser = await start(site, "")
        await browser.until("ready", scripted=True, model="gpt-realtime-2.1")
        await browser.send("text", text="Where is my order?")
        said = await browser.until("transcript", speaker="agent", final=True)
        assert "shipped" in said["text"]


async def test_check_and_serve_look_at_every_model(run, tmp_path):
    (tmp_path / "line.py").write_text(AGENT)
    checked = await run("check", "line.py")
    assert "gpt-realtime on OpenAI Realtime at api.openai.com, then gemini" in checked.out
    assert "2027-01-20" in checked.out
    refused = await run("serve", "line.py", GEMINI_API_KEY="dummy")
    assert refused.code == 1 and "Model 1 (gpt-realtime) has no credentials" in refused.err
    assert "OPENAI_API_KEY" in refused.err and "Model 2" not in refused.err


async def test_probe_takes_the_models_id(run):
    arguments = ("probe", "--model", "gpt-realtime-2.1", "--only", "labels", "--yes")
    assert "Set OPENAI_API_KEY" in (await run(*arguments)).err
    async with Emulator(Script.load(PROBE_SCRIPT), speed=10) as emulator:
        reach = {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": f"{emulator.base_url}/v1"}
        result = await run(*arguments, **reach)
    assert result.code == 0 and "1 hold" in result.out and "emulator" in result.out


@pytest.mark.looptime
@pytest.mark.parametrize("protocol", ["openai", "gemini"])
async def test_a_recorded_call_becomes_a_scenario_for_either_protocol(clock, tmp_path, protocol):
    shop.refunds.clear()
    options = {"script": Script.load(SCRIPT), "record": "calls", "greeting": shop.GREETING}
    async with call(*shop.TOOLS, **options) as line:
        await line.until(events.Idle)
        await incident(line)
    assert shop.refunds == [20] and KEY not in recording().read_text()
    text = convert(recording(), results=True).yaml
    (tmp_path / "call.scenario.yaml").write_text(text)
    steps = " ".join(next(iter(step)) for step in yaml.safe_load(text)["steps"])
    assert steps == "caller call drop model interrupt call model caller call model", text
    given = {"agent": shop.agent, "reset": shop.refunds.clear, "protocol": protocol}
    testing.run("call.scenario.yaml", **given).check()
    assert shop.refunds == [20]
