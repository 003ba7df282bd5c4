"""How the scripted model takes an answer to a read-back.

It is generous, as a model is. The client decides whether the caller consented.
"""

import re

_OPENING = r"\W*((u+[hm]+|e+r+m*|a+h+|o+h+|h?m+|well|so|and|i think|i guess|i said)\b\W*){0,6}"
_YES = re.compile(
    _OPENING + r"(y|yes|yea|yeah|yep|yup|ok|okay|sure|correct|confirm(ed)?|s[ií]|oui|ja|sim"
    r"|vale|claro|de acuerdo|adelante|confirmo|correcto|d.accord|einverstanden|genau|certo"
    r"|go ahead|do it|please do|uh.?huh|mm.?hmm?|mhm|that(.?s| is) (right|correct))\b",
    re.IGNORECASE,
)
# These may also open a new request, which then usually holds a figure.
_APPROVAL = re.compile(
    _OPENING + r"((that|this|it)(.?s| is| all| would be|.ll be)? )?((sounds|looks|seems|all) )?"
    r"(right|alright|fine|good|great|perfect|correct|ok|okay|works|exactly|absolutely|definitely"
    r"|certainly|of course|indeed|agreed|the (one|right)|it\W*$|go (for it|on)|proceed"
    r"|(i|you) (do\W*$|agree|confirm|got it)|let.?s do|please\W*($|go|proceed|\w+ it\W*$))(?!\w)",
    re.IGNORECASE,
)
# A recogniser garbles the start of an answer more often than the rest.
_LATER_YES = re.compile(r"\b(yes|yeah|yep|go ahead)\b", re.IGNORECASE)
_NO = re.compile(
    _OPENING + r"(no|nope|nah|non|nein|não|stop|wait|cancel|never ?mind|don.?t)\b", re.IGNORECASE
)


def agrees(text: str) -> bool:
    if _YES.match(text):
        return True
    approves = _APPROVAL.match(text) or _LATER_YES.search(text)
    return bool(approves) and not (declines(text) or re.search(r"\d", text))


def declines(text: str) -> bool:
    return bool(_NO.match(text))
