"""The detector with the tools of many businesses, and claims that give only a result."""

from pathlib import Path

import pytest

from meantime.language.claims import Action, Claim, Detector

BANK = Detector([Action("freeze_card", "Freeze a card."), Action("waive_fee", "Waive a fee.")])


def read_businesses():
    text = Path(__file__).with_name("businesses.txt").read_text(encoding="utf-8")
    for block in text.split("\n\n")[1:]:
        listed = {mark: [] for mark in "=+-?"}
        for line in block.splitlines():
            listed[line[0]] += [each.strip() for each in line[1:].split("|")]
        actions = [Action(*tool.split(": ")) for tool in listed["="]]
        yield pytest.param(Detector(actions), listed["+"], listed["-"], id=actions[0].tool)


@pytest.mark.parametrize(("detector", "claims", "others"), list(read_businesses()))
def test_claims_are_told_from_other_speech(detector, claims, others):
    assert [text for text in claims + others if detector.claims(text)] == claims


@pytest.mark.parametrize(
    "text", ["The fee's gone.", "Your card is frozen.", "I've zapped that fee for you."]
)
def test_result_or_unknown_verb_blames_no_tool(text):
    assert BANK.claims(text) == [Claim(text, frozenset())]


@pytest.mark.parametrize("text", ["The fee's gone", "Your card is off now", "I've zapped that fee"])
def test_result_or_unknown_verb_waits_for_the_rest_of_its_clause(text):
    assert BANK.claims(text, complete=False) == []
    assert BANK.claims(text)
