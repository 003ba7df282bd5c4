"""The shutdowns that OpenAI has announced, as its SDK 3.76 lists them."""

import re
from collections.abc import Iterator

from meantime.core.text import lookup
from meantime.models.openai.model import DEFAULT_MODEL, DEFAULT_TRANSCRIBER, OpenAIRealtime
from meantime.models.settings import ModelSettings

_DATES = {
    "gpt-4o-realtime-preview": "2026-05-07",
    "gpt-4o-mini-realtime-preview": "2026-05-07",
    "gpt-realtime": "2027-01-20",
    "gpt-realtime-mini": "2027-01-20",
    "gpt-realtime-2": "2027-06-01",
    "whisper-1": "2027-02-26",
    "gpt-4o-transcribe": "2027-02-26",
    "gpt-4o-transcribe-diarize": "2027-02-26",
    "gpt-4o-mini-transcribe": "2027-02-26",
}
_SNAPSHOT = re.compile(r"-\d{4}-\d\d-\d\d$")


def announced(model: ModelSettings) -> Iterator[str]:
    assert isinstance(model, OpenAIRealtime)
    transcriber = str(lookup(model._session, "audio.input.transcription.model"))
    for name, instead in ((model.model, DEFAULT_MODEL), (transcriber, DEFAULT_TRANSCRIBER)):
        if date := _DATES.get(_SNAPSHOT.sub("", name)):
            yield f"OpenAI's last date for {name} is {date}. Use {instead}."
