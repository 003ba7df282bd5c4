import asyncio
import json
import socket
import subprocess
import sys
import time
from contextlib import asynccontextmanager

import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from fastapi import FastAPI, HTTPException, Request
from jwt.algorithms import ECAlgorithm
from websockets.asyncio.client import connect

from meantime import Agent, Caller, ConfigError, create_app
from meantime.server import JWT
from meantime.server.refusals import Refusal
from tests.server.support import SECRET, Browser, hosted, served, start, still_works, talk, token


def caller_of(site):
    (coordinator,) = (driver.coordinator for driver in site.agent._live)
    return coordinator.caller


async def test_bad_tokens_get_a_clear_close_and_harm_no_other_call(caplog):
    caplog.set_level("INFO", "meantime")
    bad = {
        token(exp=time.time() - 60): "expired",
        token(key=SECRET.upper()): "not valid",
        token(aud="bank"): "another audience",
        token(key=None, algorithm="none"): "not valid",
        token(nbf=time.time() + 600): "not valid",
        token(exp=float("inf")): "not valid",
        token(exp=None): "no exp",
        token(aud=None): "no aud",
        token(sub=None): "no sub",
        token(sub=" "): "not text",
        token(roles={"admin": False}): "not text",
        "a.b.é": "not valid",
        "": "needs a token",
    }
    async with served() as site:
        bystander = await talk(site)
        for each, complaint in bad.items():
            browser = await start(site, each)
            assert await browser.refusal() == ("unauthorized", 1008)
            assert complaint in browser.messages[-1]["message"]
            assert not each or each not in caplog.text
        await still_works(bystander)


@pytest.mark.parametrize(
    ("name", "claims"),
    [
        ("roles", {"roles": ["a", "b"]}),
        ("scope", {"scope": "a b"}),
        ("realm_access.roles", {"realm_access": {"roles": ["a", "b"]}}),
        ("https://shop.example/roles", {"https://shop.example/roles": ["a", "b"]}),
    ],
)
async def test_identity_and_roles_come_from_the_token(name, claims):
    async with served(authenticate=JWT(audience="shop", secret=SECRET, roles_claim=name)) as site:
        await talk(site, token(tenant=12, **claims))
        assert caller_of(site) == Caller(
            "customer-7", roles={"a", "b"}, tenant="12", claims=caller_of(site).claims
        )


async def test_the_issuer_and_the_algorithm_are_fixed():
    long = SECRET * 2
    verifier = JWT(audience="shop", secret=long, issuer="us")
    assert (await verifier._caller(token(long, iss="us"))).id == "customer-7"
    for each in (token(long), token(long, iss="them"), token(long, "HS512", iss="us")):
        with pytest.raises(Refusal):
            await verifier._caller(each)


async def test_published_keys_follow_rotation_and_are_fetched_rarely(monkeypatch):
    keys = {name: ec.generate_private_key(ec.SECP256R1()) for name in ("old", "new")}
    published, fetches, issuer = ["old"], [], FastAPI()

    @issuer.get("/keys")
    async def key_set():
        fetches.append(1)
        if not published:
            raise HTTPException(500)
        jwks = {name: json.loads(ECAlgorithm.to_jwk(keys[name].public_key())) for name in published}
        return {"keys": [jwk | {"kid": name} for name, jwk in jwks.items()]}

    async def verdict(each):
        try:
            return (await verifier._caller(each)).id
        except Refusal as refusal:
            return refusal.code

    old, new = (token(key, "ES256", {"kid": name}) for name, key in keys.items())
    forged = [token(keys["new"], "ES256", {"kid": "old"}), token(headers={"kid": "old"})]
    async with hosted(issuer) as address:
        verifier = JWT(audience="shop", jwks_url=f"http://{address}/keys")
        verdicts = await asyncio.gather(*map(verdict, [old, old, new, new, *forged]))
        assert (verdicts, len(fetches)) == (["customer-7"] * 2 + ["unauthorized"] * 4, 1)

        monkeypatch.setattr("meantime.server.auth.tokens._SECONDS_BETWEEN_FETCHES", 0)
        published[:] = ["new"]
        assert [await verdict(new), await verdict(old)] == ["customer-7", "unauthorized"]

        monkeypatch.setattr("meantime.server.auth.tokens._KEYS_FRESH_SECONDS", -1)
        published.clear()
        assert await verdict(new) == "customer-7"
        monkeypatch.setattr("meantime.server.auth.tokens._KEYS_USABLE_SECONDS", -1)
        assert await verdict(new) == "unavailable"


