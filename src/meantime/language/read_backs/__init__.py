"""Whether the agent's words amount to a read-back, with nothing else asked after it."""

from meantime.language.read_backs.judging import states

__all__ = ["states"]
