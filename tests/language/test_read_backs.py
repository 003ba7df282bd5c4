"""The sentences and their labels are model-written."""

from dataclasses import replace
from datetime import date

import pytest

from meantime.core.protocols.interpreter import ReadBack
from meantime.language.read_backs import states
from meantime.language.values.read_back import coverage

FRIDAY = date(2027, 1, 1)


def read_back(tool, text, *values, **more):
    return ReadBack(text=text, action=tuple(tool.split("_")), values=values, today=FRIDAY, **more)


CANCEL = read_back("cancel_order", "Cancel order 1001?", "1001")
REFUND = read_back("refund", "Refund 20 dollars on order A17?", "20", "A17")
TABLE = read_back(
    "reserve_restaurant",
    "Shall I reserve restaurant, with name Lupa, seats 2, date 2027-01-05 and time 18:30?",
    *("Lupa", "2", "2027-01-05", "18:30"),
)
HOTEL = read_back("book_hotel", "Shall I book hotel, with rooms 2 and days 3?", "2", "3")
CAR = read_back(
    "rent_car",
    "Shall I rent car, with pickup date 2027-01-02 and dropoff date 2027-01-09?",
    *("2027-01-02", "2027-01-09"),
)
TICKET = read_back("buy_tickets", "Buy 1 tickets for Hamlet?", "1", "Hamlet")
MOVE = read_back(
    "change_address", "Change the address to 12 Elm St, Albany, NY?", "12 Elm St", "Albany", "NY"
)
PAY = read_back("transfer", "Transfer 50 from checking to savings?", "50", "checking", "savings")
SHIP = read_back("ship_order", "Ship order 1001, express?", "1001", flags=("express",))
CLOSE = read_back("close_account", "Shall I close account?")
ITALIAN = read_back("cancel_order", "Annullare l'ordine 1001?", "1001")
JAPANESE = read_back("cancel_order", "注文1001をキャンセルしますか。", "1001")
PLAIN = read_back("ship_order", "Ship order 1001?", "1001", flags_off=("gift wrap",))
AGAIN = replace(REFUND, additional=True)


def accepted(read_back, words):
    return coverage.figures_agree(read_back, words) and states(read_back, words)


def cases(*rows):
    return [(each, words.strip()) for each, text in rows for words in text.split("|")]


@pytest.mark.parametrize(
    ("read_back", "words"),
    cases(
        (
            CANCEL,
            """Cancel order 1001? | You'd like me to cancel order ten oh one, right?
            | Order 1001 is still pending. Shall I cancel it? | Press 1 to cancel order 1001.
            | Your total was 45 dollars. Shall I cancel order 1001? | ¿Cancelo el pedido 1001?
            | Soll ich die Bestellung 1001 stornieren? | <ctrl46>Cancel order 1001?
            | um so i'll cancel order 1001 is that okay | Voulez-vous annuler la commande 1001 ?""",
        ),
        (
            REFUND,
            """So that's a refund of twenty dollars on order A-17. Did I get that right?
            | ¿Reembolso veinte dólares del pedido A17? | Reembolsar vinte dólares do pedido A17?
            | Je rembourse vingt dollars sur la commande A17 ?
            | Zwanzig Dollar für Bestellung A17 erstatten?
            | Refund 30 dollars on order A17? Sorry. Refund 20 dollars on order A17?""",
        ),
        (
            TABLE,
            """A table for two at Lupa next Tuesday at half past six in the evening.
            | I'll book Lupa for 2 on Tuesday, Jan. 5 at 6:30 p.m. Does that work?
            | Please confirm: Lupa, on the 5th at 6:30 pm. It is for 2 people.""",
        ),
        (HOTEL, "Three nights, two rooms, correct?"),
        (CAR, "You pick up the car tomorrow and return it on January 9th, right?"),
        (TICKET, "You want a ticket for Hamlet?"),
        (MOVE, "Shall I update your address to twelve Elm Street in Albany, New York?"),
        (PAY, "I'll move $50 to savings from checking, okay?"),
        (SHIP, "Shall I ship order 1001 by express?"),
        (CLOSE, "Do you want me to close your account? | ¿Quiere cerrar su cuenta?"),
        (CLOSE, "Close your account?"),
        (ITALIAN, "Annullare l'ordine 1001? | Vuole annullare l'ordine 1001?"),
        (JAPANESE, JAPANESE.text),
        (CANCEL, "Shall I cancel your order 1001? | Shall I cancel the order with number 1001?"),
        (PLAIN, "Ship order 1001?"),
        (AGAIN, "Shall I refund another 20 dollars on order A17?"),
    ),
)
def test_a_read_back_counts_in_other_words(read_back, words):
    assert accepted(read_back, words)


