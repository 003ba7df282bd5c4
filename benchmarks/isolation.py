"""Measures what one call's heaviest work does to another call's audio.

    python -m benchmarks.isolation [CASE ...]

`meantime serve` runs in a process of its own, and this one plays the model and both callers.
Exits 1 if a target is missed. See docs/topics/benchmarks.md.
"""

import asyncio
import contextlib
import json
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from meantime import Agent, Risk, tool
from tests.server.support import SIGN_IN, command, eventually, talk, token

TARGET_MS, TARGET_RATIO = 50, 1.5
ROUNDS, CALLS_PER_ROUND = 9, 30
DATES = " ".join(f"{2020 + n % 9}-{n % 12 + 1:02}-{n % 28 + 1:02}" for n in range(1_800))
CATALOGUE = [
    {"id": f"SKU-{48213 + n}", "name": f"Touring tyre {n}", "price": 24.5 + n, "due": "2027-03-14"}
    for n in range(26)
]
VOICE = bytes([0, 9]) * 640
# A mask of zeros, and no payload.
PING, FIRST_FRAGMENT, FRAGMENT, MESSAGE = (bytes([b, 0x80, 0, 0, 0, 0]) for b in (0x89, 2, 0, 0x82))


class Meter:
    """Inside the server: the most CPU time that its loop has spent between two 1 ms timers."""

    def __init__(self):
        self.longest, self._cpu = 0.0, time.thread_time()
        self._tick()

    def _tick(self):
        before, self._cpu = self._cpu, time.thread_time()
        self.longest = max(self.longest, self._cpu - before)
        self.timer = asyncio.get_running_loop().call_later(0.001, self._tick)


def agent_under_test():
    # Making the rows and freeing them is the application's work, so they are made once.
    rows = [{"id": n, "name": f"row {n}", "due": "2027-03-14"} for n in range(500_000)]
    meters = []

    @tool(Risk.READ_FAST)
    async def look_up(kind: str):
        return {"word": "shipped", "catalogue": CATALOGUE, "rows": rows}[kind]

    @tool(Risk.READ_SLOW, timeout=60)
    async def slow_look_up():
        await asyncio.sleep(60)

    @tool(Risk.WRITE_LOW_RISK, roles=["customer"], confirm="Refund {amount} dollars?")
    async def refund(amount: int):
        return "refunded"

    @tool(Risk.READ_FAST)
    async def meter(start: bool):
        if start:
            meters.append(Meter())
        elif meters:
            meters[-1].timer.cancel()
        return {"cpu": time.thread_time(), "longest": meters[-1].longest if meters else 0}

    return Agent("Help.", tools=[look_up, slow_look_up, refund, meter])


agent = agent_under_test()


async def ask(browser, name, **args):
    await browser.model.call(name, args)
    return (await browser.model.next_result())["response"]


async def cost_of_a_catalogue(browser):
    """Rounds alternate, so that a change in the machine's load falls on both."""
    costs = {"word": [], "catalogue": []}
    for _ in range(ROUNDS):
        for kind, found in costs.items():
            before = (await ask(browser, "meter", start=False))["result"]["cpu"]
            for _ in range(CALLS_PER_ROUND):
                assert (await ask(browser, "look_up", kind=kind))["status"] == "ok"
            after = (await ask(browser, "meter", start=False))["result"]["cpu"]
            found.append((after - before) / (CALLS_PER_ROUND + 1) * 1000)
    return [statistics.median(found) for found in costs.values()]


async def quiet(browser):
    await asyncio.sleep(1)


async def dates(browser):
    for turn in range(10):
        await browser.send("text", text=f"{turn}{DATES}")
        while DATES not in await browser.model.next_text():
            pass
        await browser.model.say(f"Is that March {turn + 11}, 2031?", seconds=0.05)
        await asyncio.sleep(0.05)


async def dates_at_once(browser):
    for turn in range(10):
        await browser.send("text", text=f"{turn}{DATES}")
    await browser.model.say("Is that March 11, 2031?", seconds=0.05)
    await asyncio.sleep(0.5)


async def propose(browser):
    outcome = await ask(browser, "refund", amount=20)
    await browser.model.say(outcome["read_back"], seconds=0.05)
    for sound in await eventually(lambda: browser.of("audio")):
        await browser.send("played", mark=sound["mark"])
    await asyncio.sleep(0.5)


async def start_a_read(browser):
    await browser.model.call("slow_look_up", {})
    await browser.until("tool_started")


async def rows(browser):
    assert "of 500000" in (await ask(browser, "look_up", kind="rows"))["truncated"][0]


def flood(frames):
    async def send(browser):
        browser.socket.transport.write(frames)
        await browser.closed()

    return send


CASES = {
    "quiet": (None, quiet),
    "dates": (None, dates),
    "dates, proposal open": (propose, dates),
    "dates, read pending": (start_a_read, dates),
    "dates at once, proposal open": (propose, dates_at_once),
    "dates at once, read pending": (start_a_read, dates_at_once),
    "500,000 rows": (None, rows),
    "pings": (None, flood(PING * 200_000)),
    "empty fragments": (None, flood(FIRST_FRAGMENT + FRAGMENT * 200_000)),
    "empty messages": (None, flood(MESSAGE * 200_000)),
}


async def audio_delays(browser, delays):
    """From the caller to the model. The runtime passes speech on as soon as it has it."""
    arrived = asyncio.Event()
    # This caller sends nothing else meanwhile, so any message that the model logs is the audio.
    browser.model._received.add = lambda message, size: arrived.set()
    while True:
        arrived.clear()
        sent = time.perf_counter()
        await browser.socket.send(VOICE)
        await arrived.wait()
        delays.append((time.perf_counter() - sent) * 1000)
        await asyncio.sleep(sent + 0.021 - time.perf_counter())


async def disturb(site, other, name):
    prepare, work = CASES[name]
    browser, delays = await talk(site, token(sub=name)), []
    if prepare:
        await prepare(browser)
    await ask(other, "meter", start=True)
    listening = asyncio.create_task(audio_delays(other, delays))
    await work(browser)
    seen = len(delays)
    await eventually(lambda: len(delays) > seen + 10)
    listening.cancel()
    longest = (await ask(other, "meter", start=False))["result"]["longest"] * 1000
    await browser.send("hang_up")
    return statistics.median(delays), max(delays), longest


async def measure(names):
    options = "benchmarks.isolation:agent", "--drain-seconds", "0"
    path = os.pathsep.join([str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH", "")])
    async with command("serve", *options, PYTHONPATH=path, **SIGN_IN) as site:
        other = await talk(site)
        word, catalogue = await cost_of_a_catalogue(other)
        print(f"Load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores.")
        size, ratio = len(json.dumps(CATALOGUE)), catalogue / word
        print(f"Loop CPU for a call: a word {word:.2f} ms, {size} bytes {catalogue:.2f} ms.")
        print(f"Ratio {ratio:.2f}.\n")
        print("| The other call | Delay, p50 | Longest delay | Over quiet's | Longest turn, CPU |")
        print("|---|--:|--:|--:|--:|")
        worst = []
        for name in ["quiet", *names]:
            median, most, longest = await disturb(site, other, name)
            worst.append(most)
            print(f"| {name} | {median:.1f} | {most:.0f} | {most / worst[0]:.1f} | {longest:.1f} |")
        return ratio <= TARGET_RATIO and max(worst) < TARGET_MS


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        sys.exit(not asyncio.run(measure(sys.argv[1:] or list(CASES)[1:])))
