"""The small words that decide whether a clause asserts anything. Written as `clauses` reads."""

import re

from meantime.language.claims.lexicon import words


def any_of(listed: str) -> re.Pattern[str]:
    """Matches any of these comma-separated patterns, as whole words."""
    patterns = (
        " ".join(pattern.split()).replace("| ", "|") for pattern in re.split(r",\s", listed)
    )
    return re.compile(rf"\b(?:{'|'.join(patterns)})\b")


SPEAKER = words("i we")
PRONOUNS = words("i we you it that this they there he she everything")
DEFINITE = words(
    """your the that this it you they these those both everything his her their things"""
)
DETERMINERS = words("your the a an that this these those both all any his her their")
BE = words("is are am 's was were")
HAVE = words("have has 's")
MODALS = words("will would can could should shall may might must")
AUXILIARIES = BE | HAVE | MODALS | words("do does did had")
QUESTION_WORDS = words("what which who why how where")
JOINERS = words("and or then")
BREAKS = words("but so because although though however while whereas which")
PREPOSITIONS = words("""to for on in at of from with by as under over into onto about via through
    regarding per""")
ADVERBS = words("""just now already also successfully officially all both actually fully indeed
    definitely finally completely permanently temporarily manually since therefore then
    immediately quickly even totally properly instead certainly safely securely personally""")
# These mark the event as fresh, which sets it apart from a state that was looked up.
FRESH = any_of("now, just, successfully, officially, for you, as you (?:asked|requested)")
OPENERS = words("""ok okay alright right great perfect good excellent wonderful sure yes yep yeah
    well oh um uh and so now there absolutely certainly thanks awesome also then""")

# Set phrases whose negative or modal says nothing about what follows them.
ASIDES = any_of("""
    no (?:problem|worries|trouble)(?: at all)?, not a problem, (?:do not|not to|no need to) worry,
    (?:i|we) can (?:now |happily )?(?:confirm|tell you|assure you|report|say)(?= \\w),
    (?:i )?(?:just )?(?:wanted |want )?to let you know, let me (?:assure|reassure) you,
    you will be (?:glad|happy|pleased) to (?:know|hear), just so you know, rest assured,
    (?:i am |we are )?(?:happy|glad|pleased|delighted) to (?:say|confirm|report|tell you),
    after all, once again, once more, as (?:i said|i mentioned|promised|discussed|agreed)
""")

NEGATIONS = words("""not no never nothing none neither nor nobody without unable
    nunca ningun ninguna nada pas jamais aucun aucune rien nicht kein keine nichts nao nenhum
    non""")
CONDITIONS = words("""if once when whenever whether until till unless after before assuming
    provided suppose supposing cuando quand lorsque wenn ob sobald quando""")
# What follows these is somebody's belief, words or aim.
EMBEDDING = words("""think thought believe hope hopefully assume guess maybe perhaps possibly
    probably possible likely unlikely unclear unsure uncertain doubt wonder wondering said say
    saying says mention mentioned told tell telling claimed ensure verify verifying check
    checking confirming wish pretend imagine understand understood hear heard expect expected
    supposedly apparently mean means why how sorry apologize apologise""")
DOUBTING = NEGATIONS | CONDITIONS | EMBEDDING
INTENDING = MODALS | words("let want wants need needs going about trying try like please")
HABITS = any_of("""usually, typically, normally, generally, always, often, sometimes, only,
    automatically, previous, prior, earlier, every, each, most,
    currently, at the moment, still, almost, nearly, halfway, partly""")
LOOKING = any_of("""see, seeing, shows?, showing, showed, according, records?, history, notes,
    looks like, seems, appears, indicates?, found, noticed""")

_DAY = "(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_MONTH = "january|february|march|april|may|june|july|august|september|october|november|december"
_PERIOD = f"week|month|year|night|time|call|weekend|spring|summer|fall|winter|{_DAY}|{_MONTH}"
A_DATE = f"{_DAY}|{_MONTH}|tomorrow|next"
LONG_AGO = any_of(f"""ago, yesterday(?! 's), previously, originally, in the past,
    back in (?!business|your)\\w+, last (?:{_PERIOD})(?! 's)""")
DATED = any_of(f"""on {_DAY}, (?:on|in) (?:{_MONTH}), on the \\d+(?:st|nd|rd|th), in 20\\d\\d,
    on the (?:\\w+ )?(?:first|second|third|\\w+th)(?: of|$), earlier, this morning, already, twice,
    at \\d+, recently, before, initially, last(?! four)""")
OTHER_CAUSE = any_of(r"""by (?!(?:email|text|mail|post|sms|phone|me|dollars?|\d+|one|two)\b|
    \w+ (?:dollars|percent|days|weeks))\w+, due to, because of, since, for security,
    for (?:suspicious|non payment), automatically,
    in error, by mistake""")