async def test_an_issuer_that_refuses_urllib_and_names_no_key_is_believed(monkeypatch):
    monkeypatch.setattr("meantime.server.auth.tokens._SECONDS_BETWEEN_FETCHES", 0)
    one, other = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    published, issuer = [], FastAPI()

    @issuer.get("/keys")
    async def key_set(request: Request):
        if request.headers["user-agent"].startswith("Python-urllib"):
            raise HTTPException(403)
        return {"keys": [ECAlgorithm.to_jwk(k.public_key(), True) | more for k, more in published]}

    async with hosted(issuer) as address:
        verifier = JWT(audience="shop", jwks_url=f"http://{address}/keys")
        for keys, signer, header, verdict in [
            ([(one, {})], one, {}, "customer-7"),
            ([(one, {})], one, {"kid": "a"}, "customer-7"),
            ([(one, {})], other, {}, "not valid"),
            ([(other, {})], other, {}, "customer-7"),
            ([(one, {"kid": "a"}), (other, {"use": "enc"})], one, {}, "customer-7"),
            ([(one, {"kid": "a"})], one, {"kid": "b"}, "unknown key"),
            ([(one, {"kid": "a"}), (other, {"kid": "b"})], one, {}, "needs a kid"),
        ]:
            published[:] = keys
            try:
                answer = (await verifier._caller(token(signer, "ES256", header))).id
            except Refusal as refusal:
                answer = refusal.message
            assert verdict in answer


async def test_the_application_s_hook_decides_and_fails_closed():
    def by_cookie(connection, token):
        match connection.cookies.get("session"):
            case "good":
                return Caller("customer-9")
            case "expired":
                raise HTTPException(401)
            case "broken":
                raise OSError("PRIVATE")
            case "truthy":
                return True

    async with served(authenticate=by_cookie) as site:
        for session in ("", "expired", "truthy", "broken"):
            browser = await start(site, "", additional_headers={"Cookie": f"session={session}"})
            code = "unavailable" if session == "broken" else "unauthorized"
            assert (await browser.refusal())[0] == code
            assert "PRIVATE" not in str(browser.messages)
        await talk(site, "", additional_headers={"Cookie": "session=good"})
        assert caller_of(site).id == "customer-9"


async def test_with_no_authentication_nobody_may_call(monkeypatch):
    monkeypatch.setattr("os.environ", {})
    async with served(authenticate=None) as site:
        assert await (await start(site)).refusal() == ("unauthorized", 1008)


async def test_only_our_own_and_listed_origins_may_call():
    async with served(origins=["https://Shop.example/"]) as site:
        bystander = await talk(site, origin=f"http://{site.address}")
        await talk(site, origin="https://shop.example")
        for origin in (
            "https://other.example",
            "http://shop.example",
            "https://shop.example.other.example",
            "http://127.0.0.1:1",
            "null",
            "http://[",
        ):
            assert await (await start(site, origin=origin)).refusal() == ("forbidden_origin", 1008)
        await still_works(bystander)


async def test_behind_tls_a_plain_http_page_of_the_same_name_is_foreign():
    proxy = {"additional_headers": {"X-Forwarded-Proto": "https"}}
    async with served() as site:
        await talk(site, origin=f"https://{site.address}", **proxy)
        plain = await start(site, origin=f"http://{site.address}", **proxy)
        assert await plain.refusal() == ("forbidden_origin", 1008)


