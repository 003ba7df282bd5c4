"""Reads amounts, dates, times and ids by rule, however they were spoken or written."""

from meantime.language.values.matching import mentions
from meantime.language.values.terms import figures
from meantime.language.values.text import asks_question

__all__ = ["asks_question", "figures", "mentions"]
