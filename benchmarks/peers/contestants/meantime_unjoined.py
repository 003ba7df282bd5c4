"""meantime as it would be if it sent every chunk at once, as it does on a noisy line."""

from benchmarks.peers.contestants.meantime import PACKAGE, ready
from meantime.runtime import send_queue

__all__ = ["PACKAGE", "ready"]

send_queue._LEAST_QUIET_BYTES = send_queue._LEAST_SPEECH_BYTES
