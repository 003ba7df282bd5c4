"""A change in git's binary patch format, holding no word of the old file."""

import base64
import difflib
import hashlib
import operator
import re
import string
import zlib
from collections.abc import Iterator
from itertools import accumulate, takewhile

# Commas too, since a JSON file can be one long line.
_CHUNK = re.compile(rb"[^\n,]*[\n,]|[^\n,]+")
_WORD = re.compile(rb"\w{1,127}|.", re.DOTALL)
_LINE_LENGTHS = (string.ascii_uppercase + string.ascii_lowercase).encode()
_LONGEST_COPY = 0xFFFFFF


def binary_patch(old: bytes, new: bytes) -> bytes:
    delta = _size(len(old)) + _size(len(new)) + b"".join(_instructions(old, new))
    packed, width = zlib.compress(delta), len(_LINE_LENGTHS)
    rows = (packed[start : start + width] for start in range(0, len(packed), width))
    body = b"".join(
        b"%c%s\n" % (_LINE_LENGTHS[len(row) - 1], base64.b85encode(row, pad=True)) for row in rows
    )
    names = _object_name(old), _object_name(new)
    return b"index %s..%s\nGIT binary patch\ndelta %d\n%s\n" % (*names, len(delta), body)


def _instructions(old: bytes, new: bytes) -> Iterator[bytes]:
    before, after = _CHUNK.findall(old), _CHUNK.findall(new)
    starts = [0, *accumulate(map(len, before))]
    for _, i, i_end, j, j_end in difflib.SequenceMatcher(None, before, after).get_opcodes():
        start, end, text = starts[i], starts[i_end], b"".join(after[j:j_end])
        head = _alike(old[start:end], text)
        tail = _alike(old[start + head : end][::-1], text[head:][::-1])
        yield from _copy(start, start + head)
        for word in _WORD.findall(text[head : len(text) - tail]):
            if (at := old.find(word, start + head)) >= 0 or (at := old.find(word)) >= 0:
                yield from _copy(at, at + len(word))
            else:
                yield bytes([len(word)]) + word
        yield from _copy(end - tail, end)


def _alike(one: bytes, other: bytes) -> int:
    """How many bytes two strings start with in common."""
    return sum(takewhile(bool, map(operator.eq, one, other)))


def _copy(start: int, end: int) -> Iterator[bytes]:
    for at in range(start, end, _LONGEST_COPY):
        length = min(end - at, _LONGEST_COPY)
        yield b"\xff" + at.to_bytes(4, "little") + length.to_bytes(3, "little")


def _size(number: int) -> bytes:
    rest, low = divmod(number, 128)
    return bytes([low | 128]) + _size(rest) if rest else bytes([low])


def _object_name(data: bytes) -> bytes:
    digest = hashlib.sha1(b"blob %d\0%s" % (len(data), data), usedforsecurity=False)
    return digest.hexdigest().encode()
