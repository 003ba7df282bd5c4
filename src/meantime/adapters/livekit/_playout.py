"""Tells the driver what the caller of a LiveKit session has heard."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator
from dataclasses import replace
from typing import Any

from livekit.agents import AgentSession, llm
from livekit.agents.voice.events import AgentStateChangedEvent, ConversationItemAddedEvent

from meantime.adapters._shared.framework_driver import FrameworkDriver

# LiveKit gives an utterance's words only once it has been played. Until then they are estimated,
# for a caller who presses a key early. A spoken yes rests on LiveKit's report alone.
_LETTERS_PER_SECOND = 14
_TICK_SECONDS = 0.25


class Playout:
    def __init__(self, driver: FrameworkDriver, session: AgentSession[Any]) -> None:
        self._driver, self._session = driver, session
        self._generated: list[str] = []
        self._tick: asyncio.TimerHandle | None = None
        session.on("agent_state_changed", self._on_state)
        session.on("conversation_item_added", self._on_item)

    async def note_words(
        self, messages: AsyncIterable[llm.MessageGeneration]
    ) -> AsyncIterator[llm.MessageGeneration]:
        async for message in messages:
            yield replace(message, text_stream=self._note(message.text_stream))

    async def _note(self, text: AsyncIterable[str]) -> AsyncIterator[str]:
        self._generated = generated = []
        async for fragment in text:
            generated.append(fragment)
            yield fragment

    def _on_state(self, change: AgentStateChangedEvent) -> None:
        if change.new_state == "speaking" and not self._tick:
            self._estimate(self._driver.coordinator.clock())
        elif change.old_state == "speaking":
            # The utterance's item comes first, unless it had no words.
            asyncio.get_running_loop().call_soon(self._end_without_item)

    def _estimate(self, since: float) -> None:
        if self._driver.coordinator.ended:
            return
        self._tick = asyncio.get_running_loop().call_later(_TICK_SECONDS, self._estimate, since)
        words = "".join(self._generated).strip() + " "
        reached = int((self._driver.coordinator.clock() - since) * _LETTERS_PER_SECOND)
        self._driver.coordinator.agent_says(words[: words.find(" ", reached)], final=False)

    def _on_item(self, added: ConversationItemAddedEvent) -> None:
        item, output = added.item, self._session.output
        if not (isinstance(item, llm.ChatMessage) and item.role == "assistant"):
            return
        audible = output.audio is not None and output.audio_enabled
        if not audible:
            self._driver.warn_once(
                "This LiveKit session plays no audio, so no read-back counts as heard."
            )
        self._end(item.text_content or "", interrupted=item.interrupted or not audible)

    def _end_without_item(self) -> None:
        if self._tick and self._session.agent_state != "speaking":
            self._end("", interrupted=True)

    def _end(self, words: str, *, interrupted: bool) -> None:
        if self._tick:
            self._tick.cancel()
        self._tick, self._generated = None, []
        self._driver.coordinator.agent_says(words, final=True, interrupted=interrupted)
