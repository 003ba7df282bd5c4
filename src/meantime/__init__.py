"""Voice agents on Gemini Live whose tools are slow, fail, and sometimes move money."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from meantime import events
    from meantime.audio.piper import PiperTTS
    from meantime.core.caller import Caller
    from meantime.core.context import Context
    from meantime.core.errors import (
        ConfigError,
        InvalidArgument,
        ModelError,
        NoResults,
        Overloaded,
        ToolError,
    )
    from meantime.core.limits import Limits
    from meantime.core.outcome import Outcome
    from meantime.models.gemini.model import Gemini
    from meantime.models.gemini.tts import GeminiTTS
    from meantime.models.openai.model import OpenAIRealtime
    from meantime.runtime.agent import Agent
    from meantime.runtime.conversation import Conversation
    from meantime.runtime.engine import Engine
    from meantime.runtime.hooks.callbacks import EndedCall
    from meantime.runtime.hooks.webhook import Webhook
    from meantime.server import create_app
    from meantime.tools.consent import Approval, Confirm
    from meantime.tools.decorator import tool
    from meantime.tools.risk import Risk
    from meantime.tools.stages import Stage

__all__ = [
    "Agent",
    "Approval",
    "Caller",
    "ConfigError",
    "Confirm",
    "Context",
    "Conversation",
    "EndedCall",
    "Engine",
    "Gemini",
    "GeminiTTS",
    "InvalidArgument",
    "Limits",
    "ModelError",
    "NoResults",
    "OpenAIRealtime",
    "Outcome",
    "Overloaded",
    "PiperTTS",
    "Risk",
    "Stage",
    "ToolError",
    "Webhook",
    "create_app",
    "events",
    "tool",
]

# Loaded on first use, because every pytest run imports this package for its plugin.
_HOMES = {
    "core.caller": ("Caller",),
    "core.context": ("Context",),
    "core.errors": (
        *("ConfigError", "InvalidArgument", "ModelError"),
        *("NoResults", "Overloaded", "ToolError"),
    ),
    "core.limits": ("Limits",),
    "core.outcome": ("Outcome",),
    "tools.risk": ("Risk",),
    "models.gemini.model": ("Gemini",),
    "models.gemini.tts": ("GeminiTTS",),
    "audio.piper": ("PiperTTS",),
    "models.openai.model": ("OpenAIRealtime",),
    "runtime.agent": ("Agent",),
    "runtime.conversation": ("Conversation",),
    "runtime.engine": ("Engine",),
    "runtime.hooks.callbacks": ("EndedCall",),
    "runtime.hooks.webhook": ("Webhook",),
    "server": ("create_app",),
    "tools.consent": ("Approval", "Confirm"),
    "tools.decorator": ("tool",),
    "tools.stages": ("Stage",),
}

# Hidden from type checkers, which would otherwise accept any misspelt name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name == "events":
            return importlib.import_module("meantime.events")
        for home, names in _HOMES.items():
            if name in names:
                globals()[name] = getattr(importlib.import_module(f"meantime.{home}"), name)
                return globals()[name]
        raise AttributeError(f"module 'meantime' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
