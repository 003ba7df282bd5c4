"""Holds back words that come far ahead of their sound, until about when they are spoken.

In recordings of Realtime, a reply's last word comes with a third of its audio. Played as it comes,
a read-back would count as heard long before it was.
"""

from collections import deque

from meantime.core.pcm import OUTPUT_BYTES_PER_SECOND

# Brisk speech, so that a key pressed as soon as it is asked for finds its read-back said.
_LETTERS_PER_SECOND = 17
_LETTERS_PER_DIGIT = 4
_MOST_WORDS = 10_000


class EarlyWords:
    """Of one utterance."""

    def __init__(self) -> None:
        self._waiting: deque[str] = deque()
        # How much more has been let go than the sound so far can hold.
        self._letters_ahead = 0.0

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def __str__(self) -> str:
        return "".join(self._waiting)

    def due(self, words: str, size: int) -> str:
        """Those that begin within the next `size` bytes of sound."""
        if words:
            self._waiting.append(words)
        self._letters_ahead -= _LETTERS_PER_SECOND * size / OUTPUT_BYTES_PER_SECOND
        due = ""
        while self._waiting and (self._letters_ahead <= 0 or len(self._waiting) > _MOST_WORDS):
            due += (word := self._waiting.popleft())
            self._letters_ahead += len(word) + (_LETTERS_PER_DIGIT - 1) * sum(
                map(str.isdigit, word)
            )
        return due
