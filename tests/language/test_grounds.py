"""Figures that the agent was not given. The cases are model-written and model-labelled."""

import json

import pytest

from meantime.language.values import grounds as module
from meantime.language.values.grounds import Grounds


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ('{"amount": "20.00"}', "That is twenty dollars."),
        ('{"eta": "2026-12-27"}', "It comes on December 27th."),
        ('{"eta": "2026-12-27"}', "It comes on the twenty-seventh."),
        ("on December 27th", "December 27, 2026, then."),
        ('{"at": "2026-12-27T14:30:00Z"}', "At two thirty on 27 December."),
        ('{"time": "14:00"}', "Come at 2 p.m."),
        ("1001", "Order ten oh one."),
        ("it's order ten oh one", "Order 1001."),
        ('{"cents": 8990}', "It cost $89.90."),
        ('{"price": 89.9}', "It cost eighty-nine ninety."),
        ('{"phone": "555-0107"}', "The number ending in 0107."),
        ('{"card": "4111111111114242"}', "The card ending in four two four two."),
        ('{"id": "ORD-1042"}', "That is ORD1042, or O R D ten forty-two."),
        ('{"balance": -12.5}', "You owe $12.50."),
        ('{"rate": 0.15}', "It is 15%."),
        ('{"sizes": [11, 12, 13]}', "We have 12."),
        ("Refunds take 3 to 5 days.", "It takes 3-5 days."),
        ("", "One moment, give me 30 seconds. Press 1. I see two orders and 3 tickets."),
        ("", "First, this may take 15 minutes. We're open 24/7."),
    ],
)
def test_figure_is_grounded_under_any_spelling(source, said):
    grounds = Grounds()
    grounds.add(source)
    assert grounds.ungrounded(said) == []


@pytest.mark.parametrize(
    ("said", "invented"),
    [
        ("It is $45.50, not $20.", ["$45.50"]),
        ("That's Twenty-Five dollars.", ["Twenty-Five dollars"]),
        ("It costs five dollars.", ["five dollars"]),
        ("It comes on December 28th at 3:15 pm.", ["December 28th", "3:15 pm"]),
        ("It came on December 27, 2025.", ["December 27, 2025"]),
        ("Your code is ZX81, on order 100.", ["ZX81", "100"]),
    ],
)
def test_invented_figure_is_returned_as_written(said, invented):
    grounds = Grounds()
    grounds.add('{"amount": "20.00", "eta": "2026-12-27", "order": 1001}')
    assert grounds.ungrounded(said) == invented


@pytest.mark.parametrize(
    ("said", "invented"),
    [
        ("It is twenty", []),
        ("It is $89.", []),
        ("It is eighty dollars and", []),
        ("It is $89 in total", ["$89"]),
        ("It is eighty dollars.", ["eighty dollars"]),
    ],
)
def test_figure_that_may_grow_is_left_for_the_next_fragment(said, invented):
    assert Grounds().ungrounded(said, complete=False) == invented


def test_old_figures_are_forgotten_but_lasting_ones_stay():
    grounds = Grounds()
    grounds.add("Shipping costs $4.95.", lasting=True)
    grounds.add("I paid $77.25.")
    for _ in range(6):
        grounds.add("and so on " * 2000)
    assert grounds.ungrounded("$4.95 or $77.25") == ["$77.25"]


def test_nothing_is_read_until_a_figure_is_checked_and_then_only_so_much(monkeypatch):
    read, read_terms = [], module.read_terms
    monkeypatch.setattr(
        module, "read_terms", lambda text, **how: read.append(text) or read_terms(text, **how)
    )
    grounds = Grounds()
    grounds.add("It was forty-two dollars.")
    grounds.add(json.dumps({"rows": [f"row {n}" for n in range(200)], "total": 613}))
    for _ in range(4):
        grounds.add("March 3rd, " * 1800)
    assert read == []
    assert grounds.ungrounded("It is $42, $613 or $987.") == ["$987"]
    assert sum(map(len, read)) < 3000
