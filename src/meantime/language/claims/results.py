"""Finds clauses that give an action's result without naming the action: "the fee's gone"."""

import re

from meantime.language.claims import cues
from meantime.language.claims import lexicon as lx
from meantime.language.claims.actions import Writes, names_something
from meantime.language.claims.cues import any_of

_VERBS = lx.words("""is are 's has have includes include goes runs covers ends starts renews owe
    comes costs expires lists reflects appears went took landed hit cleared posted""")
_FILLERS = (cues.ADVERBS - {"instead"}) | lx.words("sitting waiting safe should anymore")
_PEOPLE = lx.words("you she he they")
_PARCELS = lx.words("parcel package shipment order delivery item")
_HEDGES = cues.DOUBTING | lx.words("will would can could may might must let need want please")

# "Right now" and "for now" say how things stand, not that they have changed.
_CHANGED = any_of(r"""(?<!^)(?<!right )(?<!for )(?<!by )now, officially, instead$, anymore,
    (?:as of|effective|starting) (?:right now|today|immediately|this \w+), going forward""")
_SHOULD_SHOW = re.compile(r"\bshould(?: now)? (be|see|have)\b(?=.* (?:inbox|now$))")
_REMOVED = any_of(r"""^(?:be|have been) (?:gone(?! (?:up|to|down|through))|off|lifted|
    cleared|released|wiped), ^(?:be|have) (?:come|dropped) off, ^have disappeared""")
_CALLED_OFF = any_of("^be (?:gone$|off$|off (?:the|your) (?:books|calendar|schedule))")
_RECEIVED = any_of(r"""^be in (?:your|the) (?:inbox|email), ^(?:be|have|went) (?:gone )?out to your,
    ^went out$, ^(?:be |have )?(?:landed|hit your|cleared$), ^be (?:heading|headed|
    winging) (?:to your|its)""")
_LODGED = any_of(r"""^be in$, ^be in (?:with|for|the (?:queue|system|book|diary)),
    ^(?:be|have|went) (?:gone )?(?:in$|(?:off|over) to), ^(?:be|have) gone to,
    ^be (?:live|lined up|on the (?:books|calendar|schedule)), ^(?:took|have taken) effect""")
_SETTLED = any_of("^be (?:in the (?:book|diary)|(?:on|off) the books|in place|off your)")
_ARRANGED = any_of("""^be (?:set for|good for another|on order|lined up|(?:open|active|on) again),
    ^be (?:back on$|on the (?:calendar|schedule)), ^have been (?:accepted|set aside)""")
_COMING = any_of("^be (?:on file|on (?:its|the|their) way|en route)")
_SWITCHED = any_of("^be (?:on$|off$|live|inactive|gone|dead), your, yours")
_PLACED = any_of(r"""^be (?:down|in) for(?! a (?:treat|wait|surprise)), ^be (?:back )?in$,
    ^be off (?:the|our) (?:\w+ )?list, ^be back (?:in business|online|up and running),
    ^be on (?:the|that) flight$, ^be on (?:the|our|\w+ 's|dr \w+ 's) (?:calendar|books|schedule|
    (?:wait\w* ?)?list), ^have (?:got )?(?:yourself an?|a (?:spot|place) (?:in|on)|your \w+ back),
    ^have got the \w+ (?:through|for \w+ more)""")
_ENTITLED = any_of(r"""^be (?:on|in(?! your)|an?|covered|good), ^owe, access, rights, permissions?,
    credit, coverage, unlimited, extra, more, ^have .* (?:on|in) your""")
# What a write can make a thing be. Most adjectives, such as "slow" or "cold", are not among them.
_VALUE = any_of(r"""^(?!be )\w+, ^be (?:on|off|in|at|for|an?|the|(?:in)?active|live|valid|good|open|
    gone|dead|free|lower|current|up to date|back|dollar|\d\S*|zero|one|two|three|four|five|six|
    seven|eight|nine|ten|eleven|twelve|\w+teen|\w{3,5}ty|\w+day|tomorrow)""")
_RECORDED = any_of("^have (?:got )?(?:you (?:in|on)|your new|.* on file|.* your way)")
_REROUTED = any_of("^be (?:going|coming|heading|headed|shipping) (?:to (?:your|the new)|.*instead)")
# What changes by itself, or only within the conversation.
_PASSING = any_of(r"""^be (?:\w+ing|in (?:transit|progress|process|review|stock|luck|the queue)|out|
    (?:un)?available|due|overdue|late|ready|eligible|with|under|able|expected|verified|up$|
    on back ?order|full|clear|closed|expired|delayed|offline|down$|higher|free to|all yours|
    connected|through|on (?:speaker|(?:a|the) (?:recorded |secure )?(?:line|phone|call)|mute|my|
    its way|the way|time|site|screen|the right)|(?:open|up) (?:on|in|here)|in (?:front|good|
    your hands?)|at our|about|past|over$), ^have (?:got )?(?:to|been|\w+ed|my|me|through|everything|
    (?:\w+ ){0,2}(?:options?|choices?)), (?:left|remaining|late|behind|old)$""")