async def test_only_listed_hosts_are_served_but_probes_answer_any():
    async with served(hosts=["*.shop.example"]) as site:

        async def status(path, host):
            return (await site.http.get(path, headers={"Host": host})).status_code

        for host in ("localhost:8000", "[::1]:8000", "Voice.shop.example"):
            assert await status("/", host) == 200
        for host in ("other.example", "localhost.other.example", "a@localhost", ""):
            assert [await status(path, host) for path in ("/", "/assets/talk.js")] == [400, 400]
        assert [await status(path, "pod") for path in ("/healthz", "/readyz")] == [200, 200]

        # A site that has pointed its own name at loopback is its own origin.
        ours = socket.create_connection(("127.0.0.1", int(site.address.rpartition(":")[2])))
        rebound = connect("ws://other.example/ws", sock=ours, origin="http://other.example")
        async with rebound as connection:
            assert await Browser(connection).refusal() == ("forbidden_host", 1008)


async def test_the_page_has_a_strict_policy_and_only_its_own_files_are_served():
    async with served() as site:
        page, module = await site.http.get("/"), await site.http.get("/assets/meantime.js")
        assert page.headers["content-security-policy"].startswith("default-src 'self';")
        assert module.headers["content-type"].startswith("text/javascript")
        assert module.headers["access-control-allow-origin"] == "*"
        for name in ("missing.js", "..%2Fapp.py", "%2E%2E", "%00"):
            assert (await site.http.get(f"/assets/{name}")).status_code == 404


@pytest.mark.parametrize("passes_lifespan", [True, False])
async def test_the_app_works_mounted_under_a_prefix(passes_lifespan, caplog):
    seen = []

    @asynccontextmanager
    async def lifespan():
        seen.append("started")
        yield
        seen.append("stopped")

    def outer(voice):
        app = FastAPI(lifespan=voice.lifespan if passes_lifespan else None)
        app.mount("/voice", voice)
        return app

    async with served(agent={"lifespan": lifespan}, outer=outer, prefix="/voice") as site:
        page = await site.http.get(f"http://{site.address}", follow_redirects=True)
        assert (page.status_code, page.url.path) == (200, "/voice/")
        await asyncio.gather(site.http.get("/readyz"), site.http.get("/readyz"))
        await still_works(await talk(site))
    assert ("lifespan=voice.lifespan" in caplog.text) != passes_lifespan
    assert seen == ["started", "stopped"][: 1 + passes_lifespan]
    await site.app._service._unmanaged.aclose()


@pytest.mark.parametrize(
    ("build", "complaint"),
    [
        (lambda: JWT(audience="shop"), "Give one"),
        (lambda: JWT(audience="shop", secret="short"), "32 bytes"),
        (lambda: JWT(audience="", secret=SECRET), "audience"),
        (lambda: JWT(audience=[], secret=SECRET), "audience"),
        (lambda: JWT(audience="shop", secret=SECRET, algorithms=["none"]), "HS256"),
        (lambda: JWT(audience="a", jwks_url="https://id.example", algorithms="HS256"), "RS256"),
        (lambda: JWT(audience="shop", jwks_url="http://id.example"), "https"),
        (lambda: create_app(Agent("Help."), origins="*"), "one exact site"),
        (lambda: create_app(Agent("Help."), origins="shop.example"), "one exact site"),
        (lambda: create_app(Agent("Help."), max_calls=0), "max_calls"),
        (lambda: create_app(Agent("Help."), drain_seconds=None), "drain_seconds"),
        (lambda: create_app(Agent("Help."), authenticate="secret"), "authenticate"),
    ],
)
def test_settings_that_cannot_work_say_why(build, complaint):
    with pytest.raises(ConfigError, match=complaint):
        build()


@pytest.mark.slow
def test_the_package_and_its_command_load_without_the_web_framework():
    heavy = "{'fastapi', 'starlette', 'uvicorn', 'jwt', 'twilio', 'numpy', 'watchfiles'}"
    code = f"import sys, meantime.cli; print({heavy} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
