"""Reads a caller's answer to a read-back."""

from meantime.core.interpreter import Verdict
from meantime.language.answers.grammar import Grammar


def read(question: str, words: str) -> Verdict:
    return Grammar().judge(words)
