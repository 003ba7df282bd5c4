"""Lists, dates and money in each built-in language, and that saying them is always enough."""

from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import pytest

from meantime.language import LearnedInterpreter, ReadBack
from meantime.language.values.read_back.coverage import figures_agree, missing
from meantime.tools.spoken.template import Template

QUESTIONS = {
    "en": "Shall I book it: %s?",
    "es": "¿Quiere que lo reserve para usted: %s?",
    "es-MX": "¿Quiere que lo reserve para usted: %s?",
    "fr": "Voulez-vous que je le réserve pour vous : %s ?",
    "de": "Soll ich das für Sie buchen: %s?",
    "pt": "Posso reservar para você: %s?",
}
AMOUNTS = ["0", "0.01", "0.5", "1", "1.01", "21", "45.05", "45.50", "1000", "1234.56", "2.125"]


def said(field, value, language):
    return Template("confirm", field, None).spoken({"x": value}, language=language)


@pytest.mark.parametrize(
    ("field", "value", "language", "expected"),
    [
        ("{x}", ["a lamp"], "en", "a lamp"),
        ("{x}", ["a lamp", "a mug", "a rug"], "en-GB", "a lamp, a mug and a rug"),
        ("{x}", ["tazas", "imanes"], "es", "tazas e imanes"),
        ("{x}", ["tazas", "hielo"], "es", "tazas y hielo"),
        ("{x}", [], "de", "keine"),
        ("{x}", ["a", "b"], "it", "a, b"),
        ("{x}", True, "pt", "sim"),
        ("{x}", date(2027, 8, 1), "fr", "dimanche 1er août 2027"),
        ("{x}", date(2027, 3, 2), "pt_BR", "terça-feira, 2 de março de 2027"),
        ("{x}", "2027-03-02T14:30", "de", "Dienstag, 2. März 2027 um 14:30 Uhr"),
        ("{x}", "2027-03-02T01:30", "es", "martes 2 de marzo de 2027 a la 01:30"),
        ("{x}", "2027-03-02T14:30", "it", "2027-03-02 14:30"),
        ("{x}", Decimal("45.5"), "es", "45,50"),
        ("{x}", Decimal("45.5"), "es-MX", "45.50"),
        ("{x:USD}", Decimal("45.50"), "und", "45 dollars and 50 cents"),
        ("{x:USD}", 1.01, "en", "1 dollar and 1 cent"),
        ("{x:GBP}", "0.30", "en", "30 pence"),
        ("{x:USD}", 0, "en", "0 dollars"),
        ("{x:USD}", Decimal("1E+3"), "en", "1000 dollars"),
        ("{x:USD}", Decimal("2.125"), "en", "2.125 dollars"),
        ("{x:USD}", Decimal("-4.50"), "en", "-4.50 dollars"),
        ("{x:USD}", None, "en", "none"),
        ("{x:EUR}", Decimal("45.50"), "es", "45 euros con 50 céntimos"),
        ("{x:CHF}", Decimal("45.50"), "de", "45 Franken und 50 Rappen"),
        ("{x:BRL}", Decimal("1.50"), "pt", "1 real e 50 centavos"),
        ("{x:SEK}", Decimal("45.50"), "fr", "45,50 SEK"),
        ("{x:EUR}", Decimal("45.50"), "it", "45.50 EUR"),
    ],
)
def test_a_value_is_said_as_a_person_would(field, value, language, expected):
    assert said(field, value, language)[0] == expected


@pytest.mark.slow
@pytest.mark.parametrize("language", QUESTIONS)
async def test_the_words_count_as_their_own_read_back_and_as_no_other(language):
    codes = ["", ":USD", ":EUR", ":GBP", ":BRL", ":MXN", ":CHF", ":INR", ":JPY", ":SEK"]
    groups = [(f"{{x{code}}}", [Decimal(each) for each in AMOUNTS]) for code in codes]
    groups += [
        ("{x}", [date(2027, 1, 1) + timedelta(days=29 * n) for n in range(14)]),
        ("{x}", [datetime(2027, 5, 1, hour, 30, tzinfo=UTC) for hour in (0, 1, 9, 14)]),
        ("{x}", [time(9), time(14, 5)]),
        ("{x}", [["1151", "4983", "77"], [Decimal("1.50"), Decimal("22")], [3, 14]]),
    ]
    faults = []
    for field, values in groups:
        worded = [said(QUESTIONS[language] % field, value, language) for value in values]
        for (text, facts), (other, _) in zip(worded, worded[1:] + worded[:1], strict=True):
            read_back = ReadBack(text=text, action=("book",), values=tuple(facts))
            counts = await LearnedInterpreter().states(read_back, text, language)
            if missing(read_back, text) or not (counts and figures_agree(read_back, text)):
                faults.append(f"refused: {text}")
            if figures_agree(read_back, other):
                faults.append(f"{other} passed for {text}")
    assert faults == []
