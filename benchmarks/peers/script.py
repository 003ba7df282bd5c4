"""What is said and called in each turn of a call, in either workload."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace

from benchmarks.peers import shop

# What the right answer to each kind of call holds.
SIGNS = {"tool": shop.STATUS, "proposal": "needs_confirmation", "write": "refunded"}
_TURNS_IN_A_MINUTE = 12
# Calls begin this many turns apart, so that a short run has about its share of writes.
_STRIDE = 5
_SMALL_TALK = (
    ("And do you deliver at the weekend?", "We deliver on Saturdays, but not on Sundays."),
    ("Can I have it left with a neighbour?", "Of course, just tell the driver which door."),
    ("Thanks, that is good to know.", "You're welcome. Is there anything else today?"),
)


@dataclass(frozen=True)
class Call:
    # One of `SIGNS`.
    kind: str
    tool: str
    arguments: dict


@dataclass(frozen=True)
class Turn:
    caller: str
    # Each waits for the answer to the one before.
    calls: list[Call]
    # The agent's transcript, in the pieces that ride on its audio.
    agent: list[str]


def turns(number: int, *, asks_consent: bool) -> Iterator[Turn]:
    """The turns of a heat's call with this number. The warm-up is number 0.

    A contestant that `asks_consent` is called before the read-back and again after the yes. For
    any other the model asks by itself, and calls once.
    """
    if not shop.IS_REALISTIC:
        return map(_plain, itertools.count(1001))
    return _realistic(number, asks_consent)


def _look_up(order: str) -> Call:
    return Call("tool", shop.look_up_order.__name__, {"order_id": order})


def _plain(order: int) -> Turn:
    reply = "That order |has shipped, |and it should |be with you |on Friday. |Anything else?"
    return Turn(f"Where is order {order}?", [_look_up(str(order))], reply.split("|"))


def _realistic(number: int, asks_consent: bool) -> Iterator[Turn]:
    refund = None
    for turn in itertools.count(number * _STRIDE):
        order, amount = str(1000 + 37 * number + turn), 20 + turn % 70
        calls = [_look_up(order)]
        if turn % _TURNS_IN_A_MINUTE == 0:
            refund = Call(
                "write", shop.refund_order.__name__, {"order_id": order, "amount": amount}
            )
            calls += [replace(refund, kind="proposal")] if asks_consent else []
            said = f"The bell in order {order} is broken, so I want my {amount} dollars back."
            reply = f"Shall I refund ${amount} on order {order}?"
        elif refund:
            calls, refund = [refund], None
            said, reply = "Yes please, go ahead.", "That's done, I have refunded your order."
        elif turn % 2 == 0:
            said = f"Could you tell me where order {order} has got to?"
            reply = f"Order {order} has shipped, and arrives on Friday."
        else:
            calls, (said, reply) = [], _SMALL_TALK[turn // 2 % len(_SMALL_TALK)]
        yield Turn(said, calls, [f"{word} " for word in reply.split()])
