import pytest

from meantime import ConfigError, Confirm, Engine
from tests.adapters.test_genai import join
from tests.runtime.test_languages import IN_SPANISH, REFUND, agree_to, speak
from tests.support.writes import TWENTY, Bank

pytestmark = pytest.mark.looptime


@pytest.mark.slow
async def test_an_engine_begins_in_its_language_and_follows_a_change():
    bank = Bank()
    engine = Engine([speak, bank.tool(confirm=REFUND)], language="de")
    assert "German (de)" in engine.instructions
    async with engine, join(engine) as line:
        assert line.bridge.language == "de"
        assert (await line.ask("speak", language="es"))["language"] == "es"
        assert await agree_to(line, "es", **TWENTY) == IN_SPANISH
    assert bank.refunds == [("A17", 20)]


async def test_a_verbatim_read_back_is_refused_with_the_reason():
    async with Engine([Bank().tool(confirm=Confirm(verbatim=True))]) as engine:
        with pytest.raises(ConfigError, match=r"inside google-genai .* neither plays audio"):
            await join(engine).__aenter__()
