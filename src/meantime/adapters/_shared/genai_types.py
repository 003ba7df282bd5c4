"""Reads google-genai's messages, and writes its declarations and responses."""

import json
from collections.abc import Iterable

import msgspec
from google.genai import types

from meantime.core.calls import Answer, Declaration
from meantime.core.protocols import model_events
from meantime.models.gemini import incoming, outgoing, setup
from meantime.models.gemini.profiles import Profile


def signals(message: types.LiveServerMessage) -> list[model_events.ModelEvent]:
    # The SDK writes bytes in the URL-safe alphabet, which would take the decoder's slow path.
    fields = message.model_dump(by_alias=True, exclude_none=True)
    return incoming.events_in(incoming.decode(msgspec.json.encode(fields, enc_hook=str)))


def declared(declaration: Declaration, profile: Profile) -> types.FunctionDeclaration:
    return types.FunctionDeclaration.model_validate(setup.declared(declaration, profile))


def responses(answers: Iterable[Answer], profile: Profile) -> list[types.FunctionResponse]:
    message = json.loads(outgoing.answers(answers, profile))
    return [types.FunctionResponse(**one) for one in message["toolResponse"]["functionResponses"]]
