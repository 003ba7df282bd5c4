import json
import re
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.slow
@pytest.mark.timeout(900)
async def test_a_wheel_and_a_git_url_each_install_and_hold_a_call(run, tmp_path, tmp_path_factory):
    async def step(*command):
        done = await run(program=[str(word) for word in command], PYTHONPATH="")
        assert done.code == 0, done.out + done.err
        return done.out

    home = tmp_path_factory.mktemp("wheel")
    meantime = home / "venv/bin/meantime"
    await step(sys.executable, "-m", "build", "--wheel", "--outdir", home, ROOT)
    await step(sys.executable, "-m", "venv", "--without-pip", home / "venv")
    pip = (sys.executable, "-m", "pip", "--python", home / "venv/bin/python")
    await step(*pip, "install", "-q", "--no-compile", *home.glob("*.whl"))
    assert list(home.glob("venv/lib/*/site-packages/meantime/py.typed"))

    with zipfile.ZipFile(*home.glob("*.whl")) as wheel:
        weights = [each for each in wheel.infolist() if "language/weights/" in each.filename]
    trained = {path.name for path in ROOT.glob("src/meantime/language/weights/*.bin")}
    assert trained and trained <= {Path(each.filename).name for each in weights}
    assert sum(each.file_size for each in weights) <= 2_000_000

    report = json.loads(await step(meantime, "test", "--faults", "--format", "json"))
    assert report["runs"] >= 500 and report["failed"] == 0
    assert len(report["hazards"]) == 12 and all(report["hazards"].values())
    assert not list(tmp_path.iterdir())

    out = await step(meantime, "call", "--say", "Where is order 1001?")
    assert "get_order_status" in out and re.search("agent .*shipped", out)

    await step(*pip, "install", "-q", "--force-reinstall", "--no-deps", f"git+{ROOT.as_uri()}")
    turns = ("--say", "Change my address to 12 Elm Street", "--say", "Yes, that looks correct.")
    assert re.search("agent .*has been changed", await step(meantime, "call", *turns))
