"""The provider that a model's id, or a protocol's name, implies."""

from collections.abc import Sequence

from meantime.core import checks
from meantime.models.gemini.model import Gemini
from meantime.models.settings import ModelSettings


def model_named(name: str) -> ModelSettings:
    is_openai = isinstance(name, str) and name.strip().startswith("gpt-")
    return _openai(name) if is_openai else Gemini(name)


def speaking(protocol: str, models: Sequence[ModelSettings]) -> list[ModelSettings]:
    """Those of `models` that speak this protocol, or else its default model."""
    protocol = checks.choice("protocol", protocol, ("gemini", "openai"))
    own = [model for model in models if model._service.lower() == protocol]
    return own or [_openai() if protocol == "openai" else Gemini()]


def _openai(*name: str) -> ModelSettings:
    # An agent on Gemini loads none of it.
    from meantime.models.openai.model import OpenAIRealtime

    return OpenAIRealtime(*name)
