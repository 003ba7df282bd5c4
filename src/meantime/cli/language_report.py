"""What `meantime check` says about an agent's languages."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from meantime.core.protocols.interpreter import UNDETERMINED
from meantime.language import LearnedInterpreter
from meantime.language.phrases import is_built_in, name_of
from meantime.language.translations import Translations, base_of, closest
from meantime.runtime.agent import Agent
from meantime.tools.canonical import joined


@dataclass(frozen=True, slots=True)
class LanguageReport:
    # Those that the agent starts in or has any text for, and what reads each.
    rows: list[dict[str, str]]
    warnings: list[str]

    @property
    def lines(self) -> list[str]:
        return [
            f"In {name_of(row['language'])}, spoken consent is read by {row['consent']}, and "
            f"the claim guard uses {row['claims']}."
            for row in self.rows
        ]


def report(agent: Agent) -> LanguageReport:
    languages, model_language = agent._languages, agent._model_language
    first = agent._first_language
    warnings = [
        warning
        for what, text in _texts(agent)
        if (warning := _missing(what, text, languages, first))
    ]
    # The interpreter finds English claims by itself, so they need no phrases.
    foreign = [language for language in languages if base_of(language) != "en"]
    warnings += [
        warning
        for tool in agent._engine._toolbox
        if _has_text(claims := tool.policy.claims)
        and (warning := _missing(f"{tool.name}'s claims", claims, foreign, first or languages[0]))
    ]
    for language in languages:
        warnings += _uncovered(agent, language)
    if model_language and (others := [x for x in languages if not closest(x, [model_language])]):
        warnings.append(
            f"The model's language={model_language!r} holds its speech and its transcriber to "
            f"that language, even in a call in {_names(others)}. Leave it to Agent(language=)."
        )
    unspoken = [language for language in languages if not is_built_in(language)]
    if unspoken and (verbatim := agent._engine._toolbox.verbatim):
        warnings.append(
            f"In {_names(unspoken)}, the runtime cannot say which key confirms "
            f"{joined(verbatim)}. Put that in the read-back."
        )
    return LanguageReport([_row(agent, language) for language in languages], warnings)


def _texts(agent: Agent) -> Iterator[tuple[str, Translations[Any] | None]]:
    """None stands for a read-back that is made from the tool's name."""
    if agent._greetings.languages or isinstance(agent._greeting, str):
        yield "The greeting", agent._greetings
    for tool in agent._engine._toolbox:
        policy = tool.policy
        if policy.confirm_by:
            yield f"{tool.name}'s confirm", policy.read_back
        if _has_text(policy.waiting):
            yield f"{tool.name}'s waiting", policy.waiting


def _has_text(lines: Translations[Any] | None) -> bool:
    return bool(lines and any(lines.by_language.values()))


def _missing(
    what: str, text: Translations[Any] | None, languages: list[str], first: str | None
) -> str | None:
    if text is None:
        written_in, instead = ["en"], "The tool's name and its parameters' names are read out"
    elif text.languages:
        written_in, instead = text.languages, f"The one in {name_of(text.languages[0])} is used"
    else:
        written_in, instead = [first or languages[0]], "Its one wording is used"
    missing = [language for language in languages if not closest(language, written_in)]
    return f"{what} has no translation into {_names(missing)}. {instead}." if missing else None


def _row(agent: Agent, language: str) -> dict[str, str]:
    if not _has_default_interpreter(agent):
        own = f"your interpreter, {type(agent._engine._interpreter).__name__}"
        return {"language": language, "consent": own, "claims": own}
    if is_built_in(language):
        consent = "the built-in interpreter"
    else:
        consent = "consent_words alone" if _has_words(agent, language) else "nothing"
    is_english = base_of(language) == "en"
    claims = "the built-in interpreter" if is_english else "only claims= phrases and figures"
    return {"language": language, "consent": consent, "claims": claims}


def _uncovered(agent: Agent, language: str) -> Iterator[str]:
    name, tools = name_of(language), agent._engine._toolbox
    if not is_built_in(language):
        yield (
            f"The runtime has no phrases of its own in {name}. The model is asked to translate "
            "the English ones, and tts leaves them unsaid."
        )
    if not _has_default_interpreter(agent):
        return
    by_speech = any("speech" in tool.policy.confirm_by for tool in tools)
    if by_speech and not (is_built_in(language) or _has_words(agent, language)):
        yield f"A spoken yes in {name} is not understood. Give consent_words= or interpreter=."
    unguarded = [
        tool.name
        for tool in tools
        if tool.policy.is_write and tool.name in tools.guards and not tool.policy.claims
    ]
    if unguarded and base_of(language) != "en":
        yield (
            f"In {name}, nothing stops the agent from claiming {joined(unguarded)} "
            f"{'has' if len(unguarded) == 1 else 'have'} been done. Give claims= or interpreter=."
        )


def _has_default_interpreter(agent: Agent) -> bool:
    return isinstance(agent._engine._interpreter, LearnedInterpreter)


def _has_words(agent: Agent, language: str) -> bool:
    given = [code.strip().replace("_", "-") for code in agent._consent_words or ()]
    return language != UNDETERMINED and closest(language, given) is not None


def _names(languages: list[str]) -> str:
    return " or ".join(map(name_of, languages))
