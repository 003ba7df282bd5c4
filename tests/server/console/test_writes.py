import pytest

from meantime.ledger.admin import Admin
from tests.server.console.support import (
    awaiting_approval,
    call,
    console,
    get,
    hang_up,
    operator,
    unknown,
)


async def act(site, key, action, headers=None, **body):
    response = await site.http.post(f"/api/writes/{key}/{action}", json=body, headers=headers)
    return response.status_code, response.json()


async def audited(site):
    ledger = site.app._service.records.reader
    entries = await ledger.run(lambda: list(Admin(ledger.database).export(None)))
    return [(e["event"], e["operator"], e["details"].get("note")) for e in entries if e["operator"]]


async def test_a_write_needs_two_different_supervisors_who_did_not_ask_for_it(ledger):
    async with console() as site:
        browser = await call(site)
        key = await awaiting_approval(browser)
        (queued,) = (await get(site, "approvals"))["writes"]
        assert (queued["id"], queued["arguments"]["amount"]) == (key, "20")

        assert (await act(site, key, "approve"))[1]["approvers"] == ["operator-1"]
        for headers, why in [
            (None, "already approved"),
            (operator("customer-7"), "Whoever asked"),
            (operator("operator-2", roles=["meantime:approve"]), "the role supervisor"),
        ]:
            status, body = await act(site, key, "approve", headers)
            assert status == 409 and why in body["detail"]
        assert site.bank.refunds == []

        assert (await act(site, key, "approve", operator("operator-2")))[0] == 200
        await browser.until("write_changed", status="ok")
        assert site.bank.refunds == [("A17", 20)]
        assert (await get(site, "approvals"))["writes"] == []
        (write,) = (await get(site, f"conversations/{browser.id}"))["writes"]
        assert (write["state"], write["approvers"]) == ("succeeded", ["operator-1", "operator-2"])


async def test_a_rejection_reaches_the_caller_and_its_note_the_audit(ledger):
    async with console() as site:
        browser = await call(site)
        await act(site, await awaiting_approval(browser), "reject", note="Too much\0")

        await browser.until("write_changed", status="declined")
        assert await audited(site) == [("rejected", "operator-1", "Too much\0")]
        assert site.bank.refunds == []


@pytest.mark.parametrize("resolution", ["succeeded", "failed"])
async def test_an_unknown_write_is_resolved_and_then_told(resolution):
    async def listed(only):
        return [write["id"] for write in (await get(site, "writes", only=only))["writes"]]

    async with console() as site:
        browser = await call(site)
        key = await unknown(site, browser)
        await hang_up(browser)
        assert await listed("unknown") == [key]

        assert (await act(site, key, "resolve", resolution=resolution))[1]["state"] == resolution
        assert (await act(site, key, "resolve", resolution=resolution))[0] == 409
        assert await listed("unknown") == []
        while not await listed("undelivered"):
            pass
        await act(site, key, "resolve", resolution="told", note="By email")

        assert await listed("undelivered") == []
        assert (await audited(site))[-1] == ("outcome_told", "operator-1", "By email")


async def test_both_lists_are_paged(ledger):
    async def walked(path, **query):
        found, page = [], {"next": None}
        while page["next"] or not found:
            cursor = {"cursor": page["next"]} if found else {}
            page = await get(site, path, limit=2, **query, **cursor)
            found.append([write["id"] for write in page["writes"]])
        return found

    async with console() as site:
        browser = await call(site)
        a, b, c = [await awaiting_approval(browser, order_id=key) for key in "abc"]
        x, y, z = [await unknown(site, browser, key) for key in "xyz"]

        assert await walked("approvals") == [[a, b], [c]]
        assert await walked("writes", only="unknown") == [[z, y], [x]]


async def test_a_ledger_in_memory_is_the_one_that_the_console_reads():
    async with console(agent={"ledger": "sqlite://"}) as site:
        browser = await call(site)
        key = await awaiting_approval(browser)

        assert (await get(site, f"conversations/{browser.id}"))["writes"][0]["id"] == key
