"""The transcripts and their labels are model-labelled."""

import time

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from meantime.language.values import figures, mentions


def pairs(table):
    """Each line is `value = transcript | transcript`."""
    rows = (line.split(" = ") for line in table.strip().splitlines())
    return [(value.strip(), said.strip()) for value, rest in rows for said in rest.split("|")]


SAME = pairs("""
    20 = Refund $20. | twenty | veinte | 20,00 € | vingt euros | zwanzig Euro
    20 = R$ 20 | a 20-dollar fee
    20.00 = twenty dollars | 20 | order 1001, 20 dollars | order 1001 20 dollars | order 1001 $20
    20 = the 20 may be refunded | al menos 20 | refund - 20 dollars | 20 dollars and 15 stamps
    20.50 = twenty dollars and fifty cents | twenty fifty | $20.50 | 20 euros 50 | twenty point five
    20.5 = veinte con cincuenta | vingt euros cinquante | zwanzig Euro und fünfzig Cent | 20,50 €
    20.50 = vinte reais e cinquenta centavos | 20 dollars, 50 cents | twenty and a half dollars
    20.05 = twenty oh five | twenty dollars and five cents | twenty point oh five
    20.06 = twenty dollars and six cents
    0.50 = fifty cents | $.50 | 50 centimes
    -20 = minus twenty | -$20 | moins vingt | \u221220
    1 = one dollar | un euro | one ticket | um real | one minute
    11 = son once euros | elf Euro | onze
    22 = veintidos | veintidós euros | twenty-two | zweiundzwanzig
    25 = funfundzwanzig | fünfundzwanzig | vinte e cinco | vingt-cinq
    97 = quatre-vingt-dix-sept euros
    100 = a hundred dollars | cent euros | cien | cem reais
    600 = je vous rembourse six cents euros
    1234.56 = $1,234.56 | 1.234,56 € | 1 234,56 € | twelve hundred thirty-four dollars fifty-six
    2500000 = 2.5 million | two and a half million | two point five million | 2,500,000
    1001 = 1,001 | one thousand and one | one zero zero one | 1 0 0 1 | ten oh one | #1001?
    1001 = 1-0-0-1 | one, zero, zero, one | one double oh one | one o o one | mil uno | mille un
    1001 = die Bestellung 1.001 | eintausendeins | mil e um
    1001 = un zéro zéro un | \u0661\u0660\u0660\u0661
    1001 = Refund 20 dollars on order 1001. May I go ahead? | order 1001, 20 dollars
    1001 = el pedido 1001 con 20 dólares
    007 = zero zero seven | double oh seven | 007
    4155550123 = (415) 555-0123 | 415, 555, 0123 | four one five five five five oh one two three
    +14155550123 = plus one 415 555 0123 | +1 (415) 555-0123
    A17 = A-17 | a seventeen | A one seven | order a17. | A dash 17 | A diecisiete
    ORD-1001 = ORD1001 | O R D one zero zero one | ord dash ten oh one | ORD-1001
    SW1A 1AA = SW1A1AA | S W one A, one A A
    2027-01-02 = January 2nd, 2027 | the second of January | 2 de enero | Jan. 2 | 1/2/2027
    2027-01-02 = January second, twenty twenty-seven | le deux janvier 2027 | am 2. Januar
    2027-01-02 = am zweiten Januar | dois de janeiro de dois mil e vinte e sete | 02.01.2027
    2027-01-02 = el dos de enero | January 2 at 2:30 | January 2, 2:30 PM | 2027-01-02
    2027-05-21 = May twenty-first | the twenty-first of May | le vingt et un mai
    2027-09-01 = Sept 1st | le 1er septembre | primero de septiembre | 1º de setembro
    14:30:00 = 2:30 PM | two thirty p.m. | 14:30 | half past two | at 2:30 | 14h30 | 2:30pm
    14:30:00 = a las dos y media de la tarde | quatorze heures trente | um 14 Uhr 30 | halb drei
    14:30 = às duas e meia da tarde | two thirty | 14.30 Uhr
    14:00:00 = 2 PM | two o'clock | at two | um 14 Uhr | à 14 h | a las dos
    14:45:00 = quarter to three | a las tres menos cuarto
    09:05:00 = nine oh five in the morning | 9:05 AM
    12:00:00 = noon | 12 PM | midi
    00:15:00 = 12:15 AM
    2027-01-02T14:30:00+00:00 = January 2nd at 2:30 PM | 2:30 PM on the second of January
    12 Elm St. = twelve Elm Street | 12 elm st
    12 Elm Street, Apt 4B = 12 Elm St., apartment number four B
    12 5th Ave = twelve Fifth Avenue
    Hauptstr. 5 = Hauptstraße fünf
    sam@example.com = sam at example dot com | Sam@Example.com. | S A M at example.com
    sam.lee42@example.com = sam punto lee cuarenta y dos arroba example punto com
    gift_card = gift card | a gift-card | giftcard
    USD = twenty dollars | $20
    $20 = twenty dollars
    José Müller = jose muller
    arrived damaged = it arrived badly damaged.
    un paquete roto = por un paquete roto
    東京都 = 住所は東京都です
""")

