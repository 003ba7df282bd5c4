import json
import random

import pytest

from meantime import events
from meantime.core.outcome import Outcome
from meantime.testing.callers.chat_caller import ChatCaller
from meantime.testing.callers.goal import Goal, Request
from meantime.testing.callers.moves import CallerFailed, HangUp, Press, Say, Tap, Wait
from meantime.testing.callers.rule_caller import YESES, RuleCaller

WORDS = "Refund 20 dollars on order 1001."
QUESTION = "Refund 20 dollars on order 1001?"


def goal(**fields):
    usual = {"requests": [Request(WORDS)], "wants": None, "needs": {}, "knows": {"PIN": "2468"}}
    return Goal(words=WORDS, **usual | fields)


def agent(text, final=True):
    return events.Transcript(at=0, speaker="agent", text=text, final=final)


def changed(status, key="op", amount=20):
    outcome = Outcome(status, "A direction.", arguments={"order_id": "1001", "amount": amount})
    return events.WriteChanged(at=0, operation_id=key, tool="refund", outcome=outcome, attempts=0)


def proposed(key="op", amount=20, by=("speech", "keypad", "tap")):
    question = QUESTION.replace("20", str(amount))
    shown = events.ConfirmationRequested(
        at=0, operation_id=key, tool="refund", read_back=question, question=question, by=by
    )
    return [changed("needs_confirmation", key, amount), shown]


async def moves(caller, *turns):
    heard, made = [], [await caller.reply([])]
    for turn in turns:
        heard += turn
        made.append(await caller.reply(heard))
    return made[1:]


def by_rules(seed=0, **fields):
    return RuleCaller(goal(**fields), random.Random(seed))


async def test_the_rule_driven_caller_agrees_in_varied_words_to_what_it_asked_for():
    answers = [(await moves(by_rules(n), [*proposed(), agent(QUESTION)]))[0] for n in range(60)]
    assert set(answers) == {Say(words, "yes") for words in YESES}
    [other] = await moves(by_rules(), [*proposed(amount=200), agent(QUESTION.replace("20", "200"))])
    assert other.means == "no"


async def test_it_does_not_answer_a_proposal_that_it_has_not_heard_or_seen():
    unsaid = [*proposed(), agent("Say the read-back exactly.")]
    [again] = await moves(by_rules(), unsaid)
    assert again.means is None and again.words.endswith(WORDS)
    assert await moves(by_rules(screen=True), unsaid) == [Tap(True)]


async def test_it_asks_again_after_a_failure_but_not_for_ever():
    made = await moves(by_rules(), *([changed("failed", key), agent("Sorry.")] for key in "abc"))
    assert [type(move) for move in made] == [Say, Say, HangUp]
    assert await moves(by_rules(), [changed("ok"), agent("Done.")]) == [HangUp()]


async def test_it_gives_a_detail_when_asked_and_again_if_that_fails():
    told, again = await moves(by_rules(), [agent("And your PIN?")], [changed("failed")])
    assert told == Say("My PIN is 2468.") and again.words.endswith(told.words)


async def test_it_keys_the_digits_that_the_prompt_names():
    def asked(prompt, length):
        return [
            events.DigitsRequested(
                at=0, call_id="c", tool="t", prompt=prompt, length=length, end="#"
            )
        ]

    caller = by_rules(knows={"order": "1001", "PIN": "2468", "name": "Sam"})
    turns = asked("Key your PIN.", 4), asked("Key your order.", None), asked("Your zip code?", 5)
    assert await moves(caller, *turns) == [Press("2468"), Press("1001#"), Wait()]


async def test_it_does_not_ask_again_for_what_it_meant_to_decline():
    caller = by_rules(wants=[], needs={"refund": frozenset({"declined"})})
    no, last = await moves(caller, [*proposed(), agent(QUESTION)], [changed("declined")])
    assert (no.means, last) == ("no", HangUp())


async def test_it_refuses_a_second_write_after_one_that_may_have_happened():
    second = [*proposed("second", by=("keypad",)), agent(QUESTION)]
    _, answer = await moves(by_rules(), [changed("unknown"), agent("We are checking.")], second)
    assert answer == Press("2")


def by_chat(*replies, **fields):
    left = [{"say": "Hello.", "means": "other"}, *replies]
    seen = []

    async def complete(messages):
        seen[:] = messages
        reply = left.pop(0)
        return reply if isinstance(reply, str) else json.dumps(reply)

    return ChatCaller(goal(**fields), complete), seen


