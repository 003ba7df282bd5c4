import pytest

from meantime import Outcome, events
from meantime.core.calls import TaskState
from meantime.server.call_log.open_question import OpenQuestion, restored, stored

ASKED = "Where is my parcel?"
FILLER = "One moment, please."
IDLE = events.Idle(at=0)


def caller(text=ASKED):
    return events.Transcript(at=0, speaker="caller", text=text, final=True)


def agent(text="In Leeds.", final=True, **flags):
    return events.Transcript(at=0, speaker="agent", text=text, final=final, **flags)


def called(key):
    return events.ToolCalled(at=0, call_id=key, tool=key, arguments={})


def finished(key, write=None):
    rest = {"state": TaskState.COMPLETED, "outcome": None, "seconds": 1, "attempts": 1}
    return events.ToolFinished(at=0, call_id=key, tool=key, operation_id=write, **rest)


def write(status):
    outcome = Outcome(status, "")
    return events.WriteChanged(at=0, operation_id="w", tool="pay", outcome=outcome, attempts=1)


RUNS = write("pending")
LOOKS = called("look")
PAYS = [called("pay"), finished("pay", "w")]
CASES = {
    "answered": ([caller(), agent(), IDLE], None),
    "greeting": ([agent("Wel", final=False), caller(), agent("Welcome.")], ASKED),
    "waiting line": ([caller(), LOOKS, agent(FILLER)], ASKED),
    "result never told": ([caller(), LOOKS, agent(FILLER), finished("look")], ASKED),
    "cut short": ([caller(), agent(interrupted=True)], ASKED),
    "hello": ([caller(), LOOKS, agent("Hold on."), caller("Hello?")], f"{ASKED} Hello?"),
    "moved on": ([caller(), agent(interrupted=True), caller("And my bill?")], "And my bill?"),
    "read-back cut short": ([caller(), *PAYS, write("declined")], ASKED),
    "left to its write": ([caller("Yes."), *PAYS, RUNS], None),
    "a write and a lookup": ([caller(), *PAYS, LOOKS, RUNS], ASKED),
    "during a write": ([RUNS, caller(), agent(FILLER)], ASKED),
    "answered during a write": ([RUNS, caller(), agent(), agent(FILLER)], None),
    "cut short during a write": ([RUNS, caller(), agent(interrupted=True)], ASKED),
    "promised during a write": ([RUNS, caller(), agent("I will look."), LOOKS], ASKED),
    "lookup during a write": ([RUNS, caller(), LOOKS, agent("Hold on.")], ASKED),
}


@pytest.mark.parametrize(("happened", "unanswered"), CASES.values(), ids=CASES)
def test_what_is_left_unanswered(happened, unanswered):
    question = OpenQuestion([FILLER])
    for event in happened:
        question.observe(event)
    assert question.words == unanswered


@pytest.mark.parametrize("unanswered", [None, ASKED])
@pytest.mark.parametrize("last", ["user", "model"])
def test_it_is_stored_with_the_turns(last, unanswered):
    turns = [("user", ASKED), (last, "Hello?")]
    assert restored(stored(turns, unanswered)) == (turns, unanswered)


def test_turns_that_the_first_release_stored_are_read_as_it_read_them():
    assert restored([("model", "Welcome."), ("user", ASKED)])[1] == ASKED
    assert restored([("user", ASKED), ("model", "In Leeds.")])[1] is None
