import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tests.testing.support import SHOP

SCRIPT = """\
rules:
  - when: 'refund (?P<amount>\\d+) dollars on order (?P<order_id>\\w+)'
    call: refund
    args: {order_id: "{order_id}", amount: "{amount}"}
    then: {ok: "I have refunded {amount} dollars."}
  - when: 'where is order (?P<order_id>\\w+)'
    call: find_order
    args: {order_id: "{order_id}"}
    then: {ok: "It has {result.status}."}
"""
REFUND = """\
goal: Refund 20 dollars on order A17.
expect:
  state: {refunds: [[A17, 20]]}
"""
LOOKUP = """\
goal: Where is order A17?
expect:
  heard: [shipped]
"""


def task(body=REFUND, *, name="refund", agent="sound", script=SCRIPT):
    """A file in the working directory, for an agent of shop.py. Its body starts on line 6."""
    Path("script.yaml").write_text(script, encoding="utf-8")
    path = Path(f"{name}.task.yaml")
    head = f"agent: {SHOP}:{agent}\nreset: {SHOP}\nstate: {SHOP}\ncaller: {{id: sam}}\n"
    path.write_text(f"{head}script: script.yaml\n{body}", encoding="utf-8")
    return path


def calling(name, **args):
    return {"tool_calls": [{"function": {"name": name, "arguments": json.dumps(args)}}]}


@contextmanager
def chat_model(answer, name="small"):
    """A server of chat completions on a thread, since a run blocks this one.

    `answer` takes the messages, and returns words, a message, or an HTTP status.
    """

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.reply(200, {"data": [{"id": name}]})

        def do_POST(self):
            messages = json.loads(self.rfile.read(int(self.headers["content-length"])))["messages"]
            server.requests.append(messages)
            server.keys.add(self.headers["authorization"])
            given = answer(messages)
            message = {"content": given} if isinstance(given, str) else given
            usage = {"prompt_tokens": 90, "completion_tokens": 10}
            status = given if isinstance(given, int) else 200
            self.reply(status, {"choices": [{"message": message}], "usage": usage})

        def reply(self, status, body):
            content = json.dumps(body).encode()
            self.send_response(status)
            self.send_header("content-length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.keys = [], set()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def in_order(*replies):
    """For `chat_model`: a caller's moves, and then hanging up."""
    left = [reply if isinstance(reply, str) else json.dumps(reply) for reply in replies]
    return lambda _: left.pop(0) if left else '{"hang_up": true}'


def refunding(messages, amount=20):
    """A brain that does as it is told."""
    last = messages[-1]
    notice = last["content"].rpartition("[runtime notice]")[2]
    if last["role"] == "user" and notice == last["content"]:
        return calling("refund", order_id="A17", amount=amount)
    news = json.loads(notice)
    news = news.get("outcome", news)
    if news.get("status") == "needs_confirmation":
        return f"{news['read_back']} Press 1 to confirm."
    lines = {"ok": "I have refunded it.", "declined": "I will leave it."}
    return lines.get(news.get("status"), "One moment.")
