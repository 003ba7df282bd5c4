"""Reads a text as a row of terms: words, and whole figures with their canonical forms."""

from dataclasses import dataclass, replace

from meantime.language.values import vocabulary as v
from meantime.language.values.amounts import read_amount
from meantime.language.values.dates import read_date
from meantime.language.values.reading import Reading
from meantime.language.values.times import read_time
from meantime.language.values.tokens import Kind, Token, Tokens

_OPENS_A_FIGURE = frozenset({"halb"}).union(
    v.MONTHS, v.NAMED_MINUTES, v.NAMED_HOURS, v.CURRENCY_PREFIXES, v.MINUS
)
_PAUSES = frozenset(",;:-?!\u2014")


@dataclass(frozen=True, slots=True)
class Term:
    kind: Kind  # Every amount, date and time is a NUMBER.
    text: str  # As written, without spaces.
    spelling: str  # As part of an id: spoken numbers in digits, and no marks.
    forms: frozenset[str]
    shortened: frozenset[str] = frozenset()
    counting: bool = False  # A small number in words, such as the "two" of "two options".
    written: str = ""  # A figure with its spaces and marks, in lower case.
    after_pause: bool = False  # A comma or the like comes before it.


def figures(text: str) -> set[str]:
    """The canonical forms of the amounts, dates, times and ids in a text, written or spoken.

    Two spellings of one figure share a form: "20.5", "2027-01-02" (and "--01-02"), "14:30", "a17".
    An ambiguous figure gives every form it could have. Words for zero to ten give none, unless
    they are money, a time or a labelled id.
    """
    found: set[str] = set()
    terms = read_terms(text)
    for at, term in enumerate(terms):
        if term.kind is Kind.CODE:
            found.add(term.spelling)
        elif term.kind is Kind.NUMBER:
            if not term.counting:
                found |= term.forms | term.shortened
            if term.spelling.isdigit() and (letters := _id_letters(terms, at, term)):
                found.add(letters + term.spelling)
    return found


def _id_letters(terms: list[Term], at: int, number: Term) -> str:
    """The letters that open an id: those of "ORD-17", "O R D seventeen" and "a seventeen"."""
    if at >= 2 and terms[at - 1].text == "-" and terms[at - 2].kind is Kind.WORD:
        if len(terms[at - 2].text) > 1:
            return terms[at - 2].text
        at -= 1
    start = at
    while start and len(letter := terms[start - 1].text) == 1 and "a" <= letter <= "z":
        start -= 1
    letters = "".join(term.text for term in terms[start:at])
    # These letters are also words: "a 2 hour wait", "20 y 30".
    is_word = letters in v.ONE_LETTER_WORDS
    return "" if is_word and (number.counting or letters != "a") else letters


def read_terms(text: str, *, stored: bool = False) -> list[Term]:
    """Marks are left out, but for those inside an id or an address."""
    tokens = Tokens(text, stored=stored)
    terms: list[Term] = []
    at = 0
    while at < len(tokens):
        if reading := _read_figure(tokens, at):
            terms.append(_figure(tokens, at, reading))
            if reading.currency:
                # Always after the amount, so that "$20" reads like "20 dollars".
                terms.append(Term(Kind.WORD, "", "", frozenset({reading.currency})))
            at = reading.end
            continue
        token = tokens[at]
        if token.kind is not Kind.MARK or token.text in v.CURRENCIES or tokens.joins(at, "@._-+/"):
            terms.append(_word(token, after_pause=tokens[at - 1].text in _PAUSES))
        at += 1
    return terms


def _read_figure(tokens: Tokens, at: int) -> Reading | None:
    if tokens[at].kind is Kind.WORD and tokens[at].text not in _OPENS_A_FIGURE:
        return None
    if date := read_date(tokens, at):
        return date
    time, certain = read_time(tokens, at) or (None, False)
    if certain:
        return time
    amount = None if _is_idle_one(tokens, at) else read_amount(tokens, at)
    if time and amount and time.end >= amount.end and not tokens.stored:
        return replace(amount, forms=amount.forms | time.forms)
    return amount


def _is_idle_one(tokens: Tokens, at: int) -> bool:
    after = tokens[at + 1]
    if not tokens[at].spoken or tokens[at].digits != "1":
        return False
    if after.kind is Kind.NUMBER or after.text in v.CURRENCIES or after.text in v.POINT:
        return False
    is_pronoun = tokens[at - 2].text in ("a", "an") and after.kind in (Kind.MARK, Kind.EDGE)
    if is_pronoun and tokens[at - 1].text not in v.LABELS:  # "A shared one."
        return True
    return after.text in v.AFTER_IDLE_ONE or tokens[at - 1].text in v.BEFORE_IDLE_ONE


def _figure(tokens: Tokens, at: int, reading: Reading) -> Term:
    parts = tokens.between(at, reading.end)
    first = parts[0]
    counting = (
        len(parts) == 1
        and first.spoken
        and first.whole(0, 10) is not None
        and len(reading.forms) == 1
        and tokens[at - 1].text not in v.LABELS
    )
    text = "".join(part.text for part in parts).replace(" ", "")
    spelling = "".join(
        part.digits or part.text
        for part in parts
        if part is first or part.kind is not Kind.MARK or part.text in v.CURRENCIES
    )
    written = "".join(" " * (not part.attached) + part.text for part in parts).strip()
    paused = tokens[at - 1].text in _PAUSES
    return Term(
        Kind.NUMBER, text, spelling, reading.forms, reading.shortened, counting, written, paused
    )


def _word(token: Token, *, after_pause: bool) -> Term:
    text = token.text.replace(" ", "")
    kind = Kind.WORD if token.kind in (Kind.NUMBER, Kind.ORDINAL) else token.kind
    if token.kind is Kind.ORDINAL:
        forms = frozenset({f"{token.digits}th"})
    elif text in v.CURRENCIES:
        kind, forms = Kind.WORD, frozenset({v.CURRENCIES[text]})
    else:
        forms = v.ABBREVIATIONS.get(text, frozenset()) | {text}
    return Term(kind, text, text, forms, written=token.text, after_pause=after_pause)
