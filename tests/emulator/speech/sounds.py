"""The stored recordings, which Piper's ljspeech voice made, and WAV files of every kind."""

import struct
from pathlib import Path

from meantime.audio import wav

FOLDER = Path(__file__).with_name("recordings")
_PCM, _FLOAT, _EXTENSIBLE = 1, 3, 0xFFFE
_GUID_TAIL = bytes.fromhex("000000001000800000aa00389b71")


def recording(name, rate=16_000):
    return wav.read(FOLDER / f"{name}.wav", rate=rate, max_seconds=10)


def wav_bytes(channels, rate, kind="16", *, extensible=False, tagged=False, streamed=False):
    """`channels` holds each channel's samples, from -1 to 1."""
    bits = int(kind.removeprefix("f"))
    samples = [sample for frame in zip(*channels, strict=True) for sample in frame]
    if kind.startswith("f"):
        data = struct.pack(f"<{len(samples)}{'f' if bits == 32 else 'd'}", *samples)
    elif bits == 8:
        data = bytes(round(128 + 127 * sample) for sample in samples)
    else:
        scale = 2 ** (bits - 1) - 1
        data = b"".join(
            round(sample * scale).to_bytes(bits // 8, "little", signed=True) for sample in samples
        )
    tag, block = _FLOAT if kind.startswith("f") else _PCM, len(channels) * bits // 8
    fields = _EXTENSIBLE if extensible else tag, len(channels), rate, rate * block, block, bits
    form = struct.pack("<HHIIHH", *fields)
    if extensible:
        mask = 4 if len(channels) == 1 else 2 ** len(channels) - 1
        form += struct.pack("<HHIH", 22, bits, mask, tag) + _GUID_TAIL
    tags = _chunk(b"LIST", b"INFO" + _chunk(b"ISFT", b"An editor")) if tagged else b""
    head = b"WAVE" + (_chunk(b"JUNK", bytes(27)) if tagged else b"") + _chunk(b"fmt ", form) + tags
    if streamed:  # A recorder that writes to a pipe cannot go back to fill in the sizes.
        return b"RIFF\xff\xff\xff\xff" + head + b"data\xff\xff\xff\xff" + data
    return _chunk(b"RIFF", head + _chunk(b"data", data) + tags)


def _chunk(name, body):
    return name + struct.pack("<I", len(body)) + body + bytes(len(body) % 2)
