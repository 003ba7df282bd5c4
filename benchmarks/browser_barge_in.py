"""How soon the talk page falls silent after `clear_playback`. Run from the repository's root:

python -m benchmarks.browser_barge_in
"""

import asyncio
import statistics
import tempfile
from pathlib import Path

from tests.system.browser.support import SPEAKER, chromium, demo_process, expect, say, until

ROUNDS = 30


async def measure(folder: Path) -> None:
    async with demo_process(folder, "--no-speech") as demo, chromium() as browser:
        page = await browser.new_page()
        await page.add_init_script(path=SPEAKER)
        await page.goto(demo.url)
        await say(page, "Tell me what you can do")
        for done in range(1, ROUNDS + 1):
            await expect(page.locator(".line.agent")).to_have_count(done)
            await until(lambda: page.evaluate("speaker.isSounding()"))
            await say(page, "Tell me again")
            await until(lambda done=done: page.evaluate(f"speaker.overruns.length >= {done}"))
        overruns = [1000 * seconds for seconds in await page.evaluate("speaker.overruns")]
        latency = 1000 * await page.evaluate("speaker.latency()")
    print(f"median {statistics.median(overruns):.1f} ms, worst {max(overruns):.1f} ms of {ROUNDS}")
    print(f"then the output device's own {latency:.0f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(measure(Path(folder)))