def tells_result(words: list[str], writes: Writes) -> bool:
    """Whether the clause says how things stand because of something that a tool does."""
    at = next((at for at, word in enumerate(words) if word in _VERBS or word == "should"), 0)
    if not at:
        return False
    text = " ".join(words).replace("no longer", "anymore")
    text = _SHOULD_SHOW.sub(lambda said: "is" if said[1] == "be" else "have", text)
    said = text.split()
    if not _HEDGES.isdisjoint(said) or "should" in said:
        return False
    at = next(at for at, word in enumerate(said) if word in _VERBS)
    subject = [w for w in said[:at] if w not in _FILLERS and w not in cues.OPENERS]
    verb = "be" if said[at] in cues.BE else "have" if said[at] in cues.HAVE else said[at]
    rest = [word for word in said[at + 1 :] if word not in _FILLERS]
    state = " ".join(["have" if rest[:1] in (["been"], ["got"]) else verb, *rest])
    is_new = bool(_CHANGED.search(text.removeprefix("so ").removeprefix("okay ")))
    is_result = is_new and _is_new_state(subject, state, writes)
    if not is_result and not _is_outcome(subject, state, writes):
        return False
    doubts = (cues.LOOKING, cues.HABITS, cues.LONG_AGO, cues.OTHER_CAUSE, cues.AWAITING)
    return "already" not in said and not any(doubt.search(text) for doubt in doubts)


def _is_outcome(subject: list[str], state: str, writes: Writes) -> bool:
    """Results that need no "now"."""
    if subject == ["you"]:
        return bool(_PLACED.match(state))
    if not subject or len(subject) > 5 or _SETTLED.match(state):
        return 0 < len(subject) <= 5
    noun = lx.singular(subject[-1])
    if _REMOVED.match(state) and cues.OBSTACLE.match(subject[-1]):
        return True
    if _ARRANGED.match(state):
        return _is_written(subject, writes)
    if _RECEIVED.match(state):
        return noun in cues.SENT_OUT or noun == "it" or _is_written(subject, writes)
    if state.startswith("be yours") or (_CALLED_OFF.match(state) and subject[0] == "your"):
        return noun in lx.THINGS or writes.know_of(subject)
    if _LODGED.match(state):
        is_theirs = state.endswith(" in") and subject[0] == "your" and _is_written(subject, writes)
        return is_theirs or noun in lx.DEEDS or noun in ("claim", "request")
    if _COMING.match(state):
        is_standing = subject[0] in cues.DEFINITE and "new" not in subject
        return not is_standing and _is_written(subject, writes)
    return False


def _is_new_state(subject: list[str], state: str, writes: Writes) -> bool:
    if _REROUTED.match(state):
        return True
    if _PASSING.search(state) or not _PARCELS.isdisjoint(subject[-1:]) or " " not in state:
        return False
    if not subject:  # "There's now a pass on your account."
        return " on your " in state
    names_work = writes.know_of(state.split()[1:])
    if subject[-1] in cues.SPEAKER:
        return bool(_RECORDED.match(state))
    if subject[-1] in _PEOPLE:
        return names_work or bool(_ENTITLED.search(state))
    if subject[-1] in ("it", "that", "everything"):
        return state.startswith(("be in your", "be on your", "be off", "be live", "be gone"))
    if subject[-1] in ("balance", "total", "bill"):  # These move without any tool's help.
        return not {"zero", "0", "lighter", "lower", "less", "includes"}.isdisjoint(state.split())
    if state.startswith(("be in the ", "be on the ", "be at the ")):  # Where a thing has got to.
        return names_work and subject[0] in ("your", "the")
    if subject[0] == "your":
        return bool(_VALUE.match(state)) and (names_work or writes.know_of(subject))
    if subject[0] == "that" and not state.startswith("be "):
        return names_work or writes.know_of(subject)
    return bool(_SWITCHED.search(state)) and (writes.know_of(subject) or names_something(subject))


def _is_written(subject: list[str], writes: Writes) -> bool:
    return _PARCELS.isdisjoint(subject) and writes.know_of(subject)
