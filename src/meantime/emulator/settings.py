"""What an emulator gives each of its connections."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from meantime.emulator.chat.brain import ChatBrain
from meantime.emulator.conversations import Conversation, Conversations
from meantime.emulator.quirks import Quirks
from meantime.emulator.scripted.brain import ScriptedBrain
from meantime.emulator.scripted.script import Script

if TYPE_CHECKING:
    from meantime.emulator.speech.models import Speech

# Measured on recordings of 3.8.
THINKING_SECONDS = 0.5


@dataclass(frozen=True, slots=True)
class Settings:
    script: Script | None
    quirks: Quirks
    api_key: str | None
    speed: float
    conversations: Conversations
    speech: "Speech | None"
    new_chat: Callable[[], ChatBrain] | None

    @property
    def thinking_seconds(self) -> float:
        """Real models take their own time."""
        return 0.0 if self.speech or self.new_chat else THINKING_SECONDS

    @property
    def is_typed_only(self) -> bool:
        """A test that plays the model, with no script, says for itself what was heard."""
        return self.speech is None and not (self.script is None and self.new_chat is None)

    def new_conversation(self) -> Conversation:
        if self.new_chat is not None:
            brain = self.new_chat()
            return Conversation(brain=brain, memory=brain.history)
        if self.script is None:
            return Conversation()
        scripted = ScriptedBrain(self.script, hears=self.speech is not None)
        return Conversation(brain=scripted, memory=scripted)
