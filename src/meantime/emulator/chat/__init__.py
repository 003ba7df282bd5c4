"""A brain for open conversation: any server that speaks OpenAI's chat completions."""


class ChatError(Exception):
    """The message is for the developer, and never holds the key."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class BadReply(ChatError):
    """The server worked, and the model wrote something that cannot be used."""


# The client's deadline for a reply. On a CPU, reading the instructions can take over a minute.
BRAIN_SECONDS = 120.0
