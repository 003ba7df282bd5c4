import asyncio
import json

from meantime import Risk, events, tool


def lookup(seconds=4.0, runs=None, risk=Risk.READ_SLOW, **options):
    @tool(risk, **options)
    async def lookup(key: str = "x"):
        if runs is not None:
            runs.append(key)
        await asyncio.sleep(seconds)
        return {"key": key, "price": 42}

    return lookup


async def reconnected(line):
    """Wait for the next connection, and play the model on that from now on."""
    old = line.model
    async with asyncio.timeout(120):
        line.model = await line.emulator.session()
    await asyncio.sleep(0.01)
    assert line.of(events.Reconnected), "the client did not take up the new connection"
    return old


def texts(session):
    found = []
    for message in session.received:
        if "text" in message.get("realtimeInput", {}):
            found.append(message["realtimeInput"]["text"])
        elif (turns := message.get("clientContent", {}).get("turns")) and turns != session.history:
            found.append(turns[0]["parts"][0]["text"])
    return found


def notices(session, kind=None):
    found = [json.loads(t.partition("] ")[2]) for t in texts(session) if t.startswith("[runtime")]
    return [each for each in found if kind in (None, each["kind"])]
