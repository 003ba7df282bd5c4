"""An interpreter that asks a server with OpenAI's Chat Completions API."""

import asyncio
import logging
import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, TypeVar, get_args

import msgspec

from meantime.core.errors import ConfigError
from meantime.core.protocols.interpreter import Action, Claim, ReadBack, Verdict
from meantime.language import chat_prompts
from meantime.language.claims import phrases
from meantime.language.values.text import sentences

log = logging.getLogger("meantime")

# Room for a reasoning model's thoughts, which some servers send beside the reply.
_MAX_RESPONSE_BYTES = 256 * 1024
# In a call, the runtime's shorter deadline comes first.
_TIMEOUT_SECONDS = 30.0
_OWN_FIELDS = ("model", "messages", "response_format", "stream", "n")

T = TypeVar("T")


class ChatError(Exception):
    """The server gave no usable reply. The message quotes neither it nor the request."""


class _Message(msgspec.Struct):
    content: str


class _Choice(msgspec.Struct):
    message: _Message
    finish_reason: str | None = None


class _Completion(msgspec.Struct):
    choices: Annotated[list[_Choice], msgspec.Meta(min_length=1, max_length=1)]


class _Answer(msgspec.Struct):
    verdict: Verdict


class _States(msgspec.Struct):
    states: bool


class _Claim(msgspec.Struct):
    sentence: int
    tools: frozenset[str]
    unlisted: bool


class _Claims(msgspec.Struct):
    claims: list[_Claim]


