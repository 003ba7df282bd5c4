"""Finds where the agent's words say that an action has been carried out."""

import functools
from collections.abc import Sequence

from meantime.core.interpreter import UNFINISHED, Action, Claim
from meantime.language.claims.detector import Detector
from meantime.language.values.grounds import Grounds

__all__ = ["Action", "Claim", "Detector", "Grounds", "find"]

_detector = functools.lru_cache(16)(Detector)


def find(words: str, actions: Sequence[Action]) -> list[Claim]:
    text = words.removesuffix(UNFINISHED)
    return _detector(tuple(actions)).claims(text, complete=text == words)
