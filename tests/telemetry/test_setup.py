"""`configure`, in processes of their own, because providers are global."""

import json
import socket
import sys
from pathlib import Path

import pytest
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

pytestmark = pytest.mark.slow

PROGRAM = """
import asyncio, logging, sys, warnings
sys.path.append({root!r})
{before}
from meantime import Risk, tool
from meantime.telemetry import scrape
from meantime.telemetry.setup import configure
from tests.harness import call

logging.basicConfig(format="plain %(message)s")
configure(json_logs=True)

@tool(Risk.READ_FAST)
def look(name: str):
    logging.getLogger("shop").warning("Looking.")
    warnings.warn("Old.")
    return "SECRET result"

async def main():
    async with call(look) as line:
        await line.model.call("look", dict(name="SECRET argument"), id="c1")
        await line.result()

asyncio.run(main())
print(scrape.text().decode())
{after}
"""
COUNTED = 'meantime_tool_calls_total{gen_ai_tool_name="look",meantime_status="ok"'


@pytest.fixture
def program(run):
    async def program(before="", after="", **environment):
        text = PROGRAM.format(root=str(Path(__file__).parents[2]), before=before, after=after)
        done = await run(text, program=(sys.executable, "-c"), **environment)
        assert done.code == 0, done.err
        done.logs = [json.loads(line) for line in done.err.splitlines()]
        done.errors = [line["message"] for line in done.logs if line["level"] == "ERROR"]
        return done

    return program


async def test_traces_and_metrics_reach_a_collector_by_the_exit(program, web):
    done = await program(
        before="import meantime.telemetry.setup as twice; twice.configure(True)",
        OTEL_EXPORTER_OTLP_ENDPOINT=web.url,
        OTEL_EXPORTER_OTLP_HEADERS="x-team=support",
        OTEL_RESOURCE_ATTRIBUTES="deployment.environment.name=test",
    )

    sent = {request.path: request for request in web.requests}
    assert sorted(request.path for request in web.requests) == ["/v1/metrics", "/v1/traces"]
    assert all(r.headers["x-team"] == "support" and b"SECRET" not in r.body for r in web.requests)
    [traced] = ExportTraceServiceRequest.FromString(sent["/v1/traces"].body).resource_spans
    [measured] = ExportMetricsServiceRequest.FromString(sent["/v1/metrics"].body).resource_metrics
    resource = {pair.key: pair.value.string_value for pair in traced.resource.attributes}
    assert (resource["service.name"], resource["deployment.environment.name"]) == (
        "meantime",
        "test",
    )
    assert resource["service.instance.id"] and measured.resource == traced.resource

    run, turn, whole = traced.scope_spans[0].spans
    assert (run.name, whole.name) == ("execute_tool look", "invoke_agent")
    assert (run.parent_span_id, turn.parent_span_id) == (turn.span_id, whole.span_id)
    metrics = {each.name: each for scope in measured.scope_metrics for each in scope.metrics}
    assert [point.as_int for point in metrics["meantime.tool.calls"].sum.data_points] == [1]
    [point] = metrics["gen_ai.execute_tool.duration"].histogram.data_points
    assert point.count == 1 and point.explicit_bounds[0] == 0.05

    looking, warned = done.logs
    assert (looking["call_id"], looking["trace_id"]) == ("c1", run.trace_id.hex())
    assert "Old." in warned["message"] and COUNTED in done.out


async def test_the_applications_providers_are_used_and_not_replaced(program, web):
    before = """
from opentelemetry import metrics, trace
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import InMemoryMetricReader
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor
trace.set_tracer_provider(TracerProvider())
trace.get_tracer_provider().add_span_processor(SimpleSpanProcessor(ConsoleSpanExporter()))
metrics.set_meter_provider(MeterProvider([reader := InMemoryMetricReader()]))
"""
    after = "print(reader.get_metrics_data().to_json())"
    done = await program(before, after, OTEL_EXPORTER_OTLP_ENDPOINT=web.url)

    assert '"execute_tool look"' in done.out and '"meantime.tool.calls"' in done.out
    assert COUNTED in done.out and web.requests == [] and len(done.logs) == 2


@pytest.mark.parametrize(
    ("settings", "paths", "error"),
    [
        ({"OTEL_SDK_DISABLED": "TRUE"}, [], None),
        ({"OTEL_METRICS_EXPORTER": "none"}, ["/v1/traces"], None),
        ({"OTEL_TRACES_SAMPLER": "always_off"}, ["/v1/metrics"], None),
        ({"OTEL_TRACES_EXPORTER": "jager"}, ["/v1/metrics"], "OTEL_TRACES_EXPORTER names jager"),
        ({"OTEL_EXPORTER_OTLP_METRICS_PROTOCOL": "http"}, ["/v1/traces"], "http/protobuf or grpc"),
    ],
)
async def test_the_standard_variables_are_followed(program, web, settings, paths, error):
    done = await program(OTEL_EXPORTER_OTLP_ENDPOINT=web.url, **settings)
    assert [request.path for request in web.requests] == paths
    assert [error in line for line in done.errors] == [True] * bool(error)


async def test_with_no_endpoint_nothing_is_exported(program):
    done = await program(after="print([name for name in sys.modules if 'exporter.otlp' in name])")
    assert COUNTED in done.out and done.out.endswith("[]\n") and "trace_id" not in done.err


async def test_a_collector_that_never_answers_does_not_hold_up_the_exit(program):
    with socket.create_server(("127.0.0.1", 0)) as deaf:
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        done = await program(OTEL_EXPORTER_OTLP_ENDPOINT=url, OTEL_EXPORTER_OTLP_TIMEOUT="600")
    # Giving up would have been logged.
    assert COUNTED in done.out and len(done.logs) == 2


async def test_without_the_extra_calls_work_and_the_way_to_metrics_is_named(program, web):
    absent = ("opentelemetry.sdk", "opentelemetry.exporter", "prometheus_client")
    before = f"sys.modules.update(dict.fromkeys({absent}))"
    done = await program(before, OTEL_EXPORTER_OTLP_ENDPOINT=web.url)
    assert done.out.startswith("# There are no metrics until you install meantime[otel].")
    assert ["meantime[otel]" in line for line in done.errors] == [True, True]
    assert done.logs[2]["call_id"] == "c1"


async def test_importing_meantime_loads_no_opentelemetry(run):
    text = "import sys, meantime; print([m for m in sys.modules if 'opentelemetry' in m])"
    assert (await run(text, program=(sys.executable, "-c"))).out == "[]\n"
