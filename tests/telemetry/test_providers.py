from types import SimpleNamespace

import pytest

from meantime.emulator import Script
from meantime.telemetry import instruments, names
from tests import harness
from tests.support import realtime


@pytest.mark.looptime
@pytest.mark.parametrize(
    ("call", "provider"), [(harness.call, "gcp.gen_ai"), (realtime.call, "openai")]
)
async def test_spans_and_token_counts_name_the_provider(traces, monkeypatch, call, provider):
    counted = []
    tokens = SimpleNamespace(record=lambda count, labels: counted.append(labels))
    monkeypatch.setattr(instruments, "TOKENS", tokens)
    async with call(script=Script(otherwise="Hello.")) as line:
        await line.turn("Hi.")
        assert line.conversation.stats.estimated_dollars > 0
    assert [span.attributes[names.PROVIDER] for span in traces.all] == [provider] * 2
    assert [labels[names.PROVIDER] for labels in counted] == [provider] * 2
