import random
import wave
from pathlib import Path

import numpy as np
import pytest

from meantime.audio.keypad_tones import ToneRemover
from meantime.audio.telephone import CallerAudioDecoder, audioop
from tests.support.key_tones import KEYS, tone

SPEECH = Path(__file__).parents[1] / "emulator" / "speech" / "recordings"


def filtered(pcm, rate, chance):
    remover, out, at = ToneRemover(rate), b"", 0
    while at < len(pcm):
        size = 2 * chance.choice([1, 77, rate // 100, rate // 50, rate // 10])
        out += (part := remover.filter(pcm[at : at + size]))
        assert len(part) == len(pcm[at : at + size])
        at += size
    return out


@pytest.mark.parametrize("rate", [8000, 16_000, 48_000])
def test_nothing_is_left_of_any_key_wherever_it_falls(rate):
    chance = random.Random(rate)
    for key in KEYS:
        sound = tone(
            key,
            rate=rate,
            seconds=chance.choice([0.04, 0.07, 0.3]),
            level=chance.choice([300, 8000]),
            tuning=chance.uniform(0.985, 1.015),
            twist=chance.choice([0.5, 1, 1.5]),
        )
        pcm = bytes(2 * chance.randrange(rate // 10)) + sound + bytes(rate // 5)
        assert not any(filtered(pcm, rate, chance)), key


def test_a_key_is_found_after_a_noisy_telephone_line():
    noise = np.random.default_rng(1).normal(0, 300, 4000)
    for key in KEYS:
        line = np.frombuffer(bytes(2000) + tone(key, rate=8000) + bytes(4400), np.int16) + noise
        pcm = CallerAudioDecoder().convert(audioop.lin2ulaw(line.astype(np.int16).tobytes(), 2))
        left = np.frombuffer(filtered(pcm, 16_000, random.Random(1)), np.int16)
        assert np.abs(left).max() < 2000, key


@pytest.mark.parametrize("path", sorted(SPEECH.glob("*.wav")), ids=lambda path: path.stem)
def test_speech_comes_through_unchanged_and_30_ms_late(path):
    with wave.open(str(path)) as file:
        pcm, rate = file.readframes(file.getnframes()), file.getframerate()
    assert filtered(pcm, rate, random.Random(1)) == (bytes(rate * 6 // 100) + pcm)[: len(pcm)]
