import pytest

from meantime import demo
from meantime.emulator import Script
from meantime.emulator.scripted.brain import ScriptedBrain
from meantime.emulator.speech.utterances import FRAME_BYTES, Utterances
from meantime.emulator.speech.words import MAX_SENTENCE, pronounceable, sentences, with_digits


@pytest.mark.parametrize(
    ("said", "written"),
    [
        ("order one zero zero one", "order 1001"),
        ("Order one, zero, zero, one.", "Order 1001."),
        ("order ten oh one", "order 1001"),
        ("order one oh oh one, twenty dollars", "order 1001, 20 dollars"),
        ("order one zero zero two five dollars", "order 1002 5 dollars"),
        ("order twenty forty seven", "order 2047"),
        ("A thousand and one", "1001"),
        ("Order 1,000 and 1.", "Order 1001."),
        ("order 1000 and two, please", "order 1002, please"),
        ("refund 100 and 50 dollars", "refund 150 dollars"),
        ("order 1000 and 20 dollars", "order 1000 and 20 dollars"),
        ("orders 1000 and 1002", "orders 1000 and 1002"),
        ("order 1,001 for $20", "order 1001 for $20"),
        ("it ends zero one zero seven", "it ends 0107"),
        ("two dollars", "2 dollars"),
        ("twenty dollars and five cents", "20.05 dollars"),
        ("twenty-five dollars", "25 dollars"),
        *((same, same) for same in ("the blue one", "wait a second", "Oh one more", "at 10:05")),
    ],
)
def test_spoken_numbers_become_digits(said, written):
    assert with_digits(said) == written


@pytest.mark.parametrize(
    ("said", "args"),
    [
        ("Refund thirty five dollars on order one zero zero two.", ["1002", "35"]),
        ("For order one thousand and two, I want a refund of $12.50.", ["1002", "12.50"]),
        ("Can you refund two dollars?", ["1001", "2"]),
        ("Refund order ten oh two.", ["1002", 20]),
        ("I'd like a refund, please.", ["1001", 20]),
    ],
)
def test_the_demo_understands_a_spoken_refund(said, args):
    [call] = ScriptedBrain(Script.load(demo._SCRIPT)).on_turn(with_digits(said), []).calls
    assert (call.name, list(call.args.values())) == ("create_refund", args)


def test_text_is_spoken_a_sentence_at_a_time_and_no_word_is_lost():
    assert sentences("It is $1.50. Shall I?\nYes, e.g. now") == [
        "It is $1.50.",
        "Shall I?",
        "Yes, e.g. now",
    ]
    endless = "word " * 500
    assert " ".join(sentences(endless)) == endless.strip()
    assert max(map(len, sentences(endless))) <= MAX_SENTENCE


def test_markup_is_not_read_out_and_dates_are():
    spoken = pronounceable("**Due** [[2026-03-04]], ref 1234-56-78")
    assert spoken.split() == ["Due", "March", "4,", "2026", ",", "ref", "1234-56-78"]


def test_an_utterance_keeps_its_start_and_outlasts_a_pause_but_a_click_is_not_one():
    click, pause = [0.0] * 20 + [0.9] + [0.0] * 20, [0.1] * 10
    heard, utterances = [], Utterances(start_after=0.06, stop_after=0.5)
    for n, probability in enumerate([*click, 0.9, 0.9, *pause, 0.4, 0.9, *[0.0] * 30]):
        if utterances.add(bytes([n]) * FRAME_BYTES, probability):
            if utterances.speaking:
                heard.append(list(utterances.take()[::FRAME_BYTES]))
                utterances.stop()
            else:
                utterances.start()
    assert heard == [list(range(31, 63))]
