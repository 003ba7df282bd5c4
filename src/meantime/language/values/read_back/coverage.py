"""How the agent's words fall short of a read-back's values. This holds for every interpreter."""

import re
from datetime import date

from meantime.core.protocols.interpreter import ReadBack
from meantime.language.values import vocabulary as v
from meantime.language.values.days import WEEKDAYS, dates_of
from meantime.language.values.matching import find_figures, value_terms
from meantime.language.values.read_back.finding import Hearing, flag_places, hear
from meantime.language.values.read_back.speech import read_speech
from meantime.language.values.read_back.swaps import swapped
from meantime.language.values.terms import Term
from meantime.language.values.tokens import Kind

_CURRENCIES = frozenset(v.CURRENCIES.values())
_AFTER_IDLE_ONE = frozenset({"more", "last", "final", "quick", "way", "time", "thing", "minute"})


def missing(read_back: ReadBack, words: str) -> list[str]:
    """The values and flags that `words` do not hold, for telling the model."""
    return list(hear(read_back, words).missing)


def wrong_figures(read_back: ReadBack, words: str) -> list[str]:
    """The figures, from the read-back's start on, that it does not hold or holds elsewhere."""
    heard = hear(read_back, words)
    wrong = [term.written or min(term.forms) for term in strays(read_back, heard, heard.start)]
    found = (re.search(re.escape(each), words, re.IGNORECASE) or [each] for each in wrong)
    return list(dict.fromkeys([*(each[0] for each in found), *swapped(read_back, heard)]))


def switched_on(read_back: ReadBack, words: str) -> list[str]:
    """The false flags that the read-back in `words` names without a denial."""

    def names(text: str, flag: str) -> bool:
        heard = hear(read_back, text)
        places = flag_places(read_back, heard.speech, flag)
        return any(heard.speech.sentence_of[span.start] >= heard.start for span in places)

    # The template may use a flag's words for something else.
    return [f for f in read_back.flags_off if names(words, f) and not names(read_back.text, f)]


def figures_agree(read_back: ReadBack, words: str) -> bool:
    """Whether `words` give every figure of the read-back, and no other from there on.

    Outside English, the words around digits may be ones that we cannot read. So a date or a time
    may come as its bare numbers, and only digits contradict.
    """
    heard = hear(read_back, words)
    speech = heard.speech
    is_english = speech.is_english(range(len(speech.terms)))
    excused: set[Term] = set()
    for value in heard.missing:
        terms = value_terms(value, read_back.today)
        if len(terms) == 1 and (terms[0].kind is Kind.NUMBER or dates_of(terms[0])):
            parts = [] if is_english else _in_bare_numbers(terms[0], speech.terms)
            if not parts:
                return False
            excused.update(parts)
        elif value not in read_back.flags:
            figures = find_figures(speech.terms, value, read_back.today)
            if not all(figures):
                return False
            excused.update(speech.terms[at] for each in figures for span in each for at in span)
    for number, span in enumerate(speech.spans):
        holds_value = any(s.start in span for each in heard.places.values() for s in each)
        if number >= heard.start and not is_english:
            excused.update(
                term
                for term in speech.terms[span.start : span.stop]
                if term.counting or (term.text in ("1", "2") and not holds_value)
            )
    return excused.issuperset(strays(read_back, heard, heard.start)) and not swapped(
        read_back, heard
    )


def strays(read_back: ReadBack, heard: Hearing, first_sentence: int) -> list[Term]:
    """The figures from this sentence on that are no part of the read-back."""
    speech = heard.speech
    if not speech.spans:
        return []
    ours = [*read_speech(read_back.text, read_back.today).terms]
    ours += [term for value in read_back.values for term in value_terms(value, read_back.today)]
    forms = {form for term in ours for form in term.forms | term.shortened}
    days = {day for term in ours for day in dates_of(term)}
    has_date = bool(days) or any(form.startswith("--") for form in forms)
    forms |= {f"-{day[4:]}" for day in days}
    placed = {at for spans in heard.places.values() for span in spans for at in span}
    found = []
    for at in range(speech.spans[first_sentence].start, len(speech.terms)):
        term = speech.terms[at]
        if at in placed or at in heard.keys or term.forms & forms:
            continue
        if term.kind is Kind.NUMBER and term.text.isalpha() and term.spelling == "1":
            # In the other four languages it is also the article.
            is_stray = term.text == "one" and speech.word(at + 1) not in _AFTER_IDLE_ONE
        elif term.kind in (Kind.NUMBER, Kind.CODE):
            is_stray = True
        elif term.forms & _CURRENCIES:
            is_stray = bool(forms & _CURRENCIES) and term.text != "real"
        elif named := dates_of(term):
            weekday = WEEKDAYS.get(term.written.split()[-1])
            agrees = f"-{min(named)[4:]}" in forms or weekday in {_weekday(d) for d in days}
            is_stray = not agrees and (has_date or term.text[0].isdigit())
        else:
            is_stray = term.text[:1].isdigit()
        if is_stray:
            found.append(term)
    return found


def _weekday(day: str) -> int:
    try:
        return date.fromisoformat(day).weekday()
    except ValueError:
        return -1


def _in_bare_numbers(value: Term, said: tuple[Term, ...]) -> list[Term]:
    """The terms that give a date or a time in pieces, as "2 gennaio" and "14時30分" do."""
    form = min(value.forms)
    numbers = [int(part) for part in re.findall(r"\d+", form)] if len(form) <= 10 else []
    if dates_of(value):
        needed, optional = [{numbers[2]}], set(numbers)
    elif ":" in form and numbers:
        hours = {numbers[0], numbers[0] % 12 or 12}
        needed, optional = [hours, *([{numbers[1]}] if numbers[1] else [])], {*hours, *numbers}
    else:
        return []
    bare = {term: int(term.text) for term in said if term.text.isdecimal() and len(term.text) <= 4}
    if not all(options & set(bare.values()) for options in needed):
        return []
    return [term for term, number in bare.items() if number in optional]
