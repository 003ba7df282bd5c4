"""The sound of a telephone's keys."""

import math
from array import array

KEYS = "123A456B789C*0#D"


def tone(key, *, rate=16_000, seconds=0.1, level=8000, tuning=1.0, twist=1.0):
    row, column = divmod(KEYS.index(key), 4)
    low, high = (697, 770, 852, 941)[row], (1209, 1336, 1477, 1633)[column]
    phases = (math.tau * tuning * n / rate for n in range(round(seconds * rate)))
    wave = (level * (math.sin(low * at) + twist * math.sin(high * at)) for at in phases)
    return array("h", map(round, wave)).tobytes()
