import asyncio
import shutil
import socket
import subprocess
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from types import SimpleNamespace

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from meantime import Caller, Context, Engine, Gemini, Risk, events, tool
from meantime.core.calls import ToolCall
from meantime.core.protocols.observers import Observers
from meantime.core.usage import Usage
from meantime.models.gemini.dialler import Dialler
from meantime.telemetry import instruments, scrape
from meantime.telemetry.stats import Meter
from tests.harness import call
from tests.support.continuity import reconnected
from tests.support.two_models import gemini, listed, realtime
from tests.support.writes import notice, propose


def samples():
    families = text_string_to_metric_families(scrape.text().decode())
    return [sample for family in families for sample in family.samples]


def total(found, name, **labels):
    return sum(s.value for s in found if s.name == name and s.labels.items() >= labels.items())


@pytest.fixture
def rise(monkeypatch):
    """How far a metric has risen in this test."""
    monkeypatch.setattr(instruments, "_seen", defaultdict(set))
    before = samples()
    return lambda name, **labels: total(samples(), name, **labels) - total(before, name, **labels)


async def busy_call(during=lambda: None):
    tries = []

    @tool(Risk.READ_SLOW)
    async def find(ctx: Context, seconds: float):
        tries.append(seconds)
        if len(tries) == 1:
            raise ConnectionError
        await asyncio.sleep(seconds)
        ctx.business_result('found "it"\n')
        return 1

    @tool(Risk.WRITE_LOW_RISK, confirm="Pay {to}?")
    async def pay(to: str):
        if to == "Bea":
            raise ConnectionError

    async with call(find, pay) as line:
        await line.model.caller_says("Find it.")
        await line.model.call("find", {"seconds": 3})
        await asyncio.sleep(1)
        during()
        await line.result()
        await line.model.say("Found.", seconds=1)
        await line.until(events.Idle)
        await line.ask("find", seconds=60)
        for to, key in (("Ann", "1"), ("Bea", "1"), ("Cy", "2")):
            await line.model.caller_says("Pay.")
            await propose(line, "pay", to=to)
            assert line.conversation.press(key)
            await notice(line)
            await line.model.say("Noted.", seconds=0.5)
            await asyncio.sleep(3)
        await line.model.say("I have paid Cy.", seconds=2)
        await asyncio.sleep(3)
        line.model.drop()
        await reconnected(line)
    return line.conversation.stats


@pytest.mark.looptime
async def test_the_metrics_agree_with_what_happened(rise):
    active = []

    def during():
        active.append(rise("meantime_conversations_active"))
        active.append(rise("meantime_tools_active", gen_ai_tool_name="find"))

    stats = await busy_call(during)
    during()

    assert active == [1, 1, 0, 0]
    find, pay = {"gen_ai_tool_name": "find"}, {"gen_ai_tool_name": "pay"}
    assert rise("meantime_tool_calls_total", **find, meantime_status="ok") == 1
    assert rise("meantime_tool_calls_total", **find, meantime_status="timeout") == 1
    assert rise("meantime_tool_retries_total", **find) == 1
    assert rise("gen_ai_execute_tool_duration_seconds_sum", **find) == pytest.approx(13.1, abs=0.1)
    assert rise("gen_ai_execute_tool_duration_seconds_count", **pay) == 2
    for status, count in {"ok": 1, "unknown": 1, "declined": 1, "failed": 0}.items():
        assert rise("meantime_writes_total", **pay, meantime_status=status) == count
    assert rise("meantime_business_results_total", meantime_business_result='found "it"\n') == 1
    assert rise("meantime_claims_caught_total") == stats.claims_caught == 1
    assert rise("meantime_reconnects_total") == 1
    assert rise("meantime_conversation_duration_seconds_count", meantime_end_reason="closed") == 1
    assert rise("meantime_first_audio_seconds_sum") >= stats.first_audio.p95 > 0.5
    for name, value in {
        "meantime_dead_air_seconds_total": stats.dead_air.total,
        "meantime_without_speech_seconds_total": stats.without_speech.total,
        "meantime_conversation_longest_dead_air_seconds_sum": stats.dead_air.longest,
        "meantime_estimated_dollars_total": stats.estimated_dollars,
        "gen_ai_client_token_usage_sum": stats.usage.total_tokens,
    }.items():
        assert value > 0 and rise(name) == pytest.approx(value), name


