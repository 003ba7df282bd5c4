"""The provider that a model's id implies."""

from meantime.models.gemini.model import Gemini
from meantime.models.settings import ModelSettings


def model_named(name: str) -> ModelSettings:
    if isinstance(name, str) and name.strip().startswith("gpt-"):
        # An agent on Gemini loads none of it.
        from meantime.models.openai.model import OpenAIRealtime

        return OpenAIRealtime(name)
    return Gemini(name)
