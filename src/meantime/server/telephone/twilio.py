"""Twilio's formats: signed webhooks, TwiML, the messages of Media Streams, and dialling."""

import re
from collections.abc import Iterable
from contextlib import suppress

import httpx
import msgspec
from starlette.datastructures import Headers, QueryParams
from twilio import request_validator  # type: ignore[import-untyped]
from twilio.twiml.voice_response import VoiceResponse  # type: ignore[import-untyped]

from meantime.core.text import sendable, shortened
from meantime.server.refusals import Refusal
from meantime.server.telephone.carrier import (
    Incoming,
    Key,
    NotDialled,
    Played,
    Question,
    Reached,
    Report,
    Signal,
    Started,
    Stopped,
    Transfer,
)

# A parameter's name and value must together be under 500 characters.
_MAX_PARAMETER = 200
# Twilio sends about thirty, and its validator's time grows with the square of their number.
_MAX_FIELDS = 200
# The most that any of Twilio's voices takes in one <Say>.
_MAX_SAID = 3000
_RING_SECONDS = 30
_KEY_SECONDS = 5
_REQUEST_SECONDS = 15.0
_LOCALES = {"en": "en-US", "es": "es-ES", "fr": "fr-FR", "de": "de-DE", "pt": "pt-BR"}
_ENDINGS: dict[str, Reached] = {
    "completed": "connected",
    "answered": "connected",
    "busy": "busy",
    "no-answer": "no_answer",
    "canceled": "no_answer",
    "failed": "failed",
}
# After any other result, somebody has taken the call from the queue, or the caller has gone.
_QUEUE_FAILURES: dict[str, Reached] = {
    "queue-full": "busy",
    "leave": "no_answer",
    "error": "failed",
    "system-error": "failed",
}


class _Format(msgspec.Struct, rename="camel"):
    encoding: str
    sample_rate: int
    channels: int


class _Start(msgspec.Struct, rename="camel"):
    stream_sid: str
    call_sid: str
    media_format: _Format
    custom_parameters: dict[str, str] = {}


class _Media(msgspec.Struct):
    payload: bytes
    track: str = "inbound"


class _Dtmf(msgspec.Struct):
    digit: str


class _Mark(msgspec.Struct):
    name: str


class _Message(msgspec.Struct):
    event: str
    start: _Start | None = None
    media: _Media | None = None
    dtmf: _Dtmf | None = None
    mark: _Mark | None = None


_DECODER = msgspec.json.Decoder(_Message)


class TwilioCarrier:
    name = "twilio"
    media_type = "text/xml"

    def __init__(self, auth_token: str, shared_keys: Iterable[str] = ()) -> None:
        self._by_token = request_validator.RequestValidator(auth_token)
        self._by_shared_key = [request_validator.RequestValidator(key) for key in shared_keys]

    def verified(self, url: str, headers: Headers, body: bytes) -> Report | None:
        if body.count(b"&") >= _MAX_FIELDS:
            return None
        form = QueryParams(body)
        if not self._is_signed(url, form, headers):
            return None
        # A webhook that is set to GET has its fields in the URL.
        fields = form or QueryParams(url.partition("?")[2])
        if not re.fullmatch(r"\w{1,64}", sid := fields.get("CallSid", ""), re.ASCII):
            return None
        return Report(
            call=Incoming(sid, fields.get("From", ""), fields.get("To", "")),
            ended=_ENDINGS.get(fields.get("CallStatus", "")),
            transfer=_transfer_result(fields),
            key=fields.get("Digits", ""),
        )

    def _is_signed(self, url: str, form: QueryParams, headers: Headers) -> bool:
        signature = headers.get("x-twilio-signature", "")
        if not (settings := headers.get("x-twilio-webhooks-signature-settings")):
            return bool(self._by_token.validate(url, form, signature))
        algorithm = request_validator.get_signature_algorithm(settings)
        # A shared key's secret may have been given as the auth token.
        validators = (*self._by_shared_key, self._by_token)
        return any(each.validate(url, form, signature, algorithm) for each in validators)

    def connect(self, call: Incoming, ticket: str, *, stream_url: str, then_url: str) -> str:
        response = VoiceResponse()
        stream = response.connect().stream(url=stream_url)
        stream.parameter(name="ticket", value=ticket)
        stream.parameter(name="from", value=call.from_[:_MAX_PARAMETER])
        stream.parameter(name="to", value=call.to[:_MAX_PARAMETER])
        # Twilio goes on to this when we close the stream.
        response.redirect(then_url, method="POST")
        return str(response)

    def redirect(self, url: str) -> str:
        response = VoiceResponse()
        response.redirect(url, method="POST")
        return str(response)

    def transfer(self, transfer: Transfer) -> str:
        response, to = VoiceResponse(), transfer.destination
        if to.startswith("queue:"):
            response.enqueue(to.removeprefix("queue:"), action=transfer.then_url)
            return str(response)
        dial = response.dial(
            action=transfer.then_url,
            caller_id=transfer.caller_id,
            timeout=_RING_SECONDS,
            # The caller goes on hearing the ringing while the colleague is briefed.
            answer_on_bridge=True,
        )
        (dial.number if to.startswith("+") else dial.sip)(to, url=transfer.briefing_url)
        return str(response)

    def ask(self, question: Question) -> str:
        response = VoiceResponse()
        for lines in ((question.words, question.prompt), (question.prompt,)):
            gather = response.gather(
                action=question.then_url, num_digits=1, timeout=_KEY_SECONDS, finish_on_key=""
            )
            for line in lines:
                _say(gather, line, question.language)
        if question.last_words:
            _say(response, question.last_words, question.language)
        # At the end of a briefing's document, Twilio would put the caller through.
        response.hangup()
        return str(response)

    def join(self) -> str:
        return str(VoiceResponse())

    def hang_up(self, words: str | None = None, language: str | None = None) -> str:
        response = VoiceResponse()
        if words:
            _say(response, words, language)
        response.hangup()
        return str(response)

    def decode(self, message: str | bytes) -> Signal | None:
        try:
            decoded = _DECODER.decode(message)
        except (msgspec.DecodeError, RecursionError, UnicodeDecodeError) as error:
            raise Refusal("bad_message", f"That is not a message: {error!s:.200}") from None
        match decoded:
            case _Message("media", media=_Media(payload, "inbound")):
                return payload
            case _Message("mark", mark=_Mark(name)) if re.fullmatch(r"[0-9]{1,12}", name):
                return Played(int(name))
            case _Message("dtmf", dtmf=_Dtmf(digit)):
                return Key(digit)
            case _Message("start", start=_Start() as start):
                return _started(start)
            case _Message("stop"):
                return Stopped()
        return None

    def media(self, stream: str, mulaw: bytes) -> str:
        return _encode("media", stream, media={"payload": mulaw})

    def mark(self, stream: str, mark: int) -> str:
        return _encode("mark", stream, mark={"name": str(mark)})

    def clear(self, stream: str) -> str:
        return _encode("clear", stream)