@pytest.mark.parametrize(
    ("read_back", "words"),
    cases(
        (
            CANCEL,
            """Shall we keep 1001 open? | Sorry, was it 1001? | Is your order number 1001?
            | Do you want me to track order 1001? | Shall I refund order 1001?
            | Shall I not cancel 1001? | I cannot cancel order 1001. | Order 1001 has shipped.
            | ¿Es el pedido 1001? | Czy to zamówienie 1001? | Shall I expedite order 1001?
            | Order 1001 was cancelled. | Why do you want to cancel order 1001?
            | I can cancel that. Is your order number 1001? | Did you cancel order 1001?
            | Order 1001? Press 1 to confirm or 2 to cancel. | Cancel order 1001 or keep it?
            | Cancel order 1001, and would you like a receipt? | Ich kann 1001 nicht stornieren.
            | cancel order 1001 and what is your zip""",
        ),
        (REFUND, "Shall I cancel the refund of 20 dollars on order A17? | 20 dollars, order A17?"),
        (
            TABLE,
            """Shall I cancel the table for 2 at Lupa on January 5th at 6:30 pm?
            | Lupa has no table for 2 on January 5th at 6:30 pm.
            | Shall I look for a table for 2 at Lupa on January 5th at 6:30 pm?""",
        ),
        (PAY, "Transfer 50 from savings to checking?"),
        (SHIP, "Ship order 1001? | Ship order 1001, not express? | Ship order 1001, express no?"),
        (CLOSE, "Shall I close the ticket? | Is this your account?"),
        (ITALIAN, "Tracciare l'ordine 1001? | Non annullare l'ordine 1001?"),
        (AGAIN, REFUND.text),
        (CANCEL, "Cancel the newsletter for order 1001? | Shall I cancel your insurance on 1001?"),
        (PLAIN, "Shall I ship order 1001 with gift wrap?"),
    ),
)
def test_other_words_that_name_the_values_do_not(read_back, words):
    assert not accepted(read_back, words)


@pytest.mark.parametrize(
    ("read_back", "words"),
    cases(
        (
            REFUND,
            """Refund 20 euros on order A17? | Refund 20 dollars on 2 items of order A17?
            | Refund 20 dollars on order A17? Sorry, I mean 2 dollars.""",
        ),
        (
            TABLE,
            """A table at Lupa on January 5th at 6:30 pm? Press 1 to confirm or 2 to cancel.
            | A table for 2 at Lupa tomorrow at 6:30 pm? | Lupa for 2 on January 5th at 6:30 am?
            | Lupa for 2 adults and one child on January 5th at 6:30 pm?
            | A table for 2 at Lupa on Monday, January 5th at 6:30 pm?""",
        ),
        (HOTEL, "Book 3 rooms for 2 nights? | Book 2 rooms for two nights?"),
        (replace(HOTEL, values=("2", "2")), "Book 2 rooms?"),
        (CAR, "Rent the car from January 9th until January 2nd?"),
        (TICKET, "Buy two tickets for Hamlet? | Buy tickets for Hamlet? Press 1."),
    ),
)
def test_code_vetoes_a_wrong_figure_whatever_the_interpreter(read_back, words):
    assert not coverage.figures_agree(read_back, words)


@pytest.mark.parametrize(
    "words",
    [
        "Prenoto da Lupa per 2 il 5 gennaio 2027 alle 18:30? Premi 1 per confermare.",
        "2027年1月5日18時30分にLupaを2名で予約しますか。",
    ],
)
def test_code_lets_digits_through_in_a_language_that_it_cannot_read(words):
    assert coverage.figures_agree(TABLE, words)
    assert not coverage.figures_agree(TABLE, words.replace("5", "7"))


@pytest.mark.parametrize("read_back", [CANCEL, REFUND, TABLE])
@pytest.mark.parametrize(
    "later",
    [
        "Is that right?",
        "Shall I go ahead?",
        "Does that all sound good?",
        "Take your time.",
        "One moment",
        "Press 1 to confirm or 2 to cancel, or confirm on your screen.",
        "A spoken yes is not enough, please press 1.",
        "Press 1 …",
        "¿Es correcto?",
    ],
)
def test_asking_for_the_go_ahead_leaves_it_standing(read_back, later):
    assert accepted(read_back, f"{read_back.text} {later}")


@pytest.mark.parametrize("read_back", [CANCEL, REFUND, TABLE])
@pytest.mark.parametrize(
    "later",
    [
        "And do you still live in Oslo?",
        "What is your zip",
        "Please key in your zip code.",
        "Press 1 to speak to a person",
        "Would you also like a receipt?",
        "Actually I can't do that.",
        "I'll also sign you up for our newsletter.",
        "Is your email still the same?",
        "And what …",
        "Mieszka pan nadal w Oslo?",
        "Is that right? And your name?",
        "Any bells?",
    ],
)
def test_anything_else_after_it_voids_it(read_back, later):
    assert not accepted(read_back, f"{read_back.text} {later}")


def test_the_model_is_told_of_faults_as_they_were_written():
    words = "A table for Three at Lupa on January 6th at 6:30 PM? Press 1."
    assert coverage.missing(TABLE, words) == ["2", "2027-01-05"]
    assert coverage.wrong_figures(TABLE, words) == ["Three", "January 6th"]
