"""Reads a time of day. Forms are on the 24-hour clock: "14:30", and "14:30:15" with seconds."""

from dataclasses import dataclass

from meantime.language.values import vocabulary as v
from meantime.language.values.amounts import dictated
from meantime.language.values.reading import Reading
from meantime.language.values.tokens import Kind, Tokens


@dataclass(frozen=True, slots=True)
class _Clock:
    end: int
    hour: int
    minutes: int = 0  # Negative in "ten to three".
    seconds: int = 0
    certain: bool = True  # It can be nothing but a time.
    full_day: bool = False  # The hour is on the 24-hour clock.


def read_time(tokens: Tokens, at: int) -> tuple[Reading, bool] | None:
    """The time that starts here, and whether it is surely one: "two thirty" may be a price."""
    clock = _written(tokens, at) or _minutes_first(tokens, at) or _hour_first(tokens, at)
    if clock is None:
        return None
    part, end = _day_part(tokens, clock.end)
    if part is None and clock.end > at + 1 and tokens[at - 1].text in v.LEADING_DAY_PARTS:
        part = v.DAY_PARTS[tokens[at - 1].text]
    certain = clock.certain or part is not None
    if not certain and clock.end == at + 1 and tokens[at - 1].text not in v.AT_HOUR:
        return None
    starts = (hour * 60 + clock.minutes for hour in _hours(clock, part))
    forms = frozenset(f"{start // 60 % 24:02}:{start % 60:02}" for start in starts)
    if clock.seconds:
        exact = frozenset(f"{form}:{clock.seconds:02}" for form in forms)
        return Reading(end, exact, shortened=forms), certain
    return Reading(end, forms), certain


def _written(tokens: Tokens, at: int) -> _Clock | None:
    hour, minutes = tokens[at].whole(0, 24), tokens[at + 2].whole(0, 59)
    if hour is not None and minutes is not None and tokens.joins(at + 1, ":"):
        digits = tokens[at].digits
        seconds = tokens[at + 4].whole(0, 59) if tokens.joins(at + 3, ":") else None
        if seconds is not None:
            return _Clock(at + 5, hour, minutes, seconds, full_day=True)
        full_day = digits.startswith("0") or (tokens.stored and len(digits) == 2)
        return _Clock(at + 3 + (tokens[at + 3].text in v.OCLOCK), hour, minutes, full_day=full_day)
    # "14.30 Uhr" and "2.30 pm".
    before, _, after = tokens[at].digits.partition(".")
    if len(before) <= 2 and len(after) == 2 and after.isdigit():
        named = tokens[at + 1].text in v.OCLOCK
        if (named or _day_part(tokens, at + 1)[0]) and int(before) < 24 and int(after) < 60:
            return _Clock(at + 1 + named, int(before), int(after))
    return None


def _minutes_first(tokens: Tokens, at: int) -> _Clock | None:
    if tokens[at].text == "halb" and (hour := tokens[at + 1].whole(1, 12)):
        return _Clock(at + 2, hour, -30)
    named = v.NAMED_MINUTES.get(tokens[at].text)
    minutes, link = named or tokens[at].whole(1, 29), tokens[at + 1].text
    hour = tokens[at + 2].whole(1, 12)
    if minutes is None or hour is None or (link not in v.PAST and link not in v.BEFORE):
        return None
    # "Five to ten" is more often a range.
    if not named and link != "past" and tokens[at - 1].text not in v.AT_HOUR:
        return None
    return _Clock(at + 3, hour, minutes if link in v.PAST else -minutes)


def _hour_first(tokens: Tokens, at: int) -> _Clock | None:
    named = tokens[at].text in v.NAMED_HOURS
    hour = v.NAMED_HOURS[tokens[at].text] if named else tokens[at].whole(0, 24)
    if hour is None:
        return None
    unit = tokens[at + 1].text if tokens[at + 1].text in v.OCLOCK else ""
    end = at + 1 + bool(unit)
    if hour == 12 and tokens[end].text in v.NAMED_HOURS:
        return _Clock(end + 1, v.NAMED_HOURS[tokens[end].text], full_day=True)
    introduced = tokens[at - 1].text in ("las", "as")
    minutes, after = _minutes(tokens, end, linked=named or introduced or bool(unit))
    # "Dos horas" and "deux heures" are also lengths of time.
    certain = named or unit in ("oclock", "uhr") or (after > end and (introduced or bool(unit)))
    return _Clock(after, hour, minutes, certain=certain, full_day=named)


def _minutes(tokens: Tokens, at: int, *, linked: bool) -> tuple[int, int]:
    """The minutes after an hour. If `linked`, "y diez" and "moins le quart" count."""
    sign, start = 1, at + tokens.joins(at)
    if tokens[at].text in v.AND or tokens[at].text in v.MINUS:
        sign = -1 if tokens[at].text in v.MINUS else 1
        start = at + 1 + (tokens[at + 1].text == "le")
        if named := v.NAMED_MINUTES.get(tokens[start].text):
            return sign * named, start + 1
        if not linked:
            return 0, at
    # The look ahead keeps a long run of digits from being read again at each one.
    is_run = tokens[start + 1].kind is not Kind.WORD and tokens[start + 2].kind is Kind.NUMBER
    if tokens[start].kind is Kind.NUMBER and not is_run:
        parts, end = dictated(tokens, start)
        digits = "".join(parts)
        fits = len(digits) == 2 or (linked and len(digits) == 1)
        if fits and digits.isdigit() and int(digits) < 60 and (len(parts) == 1 or parts[0] == "0"):
            return sign * int(digits), end
    return 0, at


def _day_part(tokens: Tokens, at: int) -> tuple[str | None, int]:
    end = at
    while end < at + 2 and tokens[end].text in v.DAY_PART_LEADS:
        end += 1
    word = tokens[end].text
    # German "am Montag", and Spanish "mañana" for tomorrow.
    if (word == "am" and tokens.languages == {"de"}) or (word == "manana" and end < at + 2):
        return None, at
    return (v.DAY_PARTS[word], end + 1) if word in v.DAY_PARTS else (None, at)


def _hours(clock: _Clock, part: str | None) -> list[int]:
    hour = clock.hour
    if hour == 0 or hour > 12:
        return [hour]
    if part is None:
        return [hour] if clock.full_day else [hour, hour + 12]
    late = part == "pm" or (part == "night" and 6 <= hour < 12)
    return [hour % 12 + 12 * late]
