"""A run stays away from production. The only server here is the test's own, on loopback."""

import asyncio
import socket
from pathlib import Path

import pytest

from meantime import Agent, ConfigError, Gemini, Risk, testing, tool
from meantime.testing.simulation import network
from tests.testing import shop
from tests.testing.support import LOOKUP, REFUND, SHOP, checks, scenario


@pytest.fixture
def server():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        yield listener


def was_reached(server):
    try:
        server.accept()[0].close()
    except BlockingIOError:
        return False
    return True


def agent_of(function):
    return Agent("Help.", tools=[tool(Risk.READ_SLOW, name="find_order")(function)])


def dialling(server):
    def find_order(order_id: str):
        socket.create_connection(server.getsockname()).close()
        return {"status": "shipped"}

    return find_order


def test_a_tool_may_reach_this_machine(server):
    testing.run(scenario(LOOKUP), agent=agent_of(dialling(server))).check()
    assert was_reached(server)


def test_another_machine_is_refused_unless_it_is_allowed(server, monkeypatch):
    # The test's own server stands in for one that is elsewhere.
    monkeypatch.setattr(network, "is_loopback", lambda name: False)
    agent, path = agent_of(dialling(server)), scenario(LOOKUP)
    [failure] = testing.run(path, agent=agent).failures
    assert failure.check == "network" and "--allow-host 127.0.0.1" in failure.message
    assert not was_reached(server)

    testing.run(path, agent=agent, allow_hosts=["127.0.0.1"]).check()
    assert was_reached(server)

    dialling(server)("A17")
    assert was_reached(server), "the fence outlived the run"


def test_only_loopback_counts_as_this_machine():
    names = ["localhost", "127.0.0.2", "::1", "10.0.0.1", "localhost.example", "bank.example"]
    assert [name for name in names if network.is_loopback(name)] == names[:3]


def test_a_blocking_socket_in_an_async_tool_is_caught_however_fast_it_is(server):
    async def find_order(order_id: str):
        return dialling(server)(order_id)

    [failure] = testing.run(scenario(LOOKUP), agent=agent_of(find_order)).failures
    assert "find_order holds the event loop on a blocking socket" in failure.message


def test_a_rule_that_blocks_is_caught_too(server):
    async def owns(ctx, args):
        return bool(dialling(server)(args.order_id))

    agent = Agent("Help.", tools=[shop.read(shop.find_order, allow=owns)])
    [failure] = testing.run(scenario(LOOKUP), agent=agent).failures
    assert "owns holds the event loop" in failure.message


def test_real_io_on_virtual_time_asks_for_real_time(server):
    async def find_order(order_id: str):
        await asyncio.open_connection(*server.getsockname())

    report = testing.run(scenario(LOOKUP), agent=agent_of(find_order))
    assert checks(report) == ["time"] and "time: real" in report.failures[0].message
    assert not was_reached(server)


def test_the_agents_own_model_ledger_and_recordings_are_untouched(server):
    model = Gemini(api_key="dummy-key", base_url=f"http://127.0.0.1:{server.getsockname()[1]}")
    tools = [shop.write(shop.refund)]
    agent = Agent("Help.", tools=tools, model=model, ledger="sqlite:///own.db", record="tapes")
    path = scenario(REFUND, "expect: {state: {refunds: [[A17, 20]]}}")
    testing.run(path, agent=agent, reset=shop.reset, state=shop.state).check()
    assert not was_reached(server)
    assert list(Path().iterdir()) == [path]


def test_an_agent_on_vertex_does_not_use_its_credentials(server):
    url = f"http://127.0.0.1:{server.getsockname()[1]}"
    # This stand-in has no token to give, so any use of it would fail the run.
    model = Gemini(vertexai=True, project="dummy", credentials=object(), base_url=url)
    agent = Agent("Help.", tools=[shop.read(shop.find_order)], model=model)
    testing.run(scenario(LOOKUP, "expect: {heard: [shipped]}"), agent=agent).check()


def test_a_storm_over_writes_needs_a_reset_and_a_state():
    path = Path("bare.scenario.yaml")
    path.write_text(f"agent: {SHOP}:sound\nsteps:\n{REFUND}")
    with pytest.raises(ConfigError, match="need both 'reset' and 'state'"):
        testing.run(path, faults=True)
