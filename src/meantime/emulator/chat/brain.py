"""Plays the Live model with a chat model, which reads the client's own instructions and tools."""

import logging
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from meantime.emulator.acts import Answer, Call, Reply, Result
from meantime.emulator.chat import ChatError
from meantime.emulator.chat.history import History
from meantime.emulator.live.refusals import declarations
from meantime.emulator.live.wire import Message

if TYPE_CHECKING:
    from meantime.emulator.chat.client import Chat

logger = logging.getLogger("meantime.emulator")

FAILED = "The language model that stands in for the voice model did not answer. The log says why."
NO_WORDS = "[The caller made a sound, but no words could be made out.]"
_STYLE = "Your words are spoken aloud, so use short plain sentences, with no lists or markup."


class ChatBrain:
    """Results reach it through `history`, as they arrive. The cues here only ask it to speak."""

    def __init__(self, chat: "Chat") -> None:
        self.history = History()
        self._chat = chat
        self._instructions = _STYLE
        self._tools: list[Message] = []

    def configure(self, setup: Message, *, sweeps: bool, reissues: bool) -> None:
        parts = setup.get("systemInstruction", {}).get("parts", ())
        self._instructions = "\n\n".join([*(p["text"] for p in parts if "text" in p), _STYLE])
        self._tools = [_tool(function) for function in declarations(setup.get("tools", []))]

    def on_turn(self, text: str | None, cancelled: Sequence[Call]) -> Reply:
        self.history.heard(NO_WORDS if text is None else text)
        return self.on_results(())

    def on_results(self, results: Sequence[Result]) -> Reply:
        messages = self.history.to_answer()
        return Reply(later=partial(self._complete, messages) if messages else None)

    def hold(self, results: Sequence[Result]) -> None:
        """They are in the history, and will be read with the next turn."""

    def owe(self, answer: Answer) -> None:
        answer(self)  # Puts an unanswered turn in the history, where a nudge will find it.

    async def _complete(self, messages: list[Message]) -> Reply:
        system = {"role": "system", "content": self._instructions}
        try:
            return await self._chat.complete([system, *messages], self._tools)
        except ChatError as error:
            logger.error("%s", error)
            return Reply(FAILED)


def _tool(declared: Message) -> Message:
    given = declared.get("parametersJsonSchema")
    parameters = given if isinstance(given, dict) else _schema(declared.get("parameters", {}))
    function = {
        "name": declared["name"],
        "description": declared.get("description", ""),
        "parameters": {"type": "object", "properties": {}} | parameters,
    }
    return {"type": "function", "function": function}


def _schema(live: Message) -> Message:
    """Live's schemas are OpenAPI's, with types in capitals. Chat takes JSON Schema."""
    schema: dict[str, Any] = {}
    for key, value in live.items():
        match key:
            case "type" if value != "TYPE_UNSPECIFIED":
                schema[key] = value.lower()
            case "properties":
                schema[key] = {name: _schema(each) for name, each in value.items()}
            case "items":
                schema[key] = _schema(value)
            case "anyOf":
                schema[key] = [_schema(each) for each in value]
            case _ if key not in ("type", "nullable", "propertyOrdering", "example"):
                schema[key] = value
    return schema
