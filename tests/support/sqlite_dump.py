"""A SQLite ledger as statements. Python's own dump of a full-text index cannot be run again."""

import re

_INDEX = "meantime_search"
_LEFT_OUT = re.compile(
    rf"BEGIN|COMMIT|PRAGMA|INSERT INTO sqlite_master|(INSERT INTO|CREATE TABLE) ['\"]{_INDEX}"
)


def statements_of(db):
    (index,) = db.execute("SELECT sql FROM sqlite_master WHERE name = ?", [_INDEX]).fetchone()
    rest = [statement for statement in db.iterdump() if not _LEFT_OUT.match(statement)]
    return [f"{index};", *rest, f"INSERT INTO {_INDEX} ({_INDEX}) VALUES ('rebuild');"]