DIFFERENT = pairs("""
    20 = 120 | 200 | twenty-five | 20.50 | two hundred twenty | minus 20 | -20 | -$20 | $-20
    20 = twenty fifty | twenty dollars and fifty cents | 20 euros 50 | twenty cents | 20,000 | A20
    20 = twenty thousand | 20 thousand | 20k | twenty point five | 0.20 | 1 20 | 20 000 | $.20
    20 = quatre-vingt | vingt-six | ciento veinte | vinte e um | einundzwanzig | January 20 | 20:15
    20 = twenty and a half | veinte con cincuenta | the twentieth | twenty five dollars
    50 = twenty dollars and fifty cents | $20.50 | twenty fifty
    6 = vingt-six | six hundred
    100 = fifty cents | one cent | two hundred | fünfzig Cent
    600 = that is six cents
    11 = once you confirm the order
    1 = one moment | which one | a shared one. | 1 0 0 1 | um, shall I refund the order
    20.50 = 2050 | 20.05 | 20 | twenty dollars and five cents | 120.50
    1.50 = 1.500 Euro
    -20 = 20
    7 = 007
    1001 = 10011 | 11001 | one zero zero one one | 1001.5 | one thousand and ten | 1, 0, 0, 1, 1
    A17 = A170 | B17 | BA17 | A17B | a seventeen five | a 17 dollar fee | a refund of 17 | B A 17
    ORD-1001 = ORD-1002 | ORD-1001-B | 1001
    2027-01-02 = January 2nd, 2028 | January 22nd | February 1st | January twenty-second
    2027-01-02 = el 01/02/2027 | January 2027 | 12 de enero
    2027-01-20 = January twenty twenty-seven
    14:30:00 = 2:30 AM | 02:30 | 4:30 PM | 2 PM | halb zwei | two thirty in the morning | $2.30
    10:30 = 10:30 PM
    14:00:00 = 2:30 PM | two tickets | at two thirty
    12 Elm Street = 21 Elm Street | 112 Elm Street | 12 Oak Street | 12 Oak Road, 21 Elm Street
    sam@example.com = pam at example dot com | notsam@example.com | lee.sam@example.com
    sam@example.com = sam at example dot com dot au | sam@example.co | sam example com
    sam.lee@example.com = samlee@example.com
    gift_card = credit card | card gift
    $20 = 20 euros
    was delivered = it was not delivered
    art = a cart
    👍 = fine
""")


@pytest.mark.parametrize(("value", "transcript"), SAME)
def test_a_value_is_found_however_it_was_spoken(value, transcript):
    assert mentions(transcript, value)


@pytest.mark.parametrize(("value", "transcript"), DIFFERENT)
def test_a_different_value_is_not_taken_for_it(value, transcript):
    assert not mentions(transcript, value)


def test_an_empty_value_needs_no_mention():
    assert mentions("", "")
    assert mentions("Go ahead?", " ")
    assert not mentions("", "20")


ODD_TEXT = st.lists(
    st.sampled_from(
        [*"0127.,:-/@$_ ", *("twenty ", "oh ", "may ", "point ", "pm ", "A", "é", "²", "and ")]
    ),
    max_size=10,
).map("".join)


@pytest.mark.slow
@seed(1)
@settings(max_examples=300, deadline=None, database=None)
@given(st.one_of(ODD_TEXT, st.text(max_size=20)))
def test_any_value_read_out_as_written_is_found(value):
    assert mentions(value, value)


@pytest.mark.parametrize(
    "text",
    ["one " * 5000, "9" * 20_000, "1," * 10_000, "a-" * 10_000, "may 2 " * 3300],
    ids=range(5),
)
def test_a_very_long_transcript_is_read_quickly(text):
    started = time.process_time()
    assert not mentions(text, "A17")
    figures(text)
    assert time.process_time() - started < 3


@pytest.mark.parametrize(
    ("one", "other"),
    pairs("""
        $20.50 = twenty dollars and fifty cents | 20,5 € | twenty fifty
        1001 = ten oh one | 1,001 | mil uno
        5 = five dollars | order five
        2027-01-02 = January 2nd | 2 de enero de 2027
        14:30 = 2:30 PM | half past two
        A17 = A-17 | a seventeen
        ORD-1001 = ORD1001 | O R D ten oh one
    """),
)
def test_two_spellings_of_a_figure_share_a_form(one, other):
    assert figures(one) & figures(other)


def test_a_sentence_gives_each_of_its_figures_and_none_of_their_parts():
    said = "Order A17, twenty dollars and fifty cents, arrives January 2nd, 2027 at 2:30 PM."
    assert figures(said) == {"a17", "20.5", "2027-01-02", "--01-02", "14:30"}


@pytest.mark.parametrize(
    "text",
    [
        "One moment, please.",
        "Which one?",
        "I found two options. The first one may be cheaper.",
        "Give me a second.",
        "Once you confirm, I will go ahead.",
        "Oh, one more thing.",
        "Let me look at one of them.",
        "Un momento, por favor.",
        "Einen Moment, ich habe eine Frage.",
        "Um momento, é um dos pedidos.",
    ],
)
def test_pronouns_and_counting_words_are_not_figures(text):
    assert figures(text) == set()
