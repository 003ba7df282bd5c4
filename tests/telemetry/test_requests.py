"""What a real server exports about its own routes."""

import httpx
import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.server.console.support import call, hang_up, operator
from tests.server.support import SIGN_IN, command

pytestmark = pytest.mark.slow


async def test_only_calls_are_exported_and_no_search_or_probe(web, tmp_path):
    (tmp_path / "shop.py").write_text("from meantime import Agent\nagent = Agent('Help.')\n")
    async with command("serve", "shop.py", OTEL_EXPORTER_OTLP_ENDPOINT=web.url, **SIGN_IN) as site:
        async with httpx.AsyncClient(base_url=f"http://{site.address}", verify=False) as http:
            for path in ("/healthz", "/readyz", "/console", "/api/conversations?q=SECRET"):
                assert (await http.get(path, headers=operator())).status_code == 200
        await hang_up(await call(site))

    assert not any(b"SECRET" in sent.body or b"http.server" in sent.body for sent in web.requests)
    spans = [
        span
        for sent in web.requests
        if sent.path == "/v1/traces"
        for resource in ExportTraceServiceRequest.FromString(sent.body).resource_spans
        for scope in resource.scope_spans
        for span in scope.spans
    ]
    assert [span.name for span in spans if not span.parent_span_id] == ["invoke_agent"]
