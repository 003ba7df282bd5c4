"""What Google's own search found reaches the application and its WebSocket client, as data."""

import asyncio
import json

import pytest
from google.genai import types

from meantime import events
from meantime.server.browser.messages import describe
from tests.harness import call, content

HTML = '<style>.chip{}</style><a class="chip" href="https://example.com/q">rain</a>'
FOUND = types.GroundingMetadata(
    web_search_queries=["rain"],
    search_entry_point={"rendered_content": HTML},
    grounding_chunks=[
        {"web": {"uri": "https://example.com/rain", "title": "Rain"}},
        {"web": {"uri": "javascript:alert(1)", "title": "No link"}},
        {"retrieved_context": {"uri": "https://example.com/private", "title": "Ours"}},
    ],
).model_dump(mode="json", by_alias=True, exclude_none=True)


@pytest.mark.looptime
async def test_grounding_is_an_event_unless_it_is_empty():
    async with call(gemini={"setup": {"tools": [{"google_search": {}}]}}) as line:
        for metadata in ({}, FOUND):
            await line.model.send(content(turnComplete=True, groundingMetadata=metadata))
        await asyncio.sleep(1)
    (event,) = line.of(events.Grounded)
    assert json.loads(describe(event, details=False)) == {
        "type": "grounded",
        "at": event.at,
        "queries": ["rain"],
        "sources": [{"title": "Rain", "url": "https://example.com/rain"}],
        "suggestions_html": HTML,
    }
