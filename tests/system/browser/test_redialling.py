"""The client alone, against a server that plays each dial as the test says."""

import pytest

from tests.system.browser.support import until

pytestmark = pytest.mark.slow

CALL = """async () => {
  const { Call } = await import("./assets/meantime.js");
  let tokens = 0;
  window.seen = [];
  const token = async () => `t${++tokens}`;
  window.call = new Call({ token, onEvent: (event) => seen.push(event) });
}"""


async def ready(socket, conversation_id, *, resumable=True):
    fields = {"conversation_id": conversation_id, "resumable": resumable}
    await socket.send_json({"type": "ready", **fields})


async def refuse(socket, code):
    await socket.send_json({"type": "error", "code": code, "message": "No."})
    await socket.close()


async def story(page, last):
    await until(lambda: page.evaluate("type => seen.at(-1)?.type === type", last))
    return await page.evaluate("seen.map((event) => event.reason ?? event.type).join(' ')")


async def test_a_full_node_is_passed_over_three_times_and_then_reported(page, dials):
    await page.evaluate(CALL)
    for _ in range(4):
        await refuse(await dials.get(), "busy")
    await until(lambda: page.evaluate("seen.some((event) => event.reason === 'refused')"))
    assert await page.evaluate("seen.flatMap((event) => event.code ?? [])") == ["busy"]


async def test_it_redials_with_a_fresh_token_and_carries_over_only_what_is_safe(page, dials):
    await page.evaluate(CALL)
    await refuse(await dials.get(), "draining")
    await ready(first := await dials.get(), "one")
    for key, certainty in [("a", "pending"), ("b", "pending"), ("a", "known")]:
        write = {"operation_id": key, "certainty": certainty, "at": 50}
        await first.send_json({"type": "write_changed", **write})
    await first.send_json({"type": "ended", "reason": "shutdown", "at": 50})

    await refuse(await dials.get(), "unavailable")
    await page.evaluate("call.press(1), call.confirm('b'), void call.sendText('Hello?')")
    second = await dials.get()
    assert second.start == {"type": "start", "token": "t4", "resume": "one", "pending": ["b"]}
    await ready(second, "two")
    assert await second.receive_json() == {"type": "text", "text": "Hello?"}
    await second.send_json({"type": "idle", "at": 0})
    assert (await story(page, "idle")).endswith("write_changed redialling redialled idle")
    assert await page.evaluate("seen.at(-1).at") > 50

    await refuse(second, "too_slow")
    third = await dials.get()
    assert third.start["resume"] == "two"
    await refuse(third, "unauthorized")
    assert (await story(page, "ended")).endswith("idle redialling error refused")


async def test_it_does_not_redial_a_call_that_cannot_go_on_or_was_hung_up(page, dials):
    await page.evaluate(CALL)
    await ready(socket := await dials.get(), "one", resumable=False)
    await socket.close()
    assert await story(page, "ended") == "ready lost"

    await page.evaluate(CALL)
    await ready(socket := await dials.get(), "two")
    await socket.close()
    await dials.get()
    await page.evaluate("call.hangUp()")
    assert await story(page, "ended") == "ready redialling closed"