DURATION = any_of(r"for (?:\w+ )?(?:years|months|weeks|a while)")
POLICY = any_of(r"""within, upon, on (?:weekends|\w+days|holidays), at the (?:end|time|start),
    in \w+ (?:to \w+ )?(?:business |working )?(?:days|hours|weeks), monthly, annually, per,
    for (?:[a-z]+ )?(?:members|customers|accounts|orders|users|students|patients),
    to (?:arrive|ship|depart|leave|land|be|renew|expire|go), online""")
AWAITING = any_of(r"""for (?:\w+ )?(?:\w+ )?(?:approval|sign off|authori[sz]ation),
    (?:supervisor|manager) (?:to|for) \w+, to approve, (?:is|as|but) pending, ^pending, awaiting,
    pending (?:\w+ )?(?:approval|confirmation), ^(?:an |the |\w+ 's )?approval""")
STILL_WAITING = any_of(r"""waiting, awaiting, pending, (?:needs?|requires?) .*approval,
    still (?:load|runn|process|work|spinn|go)ing, (?:not|no|nothing) (?:\w+ ){0,3}(?:confirm\w+|
    heard|response|answer|c[oa]me back|gone through|finished|final|submitted)""")
# Beside these, a state such as "your card is locked" is the good news or else the trouble.
RELIEF = any_of(r"""worry, relax, (?:good|great) news, perfect, voila, there (?:you|we) go,
    (?:no one|nobody) (?:\w+ )?can, you (?:can(?! not)|will not be), anything else""")
SOURCED = any_of("according to, from what, as far as, on my screen, it (?:says|shows)")
OBSTACLE = any_of("fees?, charges?, penalty, lock, lockout, block, hold, freeze, restrictions?")
TROUBLE = any_of("why, because, which, unfortunately, afraid, sorry, can not, but, need, seems?")
# Objects that make the verb a move in the conversation.
TALK = any_of(r"""^(?:a|an|the|some|my|that|your) (?:\w+ )?(?:notes?|mistake|error|look|search|
    check|lookup|point|moment|question|confusion|impression|wrong \w+)$, ^(?:a|an) (?:\w+ )?(?:note|
    look|search|check|lookup|mistake) (?:of|at|on|for|through|into|that|about|there), ^sure, ^note,
    ^what, ^on ?to, ^on (?:the|your|that|it), ^you on (?:a \w+ )?(?:hold|mute), identity, my notes,
    (?:page|screen|browser)$, ^our, ^with, ^off on, ^your file, (?:number|details) (?:in|
    into) (?:the|my) (?:search|system), ^(?:up|into|out|myself|my \w+)(?! (?:a|an|your) ), ^(?:look|
    check|search|review|read|go|work)ing, ^(?:the|your|those|these) (?:numbers|totals?) up""")

# The caller is asked to agree with what came before.
TAG = re.compile(
    r"(?:(?:is|does) (?:that|this) (?:all |sound )?(?:right|correct)|right|correct|yes|no"
    r"|(?:is|was|has|did|have|are|were) (?:not )?(?:it|you|they)(?: not)?"
    r"|(?:shall|should|can) i (?:go ahead|proceed|confirm)(?: with that)?|sound (?:right|good)"
    r"|(?:did|do|have) i (?:get|have|got) that right|you (?:said|say|mean))"
)
# Openings of a question, which start a clause even where the transcript has no comma.
NEW_QUESTION = frozenset(
    tuple(opening.split())
    for opening in (
        "is there", "would you", "do you", "can i", "shall i", "can you", "could you", "what else",
        "how else", "let me", "you will", "you should", "it will", "it should", "i will",
    )
)  # fmt: skip

FINISHED = words("""done complete completed finished sorted handled successful success settled
    squared actioned""")
IN_FORCE = any_of(
    """^(?:active|live|effective|in place|in effect|on file|in the system|
    on the (?:books|calendar|schedule)|up to date|back (?:on|in) your)"""
)
UNDER_WAY = any_of("""\\w+ing, pending, in (?:transit|progress|process|review|the queue|stock),
    out (?:for|of), available, due, overdue, ready, eligible, with, under, on hold, able, expected,
    verified, up, open""")
# What a write sends out. A parcel on its way is only a status.
SENT_OUT = words("""refund money credit fund dollar euro pound payment transfer replacement new link
    code email text confirmation receipt label statement reimbursement""")
# Work that can finish without changing anything.
READING = words("""search lookup check verification review scan test diagnostic diagnostics call
    wait hold identity delivery shipment maintenance result results""")
