"""Telephone numbers, as applications write them and as the network gives them."""

import re

from meantime.core.errors import ConfigError

# What stands for a withheld number: ANONYMOUS, RESTRICTED, BLOCKED and UNAVAILABLE on a keypad.
_WITHHELD = ("+266696687", "+7378742833", "+2562533", "+86282452253")


def international(name: str, written: object) -> str:
    """In E.164. The error does not quote it, since it may be a caller's."""
    if isinstance(written, str):
        # "+44 (0)20 ..." shows a digit that is dialled only from within the country.
        number = re.sub(r"\(0\)|[\s().-]", "", written)
        if re.fullmatch(r"\+[1-9][0-9]{6,14}", number):
            return number
    raise ConfigError(f"{name} must be a number with its country code, such as +15555550100.")


def is_number(party: str) -> bool:
    return party.startswith("+") and party not in _WITHHELD


def is_known(party: str) -> bool:
    return is_number(party) or party.startswith(("sip:", "client:"))
