import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import httpx
import pytest
from opentelemetry.instrumentation.httpx import HTTPXClientInstrumentor
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from meantime.telemetry import scrape


@pytest.fixture(autouse=True)
def no_settings(monkeypatch):
    """Whatever the developer's shell holds, nothing is exported to their collector."""
    for name in list(os.environ):
        if name.startswith("OTEL_"):
            monkeypatch.delenv(name)


@pytest.fixture
def web():
    """A loopback server that is the tools' back end, a collector and a target to scrape."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            requests.append(SimpleNamespace(path=self.path, headers=self.headers, body=body))
            answer, kind = scrape.text() if self.path == "/metrics" else b"", scrape.CONTENT_TYPE
            self.send_response(200)
            self.send_header("content-type", kind)
            self.send_header("content-length", str(len(answer)))
            self.end_headers()
            self.wfile.write(answer)

        do_POST = do_GET

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address = f"127.0.0.1:{server.server_port}"
        yield SimpleNamespace(address=address, url=f"http://{address}", requests=requests)
        server.shutdown()


class Traces:
    def __init__(self):
        self._exporter = InMemorySpanExporter()
        self.provider = TracerProvider(shutdown_on_exit=False)
        self.provider.add_span_processor(SimpleSpanProcessor(self._exporter))

    @property
    def all(self):
        return sorted(self._exporter.get_finished_spans(), key=lambda span: span.start_time)

    def named(self, start):
        return [span for span in self.all if span.name.startswith(start)]

    def path(self, span):
        """The names from the root down to this span."""
        by_id = {each.context.span_id: each for each in self.all}
        return [*(self.path(by_id[span.parent.span_id]) if span.parent else []), span.name]

    def text(self):
        return "".join(span.to_json() for span in self.all)


@pytest.fixture
def traces(monkeypatch):
    """A process has one global provider for life, so that one is tested in other processes."""
    traces = Traces()
    monkeypatch.setattr("meantime.telemetry.spans.tracer", traces.provider.get_tracer("meantime"))
    return traces


@pytest.fixture
async def http(traces, web):
    settings = {"base_url": web.url, "verify": False}
    with httpx.Client(**settings) as plain:
        async with httpx.AsyncClient(**settings) as awaited:
            for client in (plain, awaited):
                HTTPXClientInstrumentor.instrument_client(client, tracer_provider=traces.provider)
            yield SimpleNamespace(plain=plain, awaited=awaited)
