"""Finds prompt text that prescribes reasoning. `meantime check` uses it too, without libcst."""

import re

NEVER = r"\b(?:never|do not|don\\?'t|must not|avoid|no)\b"
_THOUGHT = r"(?:think(?:ing)?|thoughts?|reason(?:ing)?|scratchpad)"
_HACK = re.compile(
    rf"<(?:{_THOUGHT}|inner_monologue)>"
    r"|\b(?:think|reason)(?: \w+){0,3} step[- ]by[- ]step"
    r"|\bstep[- ]by[- ]step (?:reasoning|thinking)"
    r"|\bchain[- ]of[- ]thought"
    rf"|\b(?:{_THOUGHT}) (?:format|schema|template|budget|block|tags?)\b"
    r"|\b(?:format|structure|write out) your (?:\w+ )?(?:reasoning|thinking|thoughts?)\b"
    r"|\b(?:thought|reasoning): [^\n]{0,120}(?:\n|\\n)\W*(?:action|answer|response):"
    r"|\b(?:under|within|to|than|most|max(?:imum)?(?: of)?|exceed) \d[\d,]* (?:\w+ )?tokens\b",
    re.IGNORECASE,
)
_FORBIDDEN = re.compile(rf"{NEVER}[^.\n]*$", re.IGNORECASE)


def find_hack(text: str) -> re.Match[str] | None:
    """The first only: a prompt is rewritten as a whole."""
    for match in _HACK.finditer(text):
        # "Never speak your chain of thought" imposes no format, but "never exceed" is a limit.
        forbidden = _FORBIDDEN.search(text[max(0, match.start() - 120) : match.start()])
        if not forbidden or "token" in match[0].lower():
            return match
    return None


def describe_hack(match: re.Match[str]) -> str:
    limit = "token" in match[0].lower()
    return "The prompt " + ("sets a token limit" if limit else "prescribes how to reason")