class TwilioOutbound:
    """Twilio takes no idempotency key for a call, so nothing here tries twice."""

    def __init__(self, api_url: str, account: str, auth: tuple[str, str], caller_id: str) -> None:
        self._url = f"{api_url}/2010-04-01/Accounts/{account}/Calls.json"
        self._auth, self._caller_id = auth, caller_id
        # Slow to load, so not while calls are being carried.
        self._tls = httpx.create_ssl_context()

    async def dial(self, to: str, *, answered_url: str, ended_url: str) -> None:
        form = {
            "To": to,
            "From": self._caller_id,
            "Url": answered_url,
            # A second request may reach another node.
            "FallbackUrl": answered_url,
            "StatusCallback": ended_url,
            "Timeout": str(_RING_SECONDS),
        }
        try:
            async with httpx.AsyncClient(verify=self._tls, timeout=_REQUEST_SECONDS) as client:
                response = await client.post(self._url, data=form, auth=self._auth)
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise NotDialled(f"Twilio could not be reached: {error!r}") from None
        if response.is_client_error:
            raise NotDialled(f"Twilio answered {response.status_code}{_error_code(response)}")
        response.raise_for_status()


def _error_code(response: httpx.Response) -> str:
    """Twilio's message is left out, since it may quote the caller's number."""
    with suppress(ValueError, KeyError, TypeError):
        return f", error {int(response.json()['code'])}"
    return ""


def _transfer_result(fields: QueryParams) -> Reached | None:
    if queued := fields.get("QueueResult"):
        return _QUEUE_FAILURES.get(queued, "connected")
    result = _ENDINGS.get(fields.get("DialCallStatus", ""))
    # A briefing that voicemail took, or that a colleague declined, is `completed` too.
    was_apart = fields.get("DialBridged", "").lower() == "false"
    return "not_connected" if result == "connected" and was_apart else result


def _say(parent: VoiceResponse, words: str, language: str | None) -> None:
    # XML cannot hold a control character or these two, even escaped.
    text = re.sub("[\ufffe\uffff]", " ", sendable(shortened(words, _MAX_SAID)))
    parent.say(text, language=_LOCALES.get(language or ""))


def _started(start: _Start) -> Started:
    if start.media_format != _Format("audio/x-mulaw", 8000, 1):
        raise Refusal("bad_audio", "The stream is not 8 kHz mono mu-law.")
    given = start.custom_parameters
    call = Incoming(start.call_sid, given.get("from", ""), given.get("to", ""))
    return Started(call, start.stream_sid, given.get("ticket", ""))


def _encode(event: str, stream: str, **body: object) -> str:
    return msgspec.json.encode({"event": event, "streamSid": stream, **body}).decode()