@pytest.mark.looptime
async def test_neither_invented_tools_nor_free_text_make_series_without_end(rise, caplog):
    @tool(Risk.READ_FAST)
    async def tally(ctx: Context):
        for number in range(200):
            ctx.business_result(f"order {number} \ud800")
        return 1

    async with call(tally) as line:
        await line.ask("tally")
        for number in range(30):
            await line.ask(f"invented_{number}")

    results = [s for s in samples() if s.name == "meantime_business_results_total"]
    results = [s for s in results if s.labels["gen_ai_tool_name"] == "tally"]
    assert len(results) == instruments.MOST_VALUES + 1 and sum(s.value for s in results) == 200
    assert caplog.text.count("Further ones count as _OTHER") == 1
    assert rise("meantime_tool_calls_total", gen_ai_tool_name="_OTHER") == 30
    assert b"invented" not in scrape.text()


def test_scrapes_at_once_each_get_one_whole_copy():
    with ThreadPoolExecutor(8) as pool:
        bodies = list(pool.map(lambda _: scrape.text(), range(40)))
    assert {body.count(b"# TYPE meantime_conversations_active ") for body in bodies} == {1}


@pytest.fixture
def prometheus():
    if not (shutil.which("prometheus") and shutil.which("promtool")):
        pytest.skip("Install Prometheus, for example Debian's prometheus package.")


@pytest.mark.slow
@pytest.mark.looptime
async def test_promtool_finds_no_fault_in_any_metric(prometheus, rise):
    await busy_call()
    async with listed(models=(gemini(), realtime())) as models, models.call():
        body = scrape.text()
    assert body.count(b"# TYPE meantime_") + body.count(b"# TYPE gen_ai_") == len(instruments._ALL)
    check = await asyncio.to_thread(
        subprocess.run, ["promtool", "check", "metrics"], input=body, capture_output=True
    )
    assert (check.returncode, check.stdout, check.stderr) == (0, b"", b"")


@pytest.mark.slow
async def test_prometheus_scrapes_them(prometheus, rise, web, tmp_path):
    @tool(Risk.READ_FAST)
    async def scraped():
        return 1

    async with call(scraped) as line:
        await line.ask("scraped")
    (tmp_path / "prometheus.yml").write_text(
        "scrape_configs:\n- job_name: meantime\n  scrape_interval: 1s\n"
        f"  static_configs: [{{targets: ['{web.address}']}}]\n"
    )
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    options = (
        f"--config.file=prometheus.yml --storage.tsdb.path=data --web.listen-address={address}"
    )
    server = await asyncio.create_subprocess_exec("prometheus", *options.split())
    query = (
        'gen_ai_execute_tool_duration_seconds_count{gen_ai_tool_name="scraped"} and on() up == 1'
    )
    try:
        async with asyncio.timeout(60), httpx.AsyncClient(base_url=f"http://{address}") as client:
            found = []
            while not found:
                await asyncio.sleep(0.3)
                with suppress(httpx.HTTPError):
                    answer = await client.get("/api/v1/query", params={"query": query})
                    found = answer.raise_for_status().json()["data"]["result"]
    finally:
        server.kill()
        await server.wait()
    assert [series["value"][1] for series in found] == ["1"]


async def test_events_with_no_audio_give_spans_and_claim_no_silence(rise, traces):
    @tool(Risk.READ_FAST)
    async def look():
        return 1

    async with Engine([look]) as engine:
        meter, caller = Meter(["look"]), Caller("c")
        watched = SimpleNamespace(id="hosted", stats=lambda: meter.stats(1.0, Usage(), None))
        watched.capabilities = SimpleNamespace(provider="gcp.gen_ai")
        observe = Observers(engine._observers, watched).observe
        tools = engine._dispatcher(
            "hosted",
            caller,
            Dialler(Gemini()).capabilities,
            clock=lambda: 0.0,
            emit=observe,
            wake=lambda: None,
        )
        tools.receive([ToolCall("c1", "look", {})])
        await asyncio.sleep(0.01)
        observe(events.Ended(at=1.0, reason="closed"))

    assert traces.path(traces.all[-1]) == ["invoke_agent", "generate_content", "execute_tool look"]
    assert rise("meantime_conversation_duration_seconds_count") == 1
    assert rise("meantime_conversation_longest_dead_air_seconds_count") == 0


@pytest.mark.looptime
@pytest.mark.parametrize("risk", [Risk.READ_SLOW, Risk.WRITE_LOW_RISK])
@pytest.mark.parametrize("mode", ["blocking", "non_blocking"])
async def test_spans_and_metrics_have_the_tools_mode(rise, traces, risk, mode):
    unasked = {} if risk is Risk.READ_SLOW else {"confirm": False}

    @tool(risk, blocking=mode == "blocking", **unasked)
    async def act():
        return 1

    async with call(act) as line:
        await line.ask("act")
    for metric in ("meantime_tool_calls_total", "gen_ai_execute_tool_duration_seconds_count"):
        assert rise(metric, gen_ai_tool_name="act", meantime_tool_mode=mode) == 1
    spans = traces.named("execute_tool") + traces.named("request_write")
    assert {span.attributes["meantime.tool.mode"] for span in spans} == {mode}
