import os
import sys
from pathlib import Path

import pytest

from tests.server.console.support import awaiting_approval, call, console, finished_call, unknown

pytest.importorskip("schemathesis", reason="Install schemathesis.")
pytestmark = pytest.mark.slow

CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_schema_conformance,ignored_auth"
)
# Made-up ids would stop at the tenant check, so each route is given a real one.
CONFIG = """
[[operations]]
include-path = "/conversations/{{id}}"
parameters = {{ "path.id" = "{conversation}" }}
[[operations]]
include-path = "/writes/{{id}}/resolve"
parameters = {{ "path.id" = "{in_doubt}" }}
[[operations]]
include-path-regex = "/writes/.id.(/approve|/reject)?$"
parameters = {{ "path.id" = "{waiting}" }}
"""


async def test_schemathesis_finds_no_server_error_and_no_undocumented_answer(ledger, run, caplog):
    async with console(transcript_days=1) as site:
        await finished_call(site)
        browser = await call(site)
        waiting, in_doubt = await awaiting_approval(browser), await unknown(site, browser)
        config = CONFIG.format(conversation=browser.id, waiting=waiting, in_doubt=in_doubt)
        Path("schemathesis.toml").write_text(config)  # noqa: ASYNC240
        caplog.clear()

        api = f"http://{site.address}/api"
        result = await run(
            *(f"{api}/openapi.json", "--url", api, "--checks", CHECKS, "--seed", 1),
            *("--header", f"Authorization: {site.http.headers['Authorization']}"),
            *("--phases", "coverage,fuzzing", "--max-examples", os.environ.get("EXAMPLES", 25)),
            program=(sys.executable, "-c", "import schemathesis.cli as c; c.schemathesis()", "run"),
        )

        assert result.code == 0, result.out + result.err
        assert "Tested: 12" in result.out
        assert (await site.http.get(f"/api/writes/{in_doubt}")).json()["state"] != "unknown"
        assert not [record for record in caplog.records if record.levelname == "ERROR"]
