"""A caller's agreement to be rung: at which number, and when."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, time, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from meantime.core import checks
from meantime.core.errors import ConfigError
from meantime.server.telephone.numbers import international

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
# The telephone must also stop ringing within the hours.
_LAST_MINUTES = timedelta(minutes=2)


class Permission:
    """What a `CallBack`'s function returns for a caller who has agreed to be rung.

    Args:
        number: Their number, with its country code.
        time_zone: Where they are, such as `America/Chicago`.
        hours: From when until when they may be rung there, such as `("09:00", "20:00")`.
        days: The days on which they may be rung, such as `["mon", "tue"]`. By default all.
        given_at: When they agreed. An agreement that is later than their refusal overrides it.
    """

    def __init__(
        self,
        number: str,
        *,
        time_zone: str | tzinfo,
        hours: tuple[str | time, str | time],
        days: Iterable[str] | None = None,
        given_at: datetime | None = None,
    ) -> None:
        self._number = international("The number to ring", number)
        self._zone = _zone(time_zone)
        self._opens, self._closes = _hours(hours)
        self._days = {_day(day) for day in checks.strings("days", _DAYS if days is None else days)}
        if not self._days:
            raise ConfigError("days is empty. For a caller who may not be rung, return None.")
        if given_at is not None and not (isinstance(given_at, datetime) and given_at.tzinfo):
            raise ConfigError("given_at is a datetime with a time zone.")
        self._given_at = given_at.timestamp() if given_at else None

    def _earliest(self, now: float) -> float:
        """The first moment from `now` at which they may be rung."""
        today = datetime.fromtimestamp(now, self._zone).date()
        # A change of the clocks can swallow one day's hours whole.
        for ahead in range(15):
            midnight = datetime.combine(today + timedelta(ahead), time(), self._zone)
            # Of an hour that comes twice, the later is safe for the start.
            opens = (midnight + self._opens).replace(fold=1)
            start = max(now, opens.timestamp(), opens.replace(fold=0).timestamp())
            closes = midnight + self._closes
            end = min(closes.astimezone(UTC), closes.replace(fold=1).astimezone(UTC))
            if midnight.weekday() in self._days and start < (end - _LAST_MINUTES).timestamp():
                return start
        raise AssertionError("Every week has a day with hours in it.")


def _zone(given: object) -> tzinfo:
    # Any other kind goes by its name, since pytz's give wrong offsets to `datetime.combine`.
    if isinstance(given, ZoneInfo | timezone):
        return given
    try:
        return ZoneInfo(str(given).strip())
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ConfigError(
            f"time_zone is a name such as America/Chicago, and there is none called {given!r}."
        ) from None


def _hours(given: object) -> tuple[timedelta, timedelta]:
    if not (isinstance(given, tuple | list) and len(given) == 2):
        raise ConfigError(f'hours is a pair such as ("09:00", "20:00"), not {given!r}.')
    opens, closes = map(_since_midnight, given)
    if closes - opens <= _LAST_MINUTES:
        raise ConfigError(f"hours must end later in the day than they begin, not {given!r}.")
    return opens, closes


def _since_midnight(given: object) -> timedelta:
    text = given.strftime("%H:%M") if isinstance(given, time) else str(given).strip()
    if not re.fullmatch(r"([01]?[0-9]|2[0-3]):[0-5][0-9]|24:00", text):
        raise ConfigError(f'An hour is written as "09:00" or "20:30", not {given!r}.')
    hours, minutes = text.split(":")
    return timedelta(hours=int(hours), minutes=int(minutes))


def _day(given: str) -> int:
    for index, day in enumerate(_DAYS):
        if given.strip().casefold() in (day, day[:3]):
            return index
    raise ConfigError(f"A day is written as mon or Monday, not {given!r}.")
