"""Real nodes behind real nginx, on one PostgreSQL."""

import asyncio

import pytest

from tests.server.support import stream, talk, twiml
from tests.system.cluster.drill import FEWEST_CALLS, drill
from tests.system.cluster.machines import DESK, MISSING, cluster, readiness

pytestmark = [pytest.mark.slow, pytest.mark.skipif(bool(MISSING), reason=str(MISSING))]


@pytest.mark.timeout(240)
async def test_refunds_outlive_a_node_and_the_database(tmp_path):
    async with cluster(tmp_path) as site:
        figures = await drill(site, FEWEST_CALLS)
    assert (figures["payments"], figures["callers who moved"]) == (FEWEST_CALLS, FEWEST_CALLS / 3)


async def test_the_telephone_needs_no_help_from_the_balancer_even_while_a_node_drains(tmp_path):
    async def is_transferred(sid):
        document = await twiml(site, CallSid=sid)
        while document.find("Connect") is None:
            document = await twiml(site, document.findtext("Redirect"), CallSid=sid)
        phone = await stream(site, document, sid=sid)
        await (await site.emulator.session()).call("transfer_to_staff", {"summary": "Asked."})
        for _ in site.nodes:
            assert await (await stream(site, document, sid=sid)).closed() == (1008, "unauthorized")
        assert (await phone.closed())[0] == 1000
        for _ in site.nodes:
            assert (await twiml(site, phone.then_url, CallSid=sid)).findtext("Dial/Number") == DESK

    async with cluster(tmp_path) as site:
        await is_transferred("CA1")

        leaving, front = site.nodes[0], site.address
        site.address = leaving.url.removeprefix("http://")
        last_call = await talk(site)
        site.address = front
        leaving.terminate()
        while await readiness(site, leaving) != 503:
            await asyncio.sleep(0.05)
        await is_transferred("CA2")
        await last_call.send("hang_up")
        assert await leaving.wait() == 0
