"""Builds the setup message, the first and only one of its kind on a connection."""

import logging
import re
from collections.abc import Iterable, Mapping
from typing import Any

import msgspec
from pydantic import BaseModel
from pydantic_core import PydanticSerializationError, to_jsonable_python

from meantime.core import checks
from meantime.core.calls import Declaration
from meantime.core.errors import ConfigError
from meantime.core.text import Json, lookup, merged, sendable
from meantime.models.gemini.parameters import respelled
from meantime.models.gemini.profiles import Profile

log = logging.getLogger("meantime")


MAX_VOCABULARY = 1_000
_MAX_DEPTH = 16
_TRIGGER_TOKENS, _TARGET_TOKENS = 24_000, 12_000
# From here on the service's own trigger is as early.
_LATEST_TRIGGER = 100_000
_BYTES_PER_TOKEN = 4
_STEP_TOKENS = 4_000
_COMPRESSION = "contextWindowCompression"
# google-genai's LiveConnectConfig takes these at the top, though they travel one level down.
_GENERATION_FIELDS = {
    "enableAffectiveDialog",
    "maxOutputTokens",
    "mediaResolution",
    "responseModalities",
    "seed",
    "speechConfig",
    "temperature",
    "thinkingConfig",
    "topK",
    "topP",
    "translationConfig",
}
_TOP_FIELDS = {
    "avatarConfig",
    "contextWindowCompression",
    "explicitVadSignal",
    "generationConfig",
    "inputAudioTranscription",
    "labels",
    "outputAudioTranscription",
    "proactivity",
    "realtimeInputConfig",
    "safetySettings",
    "tools",
}
_OURS = {
    "model": "Pass it as Gemini(model).",
    "systemInstruction": "Pass it as Agent(instructions).",
    "sessionResumption": "meantime resumes sessions itself; see Gemini(resumption=).",
    "historyConfig": "Pass history to agent.converse().",
}


def settings(
    *,
    voice: str | None,
    language: str | None,
    media_resolution: str | None,
    custom_vocabulary: Iterable[str] | None,
    thinking_level: str | None,
    activity_detection: str,
    resumption: bool,
    compression: bool,
    extra: Mapping[str, Any],
) -> Json:
    """The part of the setup that is the same for every conversation."""
    if media_resolution is not None:
        short = re.sub("(?i)^media_resolution_", "", str(to_jsonable_python(media_resolution)))
        level = checks.choice("media_resolution", short, ("low", "medium", "high"))
        media_resolution = f"MEDIA_RESOLUTION_{level.upper()}"
    if thinking_level is not None:
        levels = ("minimal", "low", "medium", "high")
        thinking_level = checks.choice("thinking_level", thinking_level, levels).upper()
    vocabulary = list(checks.strings("custom_vocabulary", custom_vocabulary or ()))
    if len(vocabulary) > MAX_VOCABULARY:
        raise ConfigError(f"custom_vocabulary takes at most {MAX_VOCABULARY:,} terms.")
    detection = checks.choice("activity_detection", activity_detection, ("server", "manual"))
    chosen: Json = {
        "generationConfig.responseModalities": ["AUDIO"],
        "generationConfig.speechConfig.voiceConfig.prebuiltVoiceConfig.voiceName": voice,
        "generationConfig.speechConfig.languageCode": language,
        "generationConfig.mediaResolution": media_resolution,
        "generationConfig.thinkingConfig.thinkingLevel": thinking_level,
        "inputAudioTranscription": {},
        "inputAudioTranscription.customVocabulary": vocabulary or None,
        "outputAudioTranscription": {},
        "sessionResumption": {} if checks.flag("resumption", resumption) else None,
        "contextWindowCompression.slidingWindow": {}
        if checks.flag("compression", compression)
        else None,
        "realtimeInputConfig.automaticActivityDetection.disabled": detection == "manual" or None,
    }
    fields: Json = {}
    for path, value in chosen.items():
        if value is not None:
            for key in reversed(path.split(".")):
                value = {key: value}
            fields = merged(fields, value)
    return merged(fields, _extra(extra))


def opening_tokens(*given: object) -> int:
    """Roughly what a session holds before anyone speaks, rounded down to a step."""
    return len(msgspec.json.encode(given)) // _BYTES_PER_TOKEN // _STEP_TOKENS * _STEP_TOKENS


