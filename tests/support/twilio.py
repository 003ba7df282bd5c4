"""An imitation of Twilio on loopback: its REST API for calls, its webhooks, and TwiML.

It follows Twilio's documentation, and shares no code with the server. It is also the balancer:
each request goes to the next node that will take it, and a call's next stream to another node than
its last. Nobody waits for a ring or for a key.
"""

import asyncio
import base64
import inspect
import re
import uuid
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field
from types import SimpleNamespace
from xml.etree import ElementTree

import httpx
from starlette.applications import Starlette
from starlette.datastructures import QueryParams
from starlette.responses import JSONResponse
from starlette.routing import Route
from twilio.request_validator import RequestValidator
from twilio.twiml.voice_response import Dial, VoiceResponse
from websockets.exceptions import InvalidHandshake

from tests.server.support import AUTH_TOKEN, PUBLIC, eventually, hosted, stream

ACCOUNT = "AC" + "0" * 32
OURS, THEIRS, DESK = "+15555550199", "+15555550107", "+15555550100"
_MOST_DOCUMENTS = 80
_MAKERS = {"Number": Dial.number, "Sip": Dial.sip}


@dataclass
class Party:
    """Whoever is at a number. Without `keys` they are voicemail.

    `picks_up` is otherwise `busy`, `no-answer` or `failed`, or for a queue its `QueueResult`.
    `meanwhile` is awaited with the caller's call, after each prompt and before the key.
    """

    picks_up: bool | str = True
    keys: list[str] = field(default_factory=list)
    meanwhile: object = None
    while_ringing: object = None
    heard: list[str] = field(default_factory=list)
    languages: set[str] = field(default_factory=set)
    # The caller id of each call that rang here, and how many were put through to a caller.
    rung_from: list[str] = field(default_factory=list)
    bridged: int = 0

    @property
    def words(self):
        return " ".join(self.heard)


class _HungUp(Exception):
    pass


class Call:
    def __init__(self, twilio, party, from_, to, parent=None):
        self.sid = "CA" + uuid.uuid4().hex
        self.twilio, self.party, self.from_, self.to, self.parent = twilio, party, from_, to, parent
        self.phones, self.task = [], None
        self._taken, self._has_left, self._action = 0, False, None

    async def agent(self):
        """The next stream, with the `model` behind it and the `site` that took it."""
        await eventually(lambda: len(self.phones) > self._taken or self.task.done(), 60)
        if len(self.phones) <= self._taken:
            self.task.result()
            raise AssertionError(f"The call ended, with {self.party.heard}.")
        phone, self._taken = self.phones[self._taken], self._taken + 1
        phone.model = await asyncio.wait_for(phone.site.emulator.session(), 60)
        return phone

    async def ended(self):
        await asyncio.wait_for(asyncio.shield(self.task), 60)

    async def hang_up(self):
        self._has_left = True
        if self._action:
            action, self._action = self._action, None
            await self.request(action, DialCallStatus="canceled", DialBridged="false")
        elif self.phones:
            await self.phones[-1].send("stop", accountSid=ACCOUNT, callSid=self.sid)

    async def request(self, url, **fields):
        status = "completed" if self._has_left else "in-progress"
        usual = {"AccountSid": ACCOUNT, "CallSid": self.sid, "From": self.from_, "To": self.to}
        if self.parent:
            usual["ParentCallSid"] = self.parent.sid
        return await self.twilio.post(url, usual | {"CallStatus": status} | fields)

    async def run(self, url):
        """Returns whether the last document ran to its end, which joins a briefed colleague."""
        with suppress(_HungUp):
            document = await self.request(url)
            for _ in range(_MOST_DOCUMENTS):
                if (document := await self._follow(document)) is None:
                    return True
            raise AssertionError("The call goes round in circles.")
        return False

    async def _follow(self, document):
        for verb in document:
            following = await getattr(self, f"_{verb.tag.lower()}")(verb, document)
            if self._has_left:
                raise _HungUp
            if following is not None:
                return following
        return None

    async def _say(self, verb, document):
        assert 0 < len(verb.text) <= 3000
        assert len(verb) == 0, "The words have become markup."
        self.party.heard.append(verb.text)
        self.party.languages.add(verb.get("language"))

    async def _hangup(self, verb, document):
        raise _HungUp

    async def _redirect(self, verb, document):
        return await self.request(verb.text)

    async def _gather(self, verb, document):
        for said in verb:
            await self._say(said, document)
        if self.party.meanwhile:
            await self.party.meanwhile(self.parent or self)
        if self.party.keys and (key := self.party.keys.pop(0)) != verb.get("finishOnKey", "#"):
            return await self.request(verb.get("action"), Digits=key) if key else None
        return None

    async def _connect(self, verb, document):
        last = self.phones[-1].site if self.phones else None
        for site in sorted(self.twilio.in_turn(), key=lambda site: site is last):
            with suppress(OSError, InvalidHandshake):
                through = SimpleNamespace(address=site.address, stack=self.twilio.stack)
                phone = await stream(through, document, sid=self.sid)
                phone.site = site
                self.phones.append(phone)
                await phone.socket.wait_closed()
                return

    async def _enqueue(self, verb, document):
        queue = self.twilio.parties[verb.text]
        queue.bridged += queue.picks_up is True
        result = "bridged" if queue.picks_up is True else queue.picks_up
        return await self.request(verb.get("action"), QueueResult=result)

    async def _dial(self, verb, document):
        assert self.parent is None, "A briefing may not dial."
        (noun,) = verb
        colleague, shown = self.twilio.parties[noun.text], verb.get("callerId", self.from_)
        status, bridged, self._action = "failed", False, verb.get("action")
        if noun.tag == "Sip" or re.fullmatch(r"\+\d{11,15}", shown):
            colleague.rung_from.append(shown)
            if colleague.while_ringing:
                await colleague.while_ringing(self)
            status = "completed" if colleague.picks_up is True else colleague.picks_up
        if status == "completed":
            child = Call(self.twilio, colleague, shown, noun.text, parent=self)
            bridged = await child.run(noun.get("url")) if noun.get("url") else True
            colleague.bridged += bridged
        action, self._action = self._action, None
        if action is None:
            return None
        return await self.request(action, DialCallStatus=status, DialBridged=str(bridged).lower())


