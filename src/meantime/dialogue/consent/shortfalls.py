"""Tells the model exactly why its read-back did not count, so that the next one can."""

from meantime.core.protocols.interpreter import ReadBack
from meantime.language.values.read_back import coverage

NOT_SAID = "The caller has not heard the read-back since they were last asked."
INAUDIBLE = "Your read-back had no audible sound, so the caller did not hear it."
TALKED_OVER = "The caller answered before the read-back had ended, so it does not count."
NOT_CHECKED = "A fault on our side kept the caller's answer from being checked."
KEYPAD_LENT = "The caller was asked to key something in, so this must be put to them again."
LINE_BROKE = "The line broke for a moment, so any answer that the caller gave does not count."


def in_words(read_back: ReadBack, utterances: list[str]) -> str:
    """For utterances that were all heard, and that leave no read-back standing."""
    gaps = [coverage.missing(read_back, words) for words in utterances]
    # The latest of those that come closest was meant as the read-back.
    attempt = min(reversed(range(len(gaps))), key=lambda n: len(gaps[n]))
    faults = []
    if gaps[attempt]:
        faults.append(f"left out {_listed(gaps[attempt])}")
    if wrong := coverage.wrong_figures(read_back, " ".join(utterances[attempt:])):
        faults.append(f"gave {_listed(wrong)}, which is not part of this request")
    if flags := coverage.switched_on(read_back, utterances[attempt]):
        faults.append(f"included {_listed(flags)}, which is off in this request")
    if faults:
        advice = " Give no other figure in or after the read-back." if wrong else ""
        return f"What you said {', and '.join(faults)}.{advice}"
    if attempt < len(utterances) - 1:
        return "You asked something else after the read-back, so the answer may be to that."
    needs = "that this is an additional one" if read_back.additional else "what will be done"
    return f"What you said had the values, but did not say {needs}, or also asked something else."


def _listed(values: list[str]) -> str:
    return " and ".join(f'"{value[:80]}"' for value in values[:8])
