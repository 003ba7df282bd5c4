"""How the scripted model reads a tool's response when the script has no line for it."""

import datetime
from typing import Any

from meantime.emulator.live.wire import Message
from meantime.emulator.scripted.templates import readable

_MAX_CHARACTERS = 300
_HOW_TO_CONFIRM = {
    "keypad": {
        "en": "Press 1 to confirm or 2 to cancel.",
        "es": "Pulse 1 para confirmar o 2 para cancelar.",
        "fr": "Appuyez sur 1 pour confirmer ou sur 2 pour annuler.",
        "de": "Drücken Sie 1 zum Bestätigen oder 2 zum Abbrechen.",
        "pt": "Pressione 1 para confirmar ou 2 para cancelar.",
    },
    "tap": {
        "en": "Tap Confirm to go ahead.",
        "es": "Confirme en su pantalla.",
        "fr": "Confirmez sur votre écran.",
        "de": "Bestätigen Sie auf dem Bildschirm.",
        "pt": "Confirme na sua tela.",
    },
}


def status_of(response: Message) -> str:
    return str(response.get("status", "failed" if "error" in response else "ok"))


def narrate(tool: str, response: Message) -> str:
    if "said_to_caller" in response:
        return ""
    if status_of(response) == "needs_confirmation" and "read_back" in response:
        how = _HOW_TO_CONFIRM.get(str(response.get("confirm_by")), {})
        instruction = how.get(str(response.get("language"))[:2], how.get("en", ""))
        return f"{response['read_back']} {instruction}".rstrip()
    if status_of(response) == "pending":
        return str(response.get("read_back", "I am still working on that."))
    if is_uninformative(response):
        return "I could not find anything."
    if not isinstance(response.get("message"), str):
        only_output = response.keys() in ({"output"}, {"result"})
        return f"{tool} returned {_brief(*response.values() if only_output else [response])}"
    sentences = [response["message"]]
    if response.get("result") is not None:
        sentences.append(_brief(response["result"]))
    if response.get("valid_options"):
        sentences.append(f"The options are {_brief(response['valid_options'])}")
    return " ".join(sentences)


def is_uninformative(value: Any) -> bool:
    """True of nothing at all, or of nothing beside a zero count. A lone 0 or False is an answer."""
    if isinstance(value, dict) and value:
        rest = [item for item in value.values() if not is_uninformative(item)]
        return len(rest) < len(value) and not any(rest)
    return value is None or value in ("", [], {})


def vary(args: Message, attempt: int) -> Message:
    """Change one argument, as a model does when it is guessing why a search came back empty."""
    names = [name for name, value in args.items() if type(value) in (str, int, float)]
    if not names:
        return args
    name = names[attempt % len(names)]
    value = args[name]
    if not isinstance(value, str):
        return {**args, name: value + attempt}
    try:
        varied = str(datetime.date.fromisoformat(value) + datetime.timedelta(days=attempt))
    except (ValueError, OverflowError):
        varied = value[:-attempt] or value + "*" * attempt
    return {**args, name: varied}


def _brief(value: Any) -> str:
    text = readable(value)
    if len(text) > _MAX_CHARACTERS:
        return text[:_MAX_CHARACTERS].rsplit(" ", 1)[0] + " and so on."
    return text if text.endswith((".", "!", "?")) else f"{text}."
