"""Tries each assumption, and turns what happened into a verdict."""

import asyncio
from collections.abc import AsyncIterator, Collection
from dataclasses import dataclass
from typing import Literal

from meantime.core import checks
from meantime.core.errors import ConfigError, ModelError
from meantime.models.gemini.model import DEFAULT_MODEL, Gemini
from meantime.models.gemini.tts import GeminiTTS
from meantime.models.openai import model as openai
from meantime.models.settings import ModelSettings
from meantime.probe import synthesis
from meantime.probe.assumptions import ASSUMPTIONS, Assumption
from meantime.probe.budget import Budget, OverBudget
from meantime.probe.realtime import assumptions as realtime
from meantime.probe.realtime.session import RealtimeState
from meantime.probe.session import Unclear
from meantime.probe.shared_state import SharedState
from meantime.probe.trials import Fails

_TRIAL_SECONDS = 180.0

Verdict = Literal["holds", "fails", "inconclusive"]


@dataclass(frozen=True, slots=True)
class Finding:
    name: str
    assumption: str
    verdict: Verdict
    seen: str
    # These two are given only for a failure.
    setting: str | None = None
    effect: str | None = None


class Probe:
    """Building one checks its arguments, and dials nothing."""

    def __init__(
        self,
        model: ModelSettings,
        *,
        max_dollars: float,
        only: Collection[str] = (),
        tts: object = None,
    ) -> None:
        bound = checks.amount("--max-dollars", max_dollars, unit="dollars")
        usual = DEFAULT_MODEL if isinstance(model, Gemini) else openai.DEFAULT_MODEL
        self.budget = Budget(model.model, bound, model._prices, fallback=usual)
        known = list(ASSUMPTIONS if isinstance(model, Gemini) else realtime.ASSUMPTIONS)
        if not isinstance(tts, GeminiTTS):
            tts = GeminiTTS() if any(name in synthesis.NAMES for name in only) else None
        if tts:
            tts._open(["en"])
            known += synthesis.assumptions(tts, self.budget, can_listen=isinstance(model, Gemini))
        names = [assumption.name for assumption in known]
        for name in only:
            if name not in names:
                raise ConfigError(f"There is no check {name!r}. {checks.suggestion(name, names)}")
        self.assumptions = asked = [each for each in known if each.name in (only or names)]
        self.shared: SharedState | RealtimeState
        if isinstance(model, Gemini):
            self.shared = shared = SharedState(model, self.budget)
            self.assumptions = [each for each in asked if each.applies(shared.dialler)]
        else:
            assert isinstance(model, openai.OpenAIRealtime)
            self.shared = RealtimeState(model, self.budget)
        self.skipped = [each.name for each in asked if each not in self.assumptions]
        if not self.assumptions:
            raise ConfigError(
                f"With this model and its settings, nothing relies on {asked[0].name}."
            )

    async def findings(self) -> AsyncIterator[Finding]:
        """Raises ModelError if the very first connection cannot be made."""
        for assumption in self.assumptions:
            result = await self._attempt(assumption)
            # A model is not repeatable, so one bad conversation decides nothing.
            if not isinstance(result, str | OverBudget):
                result = _combined(result, await self._attempt(assumption))
            yield self._finding(assumption, result)

    async def _attempt(self, assumption: Assumption) -> str | Exception:
        try:
            async with asyncio.timeout(_TRIAL_SECONDS):
                return await assumption.trial(self.shared)
        except TimeoutError:
            return Unclear(f"The conversation took more than {_TRIAL_SECONDS:g} seconds.")
        except ModelError as error:
            if not self.shared.has_connected:
                raise
            return error
        except (Fails, Unclear, OverBudget) as error:
            if isinstance(error, Fails) and not self.shared.has_connected:
                raise ModelError(str(error)) from None
            return error

    def _finding(self, assumption: Assumption, result: str | Exception) -> Finding:
        about = assumption.name, assumption.statement
        if isinstance(result, str):
            return Finding(*about, "holds", result)
        if isinstance(result, OverBudget):
            return Finding(*about, "inconclusive", "Stopped at the cost bound (--max-dollars).")
        if not isinstance(result, Fails):
            return Finding(*about, "inconclusive", str(result))
        setting = assumption.setting
        if result.works and isinstance(self.shared, SharedState):
            self.shared.model = self.shared.model_with(*result.works)
            setting = 'Gemini({}="{}")'.format(*result.works)
        return Finding(*about, "fails", str(result), setting, assumption.effect)


def _combined(first: Exception, second: str | Exception) -> str | Exception:
    if isinstance(first, Fails) == isinstance(second, Fails):
        return second
    failure = first if isinstance(first, Fails) else second
    return Unclear(f"It failed in one of two attempts. {failure}")
