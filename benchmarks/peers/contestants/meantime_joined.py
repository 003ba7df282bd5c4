"""meantime as it would be if it joined all the caller's audio into 80 ms messages."""

from benchmarks.peers.contestants.meantime import PACKAGE, ready
from meantime.runtime import send_queue

__all__ = ["PACKAGE", "ready"]

send_queue._LEAST_SPEECH_BYTES = send_queue._LEAST_QUIET_BYTES
