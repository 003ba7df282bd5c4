"""The sound of a telephone's keys."""

import numpy as np

KEYS = "123A456B789C*0#D"


def tone(key, *, rate=16_000, seconds=0.1, level=8000, tuning=1.0, twist=1.0):
    row, column = divmod(KEYS.index(key), 4)
    low, high = (697, 770, 852, 941)[row], (1209, 1336, 1477, 1633)[column]
    phase = 2 * np.pi * tuning * np.arange(round(seconds * rate)) / rate
    return (level * (np.sin(low * phase) + twist * np.sin(high * phase))).astype(np.int16).tobytes()
