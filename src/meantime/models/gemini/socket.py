"""One open socket to Gemini."""

from meantime.models.gemini import incoming
from meantime.models.gemini.closes import Closed
from meantime.models.socket import ModelSocket


class LiveSocket(ModelSocket[incoming.Signal]):
    closed = Closed
    decode = staticmethod(incoming.decode)
