"""One response's events, in the order and shape that recordings show."""

import base64
import math
from collections.abc import Callable

import msgspec

from meantime.emulator.acts import Call
from meantime.emulator.realtime.items import Items, new_id
from meantime.emulator.realtime.wire import Message
from meantime.emulator.voice import Chunk

_SPOKEN_TOKENS_PER_SECOND = 20
HEARD_TOKENS_PER_SECOND = 10


def tokens(value: object) -> int:
    return math.ceil(len(msgspec.json.encode(value)) / 4)


class Meter:
    """The figures are estimates. Each response reads the whole context, mostly from the cache."""

    def __init__(self) -> None:
        self.context = {"text_tokens": 0, "audio_tokens": 0}
        self._cached = dict(self.context)

    def usage(self, read: dict[str, int], wrote: dict[str, int]) -> Message:
        cached, self._cached = self._cached, read
        for kind, count in wrote.items():
            self.context[kind] += count
        caching = {"cached_tokens": sum(cached.values()), "cached_tokens_details": cached}
        return {
            "total_tokens": sum(read.values()) + sum(wrote.values()),
            "input_tokens": sum(read.values()),
            "output_tokens": sum(wrote.values()),
            "input_token_details": read | caching,
            "output_token_details": wrote,
        }


class Response:
    def __init__(
        self, emit: Callable[[Message], None], items: Items, meter: Meter, asked: Message
    ) -> None:
        self.id = new_id("resp")
        self.is_spoken = asked["output_modalities"] == ["audio"]
        self._emit, self._items, self._meter = emit, items, meter
        self._about = {"object": "realtime.response", "id": self.id, **asked}
        self._read = dict(meter.context)
        self._output: list[Message] = []
        self._message: Message | None = None
        self._open_calls: list[tuple[Message, Call]] = []
        self._words, self._seconds = "", 0.0
        self._report("response.created", "in_progress", None, None)

    def speak(self, chunk: Chunk) -> None:
        if self._message is None:
            self._message = self._open({"type": "message", "role": "assistant", "content": []})
            self._of_message("content_part.added", part=self._part(""))
        self._words += chunk.text
        if chunk.text:
            kind = "output_audio_transcript" if self.is_spoken else "output_text"
            self._of_message(f"{kind}.delta", delta=chunk.text)
        if self.is_spoken:
            self._seconds += chunk.ends - chunk.starts
            self._items.spoke(self._message["id"], chunk.ends - chunk.starts)
            self._of_message("output_audio.delta", delta=base64.b64encode(chunk.pcm).decode())

    def begin_call(self, call: Call) -> None:
        call_id = new_id("call") if call.id is None else call.id
        about = {"type": "function_call", "name": call.name, "call_id": call_id, "arguments": ""}
        self._open_calls.append((item := self._open(about), call))
        arguments = msgspec.json.encode(call.args).decode()
        self._of(item, "function_call_arguments.delta", call_id=call_id, delta=arguments)

    def end(self, status: str, details: Message | None, *, call_status: str) -> list[Call]:
        """Returns its calls. Their arguments are declared done however the response ends."""
        if self._message:
            self._end_message(self._message, "completed" if status == "completed" else "incomplete")
        for item, call in self._open_calls:
            item["arguments"] = msgspec.json.encode(call.args).decode()
            fields = {name: item[name] for name in ("call_id", "name", "arguments")}
            self._of(item, "function_call_arguments.done", **fields)
            self._items.called(item["call_id"], call if status == "completed" else None)
            self._close(item, call_status)
        calls = [call for _, call in self._open_calls]
        written = [self._words, *([call.name, call.args] for call in calls)]
        wrote = {
            "text_tokens": sum(tokens(each) for each in written if each),
            "audio_tokens": math.ceil(self._seconds * _SPOKEN_TOKENS_PER_SECOND),
        }
        details = details and {"type": status, **details}
        self._report("response.done", status, details, self._meter.usage(self._read, wrote))
        return calls

    def _end_message(self, item: Message, status: str) -> None:
        part = self._part(self._words)
        if self.is_spoken:
            self._of_message("output_audio.done")
            self._of_message("output_audio_transcript.done", transcript=self._words)
        else:
            self._of_message("output_text.done", text=self._words)
        self._of_message("content_part.done", part=part)
        item["content"] = [part | {"type": f"output_{part['type']}"}]
        self._close(item, status)

    def _part(self, words: str) -> Message:
        if self.is_spoken:
            return {"type": "audio", "transcript": words}
        return {"type": "text", "text": words}

    def _open(self, fields: Message) -> Message:
        self._output.append(item := {"id": new_id("item"), "status": "in_progress", **fields})
        self._emit({"type": "response.output_item.added", **self._place(item), "item": dict(item)})
        self._items.begin(item)
        return item

    def _close(self, item: Message, status: str) -> None:
        item["status"] = status
        self._items.finish(item)
        self._emit({"type": "response.output_item.done", **self._place(item), "item": item})

    def _place(self, item: Message) -> Message:
        return {"response_id": self.id, "output_index": self._output.index(item)}

    def _of(self, item: Message, kind: str, **fields: object) -> None:
        self._emit(
            {"type": f"response.{kind}", **self._place(item), "item_id": item["id"]} | fields
        )

    def _of_message(self, kind: str, **fields: object) -> None:
        assert self._message
        self._of(self._message, kind, content_index=0, **fields)

    def _report(
        self, kind: str, status: str, details: Message | None, usage: Message | None
    ) -> None:
        state = {"status": status, "status_details": details, "usage": usage}
        self._emit({"type": kind, "response": self._about | state | {"output": [*self._output]}})
