"""What reads the caller's answers, and the agent's read-backs and claims."""

from meantime.core.protocols.interpreter import Action, Claim, Interpreter, ReadBack
from meantime.language.chat import ChatInterpreter
from meantime.language.default import LearnedInterpreter

__all__ = ["Action", "ChatInterpreter", "Claim", "Interpreter", "LearnedInterpreter", "ReadBack"]