def with_defaults(
    fields: Json, profile: Profile, *, opening: int, languages: Iterable[str] = ()
) -> Json:
    """Adds the fields that Google advises, where the application has not set them."""
    ours: Json = {}
    if profile.turn_coverage:
        ours["realtimeInputConfig"] = {"turnCoverage": profile.turn_coverage}
    language = lookup(fields, "generationConfig.speechConfig.languageCode")
    codes = [language] if language else list(languages)
    if codes and not _has(fields, "inputAudioTranscription", "languageHints", "languageAuto"):
        ours["inputAudioTranscription"] = {"languageCodes": codes}
    # Half of our pair beside half of the application's could put the target above the trigger.
    is_sized = _has(fields, _COMPRESSION, "triggerTokens", "slidingWindow.targetTokens")
    if _COMPRESSION in fields and not is_sized and opening + _TRIGGER_TOKENS < _LATEST_TRIGGER:
        ours[_COMPRESSION] = {
            "triggerTokens": opening + _TRIGGER_TOKENS,
            "slidingWindow": {"targetTokens": opening + _TARGET_TOKENS},
        }
    return merged(ours, fields)


def _has(fields: Json, section: str, *paths: str) -> bool:
    return any(lookup(fields, f"{section}.{path}") is not None for path in paths)


def message(
    model_path: str,
    fields: Json,
    profile: Profile,
    *,
    instructions: str,
    declarations: Iterable[Declaration],
    seeding: bool,
) -> Json:
    setup: Json = {"model": model_path, **fields}
    setup["systemInstruction"] = {"role": "user", "parts": [{"text": sendable(instructions)}]}
    if functions := [declared(declaration, profile) for declaration in declarations]:
        setup["tools"] = [{"functionDeclarations": functions}, *fields.get("tools", ())]
    # Set without history to follow, this flag swallows the first typed turn.
    if seeding and profile.history_config:
        setup["historyConfig"] = {"initialHistoryInClientContent": True}
    if profile.needs_activity_opt_in and not is_manual(fields):
        setup.setdefault("explicitVadSignal", True)
    return {"setup": setup}


def is_manual(fields: Json) -> bool:
    return bool(lookup(fields, "realtimeInputConfig.automaticActivityDetection.disabled"))


def speech_interrupts(fields: Json) -> bool:
    return bool(lookup(fields, "realtimeInputConfig.activityHandling") != "NO_INTERRUPTION")


def camel_cased(value: Any, *, keep: tuple[str, ...], depth: int = 0) -> Any:
    """Wire spelling, without nulls. Keys below those in `keep` are data, and stay as they are."""
    if depth > _MAX_DEPTH:
        raise ConfigError(f"Settings and history may be nested at most {_MAX_DEPTH} deep.")
    if isinstance(value, BaseModel):
        value = value.model_dump(mode="json", exclude_none=True)
    if isinstance(value, list | tuple):
        return [camel_cased(item, keep=keep, depth=depth + 1) for item in value]
    if not isinstance(value, Mapping):
        try:
            return to_jsonable_python(value, bytes_mode="base64")
        except PydanticSerializationError:
            raise ConfigError(f"A {type(value).__name__} cannot be sent as JSON.") from None
    return {
        re.sub("_([a-z])", lambda match: match[1].upper(), key): (
            member if key in keep else camel_cased(member, keep=keep, depth=depth + 1)
        )
        for key, member in value.items()
        if member is not None
    }


def _extra(extra: Mapping[str, Any]) -> Json:
    fields = camel_cased(extra, keep=("labels",))
    if not isinstance(fields, dict):
        raise ConfigError("setup takes a mapping of the setup message's fields.")
    for name, advice in _OURS.items():
        if name in fields:
            raise ConfigError(f"setup cannot hold {name}. {advice}")
    known = sorted(_TOP_FIELDS | _GENERATION_FIELDS)
    for name in fields.keys() - known:
        # Not an error, since the service may have gained a field.
        log.warning("The setup field %s is unknown. %s", name, checks.suggestion(name, known))
    tools = fields.get("tools", [])
    if not isinstance(tools, list) or any(lookup(t, "functionDeclarations") for t in tools):
        raise ConfigError(
            "setup's tools is a list of built-in tools. Give functions to Agent(tools=...)."
        )
    generation = {name: fields.pop(name) for name in list(fields) if name in _GENERATION_FIELDS}
    return merged(fields, {"generationConfig": generation})


def declared(declaration: Declaration, profile: Profile) -> Json:
    function: Json = {
        "name": declaration.name,
        "description": sendable(declaration.description),
        "parameters": respelled(declaration.parameters),
    }
    # Left out, it means blocking on 2.5 and non-blocking on 3.8.
    behavior = "BLOCKING" if declaration.blocking else "NON_BLOCKING"
    return function | ({"behavior": behavior} if behavior in profile.behaviors else {})
