"""Twilio's formats: signed webhooks, TwiML and the messages of Media Streams."""

import re
from collections.abc import Iterable

import msgspec
from starlette.datastructures import Headers, QueryParams
from twilio import request_validator  # type: ignore[import-untyped]
from twilio.twiml.voice_response import VoiceResponse  # type: ignore[import-untyped]

from meantime.server.refusals import Refusal
from meantime.server.telephone.carrier import Incoming, Key, Played, Signal, Started, Stopped

# A parameter's name and value must together be under 500 characters.
_MAX_PARAMETER = 200
# Twilio sends about thirty, and its validator's time grows with the square of their number.
_MAX_FIELDS = 200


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

    def verified(self, url: str, headers: Headers, body: bytes) -> Incoming | None:
        if body.count(b"&") >= _MAX_FIELDS:
            return None
        form = QueryParams(body)
        if not self._is_signed(url, form, headers):
            return None
        # A webhook that is set to GET has its fields in the URL.
        fields = form or QueryParams(url.partition("?")[2])
        if not re.fullmatch(r"\w{1,64}", sid := fields.get("CallSid", ""), re.ASCII):
            return None
        return Incoming(sid, fields.get("From", ""), fields.get("To", ""))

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

    def transfer(self, destination: str) -> str:
        response = VoiceResponse()
        if destination.startswith("queue:"):
            response.enqueue(destination.removeprefix("queue:"))
        elif destination.startswith("+"):
            response.dial().number(destination)
        else:
            response.dial().sip(destination)
        return str(response)

    def hang_up(self, words: str | None = None) -> str:
        response = VoiceResponse()
        if words:
            response.say(words)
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


def _started(start: _Start) -> Started:
    if start.media_format != _Format("audio/x-mulaw", 8000, 1):
        raise Refusal("bad_audio", "The stream is not 8 kHz mono mu-law.")
    given = start.custom_parameters
    call = Incoming(start.call_sid, given.get("from", ""), given.get("to", ""))
    return Started(call, start.stream_sid, given.get("ticket", ""))


def _encode(event: str, stream: str, **body: object) -> str:
    return msgspec.json.encode({"event": event, "streamSid": stream, **body}).decode()
