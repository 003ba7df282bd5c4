"""Sends the store's own statements straight to SQLite, since SQLAlchemy would be half of a run."""

import functools
from collections import namedtuple

import sqlalchemy as sa
from sqlalchemy.dialects import sqlite

from meantime.ledger import store

_DIALECT = sqlite.dialect(paramstyle="named", json_serializer=None, json_deserializer=None)
_FIXED = {value for value in vars(store).values() if isinstance(value, sa.Executable)}


class Shortcut:
    """As much of a connection as the store uses. Any other statement goes the long way."""

    def __init__(self, connection):
        self._connection = connection
        self._raw = connection.connection.driver_connection
        self._plans = {}
        self.exec_driver_sql = self._raw.execute
        self.commit, self.rollback = self._raw.commit, self._raw.rollback
        self.scalars, self.scalar = connection.scalars, connection.scalar

    def execute(self, statement, values=None):
        if statement not in _FIXED:
            return self._connection.execute(statement, values)
        shape = (statement, *values, *(len(v) for v in values.values() if type(v) is list))
        if shape not in self._plans:
            self._plans[shape] = _Plan(statement, values)
        return self._plans[shape].run(self._raw, values)


class _Rows(list):
    def first(self):
        return self[0] if self else None


class _Plan:
    """One statement, compiled for one set of parameters."""

    def __init__(self, statement, values):
        compiled = statement.compile(dialect=_DIALECT, column_keys=list(values))
        expanded = compiled.construct_expanded_state(values)
        self._sql, self._constants = expanded.statement, expanded.parameters
        self._lists = {k: v for k, v in expanded.parameter_expansion.items() if k in values}
        self._encoders = {
            name: _type_of(compiled.binds[name]).bind_processor(_DIALECT)
            for name in values
            if isinstance(compiled.binds[name].type, sa.JSON)
        }
        columns = list(statement.selected_columns) if statement.is_select else []
        self._row = namedtuple("Row", [column.name for column in columns])
        decoders = (_type_of(column).result_processor(_DIALECT, None) for column in columns)
        self._decoders = [(index, decode) for index, decode in enumerate(decoders) if decode]
        self._decoded = functools.lru_cache(8)(self._decode)

    def run(self, raw, values):
        bound = self._constants | values
        for name, members in self._lists.items():
            bound.update(zip(members, values[name], strict=True))
        for name, encode in self._encoders.items():
            bound[name] = encode(values[name])
        return _Rows(map(self._decoded, raw.execute(self._sql, bound)))

    def _decode(self, stored):
        row = list(stored)
        for index, decode in self._decoders:
            row[index] = decode(row[index])
        return self._row._make(row)


def _type_of(element):
    return element.type.dialect_impl(_DIALECT)
