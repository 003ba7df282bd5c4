import time

import pytest

from meantime import Agent, Caller, create_app
from meantime.core.errors import ConfigError
from tests.server.console.support import (
    ROLES,
    awaiting_approval,
    bearer,
    call,
    console,
    finished_call,
    get,
    operator,
    unknown,
)
from tests.server.support import served, token

RIGHTS = {
    "get_operator": {"view", "approve", "resolve"},
    "specification": {"view", "approve", "resolve"},
    "get_write": {"view", "approve", "resolve"},
    "list_conversations": {"view"},
    "get_conversation": {"view"},
    "get_report": {"view"},
    "list_approvals": {"view", "approve"},
    "list_writes": {"view", "resolve"},
    "list_failing_webhooks": {"view", "resolve"},
    "retry_webhooks": {"resolve"},
    "approve": {"approve"},
    "reject": {"approve"},
    "resolve": {"resolve"},
}


async def every_route(site):
    """A valid request for each route that exists, about the tenant north."""
    from meantime.server.console.api import router

    browser = await call(site)
    waiting, in_doubt = await awaiting_approval(browser), await unknown(site, browser)
    await site.app._service.records.flush()
    requests = {}
    for route in router.routes:
        key = {"get_conversation": browser.id, "resolve": in_doubt}.get(route.name, waiting)
        (method,) = route.methods
        body = {"resolution": "failed"} if route.name == "resolve" else {}
        requests[route.name] = {
            "method": method,
            "url": f"/api{route.path.format(id=key)}?only=unknown&tenant=north",
            "json": body if method == "POST" else None,
        }
    assert requests.keys() == RIGHTS.keys()
    return requests


@pytest.mark.slow
async def test_every_route_refuses_all_but_an_operator_of_the_tenant(ledger):
    strangers = [
        ({}, 401),
        (bearer("nonsense"), 401),
        (operator(exp=time.time() - 60), 401),
        (operator(key="another secret of at least thirty-two bytes"), 401),
        (bearer(token(tenant="north")), 403),
        (operator(roles=["supervisor", "view", "approve", "resolve"]), 403),
        (operator(tenant="south"), 403),
        (operator(tenant=None), 403),
    ]
    async with console() as site:
        requests = await every_route(site)
        del site.http.headers["Authorization"]
        for name, request in requests.items():
            for headers, status in strangers:
                response = await site.http.request(**request, headers=headers)
                assert (name, response.status_code, [*response.json()]) == (
                    name,
                    status,
                    ["detail"],
                )
        for name, request in requests.items():
            response = await site.http.request(**request, headers=operator())
            assert (name, response.status_code) == (name, 200)


@pytest.mark.parametrize("right", ["view", "approve", "resolve"])
async def test_each_right_opens_only_its_own_routes(right):
    async with console() as site:
        headers = operator(roles=[f"meantime:{right}", "supervisor"])
        for name, request in (await every_route(site)).items():
            response = await site.http.request(**request, headers=headers)
            assert (name, response.status_code) == (name, 200 if right in RIGHTS[name] else 403)


@pytest.mark.slow
@pytest.mark.parametrize("tenant", ["south", None])
async def test_another_tenant_that_names_no_tenant_finds_nothing(ledger, tenant):
    async with console() as site:
        await finished_call(site)
        other = operator(tenant=tenant)
        for request in (await every_route(site)).values():
            request["url"] = request["url"].removesuffix("&tenant=north")
            if request["url"].count("/") > 2 and "webhooks" not in request["url"]:
                response = await site.http.request(**request, headers=other)
                absent = await site.http.get(f"/api/{request['url'].split('/')[2]}/{'0' * 32}")
                assert (response.status_code, response.json()) == (403, absent.json())

        for path, query in [
            ("conversations", {}),
            ("conversations", {"caller": "customer-7"}),
            ("conversations", {"q": "customer"}),
            ("approvals", {}),
            ("writes", {"only": "unknown"}),
        ]:
            assert any((await get(site, path, **query)).values())
            assert not any((await get(site, path, other, **query)).values())
        assert (await get(site, "report"))["totals"]["conversations"] == 1
        assert (await get(site, "report", other))["totals"]["conversations"] == 0


async def test_a_cookie_cannot_be_used_from_another_site():
    def from_cookie(connection, token):
        if connection.cookies.get("session") == "staff":
            return Caller("operator-1", roles=ROLES, tenant="north")
        return Caller("customer-7", tenant="north") if token else Caller(None)

    async with console(authenticate=from_cookie, origins=["https://shop.example"]) as site:
        url = f"/api/writes/{await awaiting_approval(await call(site))}/approve"
        del site.http.headers["Authorization"]
        assert (await site.http.get("/api/operator")).status_code == 401
        site.http.cookies.set("session", "staff")
        as_json = {"Content-Type": "application/json"}
        for headers in (
            {},
            {"Content-Type": "text/plain"},
            {"Content-Type": "application/x-www-form-urlencoded"},
            as_json | {"Origin": "https://elsewhere.example"},
            as_json | {"Origin": "https://shop.example"},
            as_json | {"Origin": "null"},
            as_json | {"Sec-Fetch-Site": "same-site"},
            as_json | {"Host": "elsewhere.example"},
        ):
            assert (await site.http.post(url, headers=headers)).status_code == 403, headers

        own = {"Origin": f"http://{site.address}", "Sec-Fetch-Site": "same-origin"}
        approved = await site.http.post(url, headers=as_json | own)
        assert approved.json()["approvers"] == ["operator-1"]


async def test_a_body_is_read_only_after_sign_in_and_only_so_far():
    async with console() as site:
        url, huge = f"/api/writes/{'0' * 32}/reject", {"note": "x" * 40_000}
        assert (await site.http.post(url, json=huge, headers=bearer("no"))).status_code == 401
        assert (await site.http.post(url, json=huge)).status_code == 413


async def test_with_no_sign_in_the_console_and_metrics_answer_only_loopback():
    async with served() as site:
        site.app._service.open_on_loopback = True
        for path in ("/api/conversations", "/metrics"):
            assert (await site.http.get(path)).status_code == 200
            for headers in (
                {"X-Forwarded-For": "192.0.2.1"},
                {"Host": "tunnel.example"},
                {"Origin": "https://elsewhere.example"},
            ):
                assert (await site.http.get(path, headers=headers)).status_code in (401, 403)


@pytest.mark.parametrize("secret", ["", "a token for prometheus"])
async def test_metrics_need_their_own_token(monkeypatch, secret):
    monkeypatch.setenv("MEANTIME_METRICS_TOKEN", f"{secret}\n")
    async with served() as site:
        for headers in ({}, {"Authorization": "Bearer"}, bearer("wrong"), operator()):
            assert (await site.http.get("/metrics", headers=headers)).status_code == 401
        by_address = bearer("a token for prometheus") | {"Host": "10.0.0.7:8000"}
        response = await site.http.get("/metrics", headers=by_address)
        assert response.status_code == (200 if secret else 401)


def test_a_short_metrics_token_is_refused(monkeypatch):
    monkeypatch.setenv("MEANTIME_METRICS_TOKEN", "secret")
    with pytest.raises(ConfigError, match="at least 16"):
        create_app(Agent("Help."))
