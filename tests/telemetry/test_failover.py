"""A move is counted, and what follows it goes under the new model's name."""

import pytest

from meantime import events
from meantime.emulator import Script
from meantime.telemetry import cost
from tests.support.two_models import gemini, listed, realtime
from tests.telemetry.test_metrics import rise, samples  # noqa: F401


@pytest.mark.looptime
async def test_metrics_and_spans_follow_the_call_to_its_new_model(rise, traces):  # noqa: F811
    options = {"models": (gemini(), realtime()), "script": Script(otherwise="I am here.")}
    async with listed(**options) as models, models.call() as line:
        series = [s.labels for s in samples() if s.name == "meantime_failovers_total"]
        assert "gpt-realtime-2.1" in [labels["meantime_previous_model"] for labels in series]
        await line.turn("One")
        await models.lose(line)
        await line.turn("Two")
    (moved,) = line.of(events.FailedOver)
    labels = {"meantime_previous_model": moved.previous, "meantime_model_number": "2"}
    assert rise("meantime_failovers_total", gen_ai_request_model=moved.model, **labels) == 1
    served = [(moved.previous, "gcp.gen_ai"), (moved.model, "openai")]
    for (model, provider), report in zip(served, line.of(events.UsageReported), strict=True):
        named = {"gen_ai_request_model": model}
        tokens = rise("gen_ai_client_token_usage_sum", gen_ai_provider_name=provider, **named)
        assert tokens == report.usage.total_tokens
        dollars = rise("meantime_estimated_dollars_total", **named)
        assert dollars == pytest.approx(cost.dollars(model, report.usage))
    turns = [span.attributes for span in traces.named("generate_content")]
    assert [(t["gen_ai.request.model"], t["gen_ai.provider.name"]) for t in turns] == served
    (whole,) = traces.named("invoke_agent")
    assert "meantime.failed_over" in [event.name for event in whole.events]
