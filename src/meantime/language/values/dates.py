"""Reads a date. Forms are those of ISO 8601: "2027-01-02", "--01-02" and "2027-01"."""

from meantime.language.values import vocabulary as v
from meantime.language.values.amounts import dictated
from meantime.language.values.reading import Reading
from meantime.language.values.tokens import Kind, Token, Tokens


def read_date(tokens: Tokens, at: int) -> Reading | None:
    return _numeric(tokens, at) or _day_first(tokens, at) or _month_first(tokens, at)


def _numeric(tokens: Tokens, at: int) -> Reading | None:
    if tokens[at].kind is not Kind.NUMBER:
        return None
    dotted = tokens[at].text.count(".") == 2
    if dotted:
        parts, end = tokens[at].text.split("."), at + 1
    elif tokens.joins(at + 1, "-/") and tokens.joins(at + 3, "-/"):
        parts, end = [tokens[at + step].text for step in (0, 2, 4)], at + 5
    else:
        return None
    if not all(part.isdigit() and len(part) in (1, 2, 4) for part in parts) or tokens.joins(end):
        return None
    first, second, third = map(int, parts)
    if len(parts[0]) == 4:
        year, days = first, [(second, third)]
    elif len(parts[2]) == 4:
        # Only English puts the month first, and not all of English does.
        either = "en" in tokens.languages and not dotted
        year, days = third, [(second, first), *([(first, second)] if either else [])]
    else:
        return None
    days = [(month, day) for month, day in days if 1 <= month <= 12 and 1 <= day <= 31]
    return _date(end, year, days) if days else None


def _day_first(tokens: Tokens, at: int) -> Reading | None:
    if (day := _day(tokens[at])) is None:
        return None
    end = at + 1
    if tokens[end].text in v.OF or tokens[end].text == "." or tokens.joins(end):
        end += 1
    if (month := v.MONTHS.get(tokens[end].text)) is None or tokens[end].digits:
        return None
    year, after = _year(tokens, end + 1)
    if year is None and tokens[at].kind is Kind.NUMBER:
        # "20 may be refunded", and the sentence that ends in "order 20. January 2nd is..."
        is_verb = tokens[end].text == "may" and tokens[end + 1].text in v.AFTER_MODAL_MAY
        is_next = tokens[at + 1].text == "." and "de" not in tokens.languages
        if is_verb or is_next:
            return None
    return _date(after, year, [(month, day)])


def _month_first(tokens: Tokens, at: int) -> Reading | None:
    if (month := v.MONTHS.get(tokens[at].text)) is None:
        return None
    if tokens[at].digits and tokens[at + 1].kind is not Kind.ORDINAL:
        return None  # The French seven.
    end = at + 1
    if tokens[end].text == "the" or (tokens[end].text == "." and len(tokens[at].text) <= 4):
        end += 1
    day = _day(tokens[end])
    year, after = _year(tokens, end + 1)
    if day is None or year is None:
        # "January twenty twenty-seven" has no day.
        bare_year, year_end = _year(tokens, at + 1)
        if bare_year is not None:
            return Reading(year_end, frozenset({f"{bare_year}-{month:02}"}))
    if day is None or tokens[end + 1].text in v.CURRENCIES:
        return None
    return _date(after, year, [(month, day)])


def _day(token: Token) -> int | None:
    is_day = token.digits.isdigit() and len(token.digits) <= 2 and 1 <= int(token.digits) <= 31
    return int(token.digits) if is_day else None


def _year(tokens: Tokens, at: int) -> tuple[int | None, int]:
    start = at + (tokens[at].text in v.OF or tokens[at].text == "," or tokens.joins(at))
    if tokens[start].kind is not Kind.NUMBER:
        return None, at
    if tokens[start].whole(1900, 2199) is not None:
        digits, end = tokens[start].digits, start + 1
    else:
        parts, end = dictated(tokens, start)
        digits = "".join(parts)
    is_year = digits.isdigit() and len(digits) == 4 and "1900" <= digits <= "2199"
    return (int(digits), end) if is_year and tokens[end].text not in v.CURRENCIES else (None, at)


def _date(end: int, year: int | None, days: list[tuple[int, int]]) -> Reading:
    yearless = frozenset(f"--{month:02}-{day:02}" for month, day in days)
    if year is None:
        return Reading(end, yearless)
    return Reading(end, frozenset(f"{year:04}{form[1:]}" for form in yearless), yearless)
