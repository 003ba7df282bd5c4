"""Serves a GGUF model with a ChatML template as chat completions, on loopback.

    python benchmarks/small_model/server.py MODEL.gguf [PORT]

It needs llama-cpp-python. SmolLM2's template has no tools, so they go in the system prompt, in the
form that the model was trained on. Nothing here knows meantime's results or notices.
"""

import json
import re
import sys
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from llama_cpp import Llama

TEMPERATURE = 0.3
MOST_TOKENS = 80
TOOLS = """\
You have access to the following tools:
<tools>{tools}</tools>
To use a tool, reply with nothing but:
<tool_call>[{{"name": "tool_name", "arguments": {{"argument": "value"}}}}]</tool_call>
Otherwise, reply to the caller in plain words."""
# Given results in tags, it goes on to invent more of them.
RESULT = "Result: {result}\nWrite only your next words to the caller."


def prompt(messages, tools):
    turns = []
    for message in messages:
        role, text = message["role"], message["content"] or ""
        if role == "system" and tools:
            text += "\n\n" + TOOLS.format(tools=json.dumps([tool["function"] for tool in tools]))
        elif role == "tool":
            role, text = "user", RESULT.format(result=json.dumps(json.loads(text)))
        elif made := [call["function"] for call in message.get("tool_calls", ())]:
            calls = [{"name": f["name"], "arguments": json.loads(f["arguments"])} for f in made]
            text += f"<tool_call>{json.dumps(calls)}</tool_call>"
        turns.append(f"<|im_start|>{role}\n{text}<|im_end|>\n")
    return "".join(turns) + "<|im_start|>assistant\n"


def parsed(text):
    """A call that is not well formed stays in the words, where the caller will hear it."""
    if found := re.search(r"<tool_call>(.*)", text, re.DOTALL):
        try:
            listed = json.loads(found[1])
            calls = [
                {"function": {"name": call["name"], "arguments": json.dumps(call["arguments"])}}
                for call in (listed if isinstance(listed, list) else [listed])
            ]
        except (ValueError, KeyError, TypeError):
            return {"content": text}
        return {"content": text[: found.start()].strip(), "tool_calls": calls}
    return {"content": text}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer({"data": [{"id": Path(self.server.model.model_path).stem}]})

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        began = time.monotonic()
        # The model keeps the last prompt, and reads only what differs from it.
        done = self.server.model.create_completion(
            prompt(request["messages"], request.get("tools")),
            max_tokens=MOST_TOKENS,
            temperature=TEMPERATURE,
            stop=["</tool_call>"],
        )
        text = done["choices"][0]["text"].strip()
        print(f"{time.monotonic() - began:.0f} s: {text!r}", flush=True)
        self.answer({"choices": [{"message": parsed(text)}], "usage": done["usage"]})

    def answer(self, body):
        content = json.dumps(body).encode()
        self.send_response(200)
        self.send_header("content-length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    server = HTTPServer(("127.0.0.1", int(sys.argv[2]) if sys.argv[2:] else 8080), Handler)
    # More threads spin while they wait for each other, which is ruinous on a busy machine.
    server.model = Llama(sys.argv[1], n_ctx=4096, n_threads=1, n_threads_batch=1, verbose=False)
    server.serve_forever()