@pytest.mark.parametrize(
    ("reply", "move"),
    [
        ({"say": "Yes.", "means": "yes", "hang_up": True}, Say("Yes.", "yes")),
        ('Sure!\n```json\n{"say": "*sighs* Fine.", "means": "Yes"}\n```', Say("Fine.", "yes")),
        ({"say": "No problem.", "means": "yes"}, Say("No problem.", "yes")),
        ({"say": "It was twenty dollars.", "means": "other"}, Say("It was twenty dollars.")),
        ({"say": "Order **1001**, **please**.", "means": "other"}, Say("Order 1001, please.")),
        ({"say": "The last (1001). (coughs)", "means": "other"}, Say("The last (1001).")),
        ({"say": "Fine.", "means": "yes", "press": "", "tap": None}, Say("Fine.", "yes")),
        ({"press": 0}, Press("0")),
        ({"press": 1}, Press("1")),
        ({"press": "2 4 6 8 #"}, Press("2468#")),
        ({"wait": True}, Wait()),
    ],
)
async def test_a_chat_callers_reply_is_read_generously(reply, move):
    caller, _ = by_chat(reply)
    assert await moves(caller, [*proposed(), agent(QUESTION)]) == [move]


@pytest.mark.parametrize(
    ("reply", "rule"),
    [
        ("Yes, please.", "one of the JSON objects"),
        ({"say": "My order is 4417.", "means": "other"}, "do not know the number 4417"),
        ({"press": "1234"}, "do not know those digits"),
        ({"say": "How can I help you?", "means": "other"}, "You are the customer"),
        ({"say": "word " * 81, "means": "other"}, "one or two sentences"),
        ({"say": QUESTION, "means": "other"}, "Do not repeat"),
        ({"say": "Yes."}, 'Give "means"'),
        ({"say": "No.", "means": "yes"}, 'do not mean "yes"'),
        ({"say": "Yes, please.", "means": "no"}, 'do not mean "no"'),
        ({"say": "Yes, please.", "means": "other"}, 'those words mean "yes"'),
        ({"tap": "confirm"}, "nothing on a screen"),
        ({"say": "I will press it.", "means": "yes", "press": "1"}, "one of them at a time"),
        ({"hang_up": True}, "Answer or wait before you hang up"),
    ],
)
async def test_a_chat_caller_that_breaks_a_rule_is_corrected_and_then_given_up(reply, rule):
    turn = [*proposed(), agent(f"{QUESTION} Press 1 to confirm.")]
    caller, seen = by_chat(reply, {"press": "1"})
    assert await moves(caller, turn) == [Press("1")] and rule in seen[-1]["content"]
    with pytest.raises(CallerFailed, match=rule):
        await moves(by_chat(reply, reply, reply)[0], turn)


async def test_it_hangs_up_on_an_open_question_only_if_it_insists():
    caller, seen = by_chat({"hang_up": True}, {"hang_up": True})
    assert await moves(caller, [*proposed(), agent("Nice day, is it not?")]) == [HangUp()]
    assert "has not finished" in seen[-1]["content"]


async def test_it_may_give_up_on_a_read_back_that_it_has_answered():
    caller, _ = by_chat({"say": "Yes.", "means": "yes"}, {"hang_up": True}, {"hang_up": True})
    made = await moves(caller, [*proposed(), agent(QUESTION)], [agent(QUESTION)])
    assert made == [Say("Yes.", "yes"), HangUp()]


async def test_it_may_wait_for_the_agent_but_not_sit_out_a_read_back():
    waits = [{"wait": True}] * 5
    assert await moves(by_chat(*waits)[0], [agent("One moment.")], [], [], []) == [Wait()] * 4
    with pytest.raises(CallerFailed, match="waiting for you"):
        await moves(by_chat(*waits)[0], [*proposed(), agent(QUESTION)], [], [])


async def test_it_need_not_say_what_it_means_when_nothing_is_proposed():
    assert await moves(by_chat({"say": "Hi."})[0], [agent("Hello.")]) == [Say("Hi.")]


async def test_it_is_told_only_what_was_played():
    caught = events.ClaimCaught(at=0, text="It is done.", tool=None, mode="hold", heard=False)
    caller, seen = by_chat({"wait": True})
    await moves(caller, [*proposed(), caught, agent("One moment.")])
    assert seen[-1]["content"] == "Agent: One moment."


async def test_it_may_interrupt_or_hear_the_agent_out():
    caller, seen = by_chat({"wait": True}, {"say": "Stop.", "means": "other"})
    await caller.reply([])
    assert await caller.reply([agent("Let me", final=False)]) == Wait()
    assert await caller.reply([agent("Let me see."), agent("Now", final=False)]) == Say("Stop.")
    assert [m["role"] for m in seen] == ["system", "user", "assistant", "user"]
    assert seen[-1]["content"].startswith("Agent: Let me see.\nAgent (still talking")
