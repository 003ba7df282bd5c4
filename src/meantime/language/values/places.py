"""The short and long names of American states, and of a few cities and countries."""

import functools
import re

_TABLE = """AL Alabama, AK Alaska, AZ Arizona, AR Arkansas, CA California, CO Colorado,
    CT Connecticut, DE Delaware, FL Florida, GA Georgia, HI Hawaii, ID Idaho, IL Illinois,
    IN Indiana, IA Iowa, KS Kansas, KY Kentucky, LA Louisiana, ME Maine, MD Maryland,
    MA Massachusetts, MI Michigan, MN Minnesota, MS Mississippi, MO Missouri, MT Montana,
    NE Nebraska, NV Nevada, NH New Hampshire, NJ New Jersey, NM New Mexico, NY New York,
    NC North Carolina, ND North Dakota, OH Ohio, OK Oklahoma, OR Oregon, PA Pennsylvania,
    RI Rhode Island, SC South Carolina, SD South Dakota, TN Tennessee, TX Texas, UT Utah,
    VT Vermont, VA Virginia, WA Washington, WV West Virginia, WI Wisconsin, WY Wyoming,
    DC District of Columbia, NYC New York, LA Los Angeles, SF San Francisco, SD San Diego,
    Philly Philadelphia, Vegas Las Vegas, USA United States, US United States, UK United Kingdom"""
_NAMES = [tuple(entry.split(maxsplit=1)) for entry in _TABLE.split(",")]
# Heard in a sentence, these are more likely ordinary words.
_ALSO_WORDS = frozenset({"AL", "DE", "HI", "ID", "IN", "LA", "MA", "ME", "MI", "OH", "OK", "OR"})
_MOST_SPELLINGS = 8


@functools.lru_cache(512)
def spellings(value: str) -> tuple[str, ...]:
    """The value, and the same with its places named the other way."""
    found = [value]
    for short, name in _NAMES:
        if short in value and name not in value:
            # Not the start of an id, such as "CA-1001".
            alone = rf"(?<![\w-]){short}(?![\w-])"
            found += [re.sub(alone, name, each) for each in found if re.search(alone, each)]
        elif value.casefold() == name.casefold() and short not in _ALSO_WORDS | {"US"}:
            found.append(short)
        del found[_MOST_SPELLINGS:]
    return tuple(found)