class ChatInterpreter:
    """Reads any language that a chat model does. The server is sent what both sides say.

    Args:
        base_url: The API's root, without `/chat/completions`, such as `http://localhost:11434/v1`.
        model: The model's name on that server. It must support structured output.
        api_key: Sent as a bearer token. No environment variable is read in its place.
        options: More fields for each request, such as `{"reasoning_effort": "low"}`. They may
            replace `temperature`, which is 0.
    """

    name = "meantime-chat"

    def __init__(
        self,
        base_url: str,
        model: str,
        api_key: str | None = None,
        *,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        import httpx

        if not (isinstance(model, str) and model.strip()):
            raise ConfigError("model is the name of a model on the server.")
        self.version = f"{model}, prompt {chat_prompts.REVISION}"
        self._url = _endpoint(base_url)
        self._fields = {"model": model, "temperature": 0} | _checked(options)
        # A compressed reply could grow past the limit on its size.
        self._headers = {"Content-Type": "application/json", "Accept-Encoding": "identity"}
        if api_key is not None:
            if not (isinstance(api_key, str) and re.fullmatch(r"[!-~]+", api_key)):
                raise ConfigError("api_key must be None, or ASCII text with no space or newline.")
            self._headers["Authorization"] = f"Bearer {api_key}"
        # Loading the certificates, and httpx's first client, would hold up the calls' loop.
        self._tls = httpx.create_ssl_context()
        httpx.AsyncHTTPTransport(verify=self._tls)

    def __repr__(self) -> str:
        return f"ChatInterpreter({self._url!r}, {self._fields['model']!r})"

    async def answer(self, question: str, words: str, language: str) -> Verdict:
        document = {"language": language, "question": question, "caller_words": words}
        schema = _object(verdict={"type": "string", "enum": get_args(Verdict)})
        return (await self._ask(chat_prompts.ANSWER, document, schema, _Answer)).verdict

    async def states(self, read_back: ReadBack, words: str, language: str) -> bool:
        document = {
            "language": language,
            "read_back": read_back.text,
            "action": " ".join(read_back.action),
            "description": read_back.description,
            "values": read_back.values,
            "flags": read_back.flags,
            "is_additional": read_back.additional,
            "today": read_back.today,
            "agent_words": words,
        }
        schema = _object(states={"type": "boolean"})
        return (await self._ask(chat_prompts.STATES, document, schema, _States)).states

    async def claims(self, words: str, actions: Sequence[Action], language: str) -> Sequence[Claim]:
        # The model points at sentences by number, so it cannot misquote one.
        said, names = dict(enumerate(sentences(words), 1)), {action.tool for action in actions}
        if not said:
            return []
        document = {"language": language, "actions": list(actions), "sentences": said}
        entry = _object(
            sentence={"type": "integer"},
            tools={"type": "array", "items": {"type": "string"}},
            unlisted={"type": "boolean"},
        )
        schema = _object(claims={"type": "array", "items": entry})
        listed = (await self._ask(chat_prompts.CLAIMS, document, schema, _Claims)).claims
        if not all(each.sentence in said and each.tools <= names for each in listed):
            raise _failure("named a sentence or a tool that does not exist")
        found = [Claim(said[c.sentence], c.tools, c.unlisted and not c.tools) for c in listed]
        phrased = [Claim(s, tools) for s in said.values() for tools in phrases.tools_in(s, actions)]
        return list(dict.fromkeys(phrased + found))

    async def _ask(self, prompt: str, document: object, schema: object, reply: type[T]) -> T:
        shape = {"name": "reply", "strict": True, "schema": schema}
        request = self._fields | {
            "messages": [
                {"role": "system", "content": prompt},
                {"role": "user", "content": msgspec.json.encode(document).decode()},
            ],
            "response_format": {"type": "json_schema", "json_schema": shape},
        }
        body = await self._post(msgspec.json.encode(request))
        try:
            [choice] = msgspec.json.decode(body, type=_Completion).choices
            if choice.finish_reason not in ("stop", None):
                raise _failure("did not finish its reply")
            return msgspec.json.decode(choice.message.content, type=reply)
        except (msgspec.MsgspecError, RecursionError, UnicodeError):
            raise _failure("did not reply in the form that was asked for") from None

    async def _post(self, request: bytes) -> bytes:
        """Each request has its own connection, so none outlives it or belongs to another loop."""
        import httpx

        body = b""
        try:
            async with (
                asyncio.timeout(_TIMEOUT_SECONDS),
                httpx.AsyncClient(verify=self._tls, timeout=None) as client,
                client.stream("POST", self._url, content=request, headers=self._headers) as reply,
            ):
                if reply.status_code != httpx.codes.OK:
                    raise _failure(f"answered with status {reply.status_code}")
                async for chunk in reply.aiter_raw():
                    body += chunk
                    if len(body) > _MAX_RESPONSE_BYTES:
                        raise _failure(f"sent more than {_MAX_RESPONSE_BYTES:,} bytes")
        except (httpx.HTTPError, TimeoutError) as error:
            raise _failure(f"gave no reply ({type(error).__name__})") from None
        return body


def _failure(what: str) -> ChatError:
    """The runtime logs no interpreter's message, so this one is logged here."""
    log.warning("The chat interpreter's server %s.", what)
    return ChatError(f"The server {what}.")


def _object(**properties: object) -> dict[str, object]:
    """Strict schemas require every property, and allow no other."""
    closed = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties, **closed}


def _endpoint(base_url: str) -> str:
    import httpx

    try:
        url = httpx.URL(base_url)
    except (httpx.InvalidURL, TypeError):
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or (url.port or 0) > 65_535:
        raise ConfigError("base_url is an http or https URL, such as http://localhost:11434/v1.")
    # httpx logs each URL.
    if url.userinfo or url.query or url.fragment:
        raise ConfigError("base_url takes no password, query or fragment. Pass a key as api_key.")
    return f"{str(url).rstrip('/').removesuffix('/chat/completions')}/chat/completions"


def _checked(options: Mapping[str, Any] | None) -> dict[str, Any]:
    try:
        fields = msgspec.json.decode(msgspec.json.encode({**(options or {})}), type=dict[str, Any])
    except (TypeError, msgspec.MsgspecError):
        raise ConfigError("options is a mapping of request fields to JSON values.") from None
    if taken := [name for name in _OWN_FIELDS if name in fields]:
        raise ConfigError(f"options cannot set {taken[0]}, which the interpreter depends on.")
    return fields