class Twilio:
    """`on_dial(user, place)` stands in for the API's answer, and calls `place()` to ring."""

    def __init__(self, stack, http):
        self.stack, self._http = stack, http
        self.sites, self.parties, self.requests, self.placed = [], {}, [], []
        self.secrets = {ACCOUNT: AUTH_TOKEN}
        self.on_dial = self.api_url = None
        self._turn, self._calls = 0, []

    def ring(self, from_=THEIRS, to=OURS):
        call = Call(self, Party(), from_, to)
        return self._start(call, call.run(f"{PUBLIC}/twilio/voice"))

    async def next_placed(self, count=1):
        await eventually(lambda: len(self.placed) >= count, 60)
        return self.placed[count - 1]

    def in_turn(self):
        self._turn += 1
        start = self._turn % len(self.sites)
        return self.sites[start:] + self.sites[:start]

    async def post(self, url, form):
        assert url.startswith(PUBLIC)
        headers = {"X-Twilio-Signature": RequestValidator(AUTH_TOKEN).compute_signature(url, form)}
        for site in self.in_turn():
            with suppress(httpx.TransportError):
                address = f"http://{site.address}{url.removeprefix(PUBLIC)}"
                response = await self._http.post(address, data=form, headers=headers)
                return _checked(ElementTree.fromstring(response.raise_for_status().content))
        raise AssertionError("No node answers.")

    def _start(self, call, work):
        call.task = asyncio.create_task(work)
        self._calls.append(call)
        return call

    async def _create(self, request):
        given = request.headers.get("authorization", "").removeprefix("Basic ")
        user, _, secret = base64.b64decode(given).decode().partition(":")
        if self.secrets.get(user) != secret or request.path_params["account"] != ACCOUNT:
            return error(401, 20003, "Authenticate")
        form = QueryParams(await request.body())
        self.requests.append(sorted(form.multi_items()))
        if form.get("From") != OURS:
            return error(400, 21210, "The source phone number is not verified.")
        if form.get("To") not in self.parties or not form.get("Url"):
            return error(400, 21211, f"The 'To' number {form.get('To')} is not valid.")

        def place():
            call = Call(self, self.parties[form["To"]], form["From"], form["To"])
            self.placed.append(self._start(call, self._place(call, form)))
            body = {"sid": call.sid, "account_sid": ACCOUNT, "status": "queued", "to": call.to}
            return JSONResponse(body | {"from": call.from_, "direction": "outbound-api"}, 201)

        return await self.on_dial(user, place) if self.on_dial else place()

    async def _place(self, call, form):
        party = call.party
        party.rung_from.append(call.from_)
        if party.while_ringing:
            await party.while_ringing(call)
        if party.picks_up is True:
            await call.run(form["Url"])
        if url := form.get("StatusCallback"):
            status = "completed" if party.picks_up is True else party.picks_up
            await call.request(url, CallStatus=status)

    async def _stop(self):
        for call in self._calls:
            if not call.task.cancel():
                call.task.result()
        await asyncio.gather(*(call.task for call in self._calls), return_exceptions=True)


def error(status, code, message):
    return JSONResponse({"code": code, "message": message, "status": status}, status)


def _checked(document):
    """Every attribute must be one that Twilio's SDK knows for that verb."""
    for element in document.iter():
        if maker := _MAKERS.get(element.tag) or getattr(VoiceResponse, element.tag.lower(), None):
            known = {name.replace("_", "") for name in inspect.signature(maker).parameters}
            assert {name.lower() for name in element.attrib} <= known, element.attrib
    return document


@asynccontextmanager
async def imitation():
    """Add nodes to its `sites`, and `hang_up_all()` before they stop."""
    async with AsyncExitStack() as outer:
        http = await outer.enter_async_context(httpx.AsyncClient(verify=False, timeout=30))
        twilio = Twilio(AsyncExitStack(), http)
        route = Route("/2010-04-01/Accounts/{account}/Calls.json", twilio._create, methods=["POST"])
        twilio.api_url = "http://" + await outer.enter_async_context(
            hosted(Starlette(routes=[route]))
        )

        async def hang_up_all():
            try:
                await twilio._stop()
            finally:
                await twilio.stack.aclose()

        twilio.hang_up_all = hang_up_all
        outer.push_async_callback(twilio.stack.aclose)
        yield twilio
