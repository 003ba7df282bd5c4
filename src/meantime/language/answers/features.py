"""What the classifier sees of a clause. Changing this calls for retraining."""

from collections.abc import Callable, Mapping
from itertools import pairwise

from meantime.language.answers.clauses import PAUSE, Clause, words_of

# Stand for a word that repeats the read-back's verb, any other of its words, and a new figure.
VERB, SAME, FIGURE = "<verb>", "<same>", "<figure>"
_STRANGE = "<strange>"

_VERBS = frozenset(
    """add book buy cancel change charge close delete exchange modify move order pay place refund
    remove renew rent replace reschedule reserve reset return schedule send set stop submit switch
    transfer update""".split()  # noqa: SIM905
)
# These mean the same whether or not the read-back happens to hold them.
_NEVER_ECHOES = frozenset(
    """, a about after again ahead all alright already also am an and another any are as at be
    before but by can confirm confirmed correct could details did different do does done dont else
    everything fine for from get go good got great has have how i id if in instead is it its just
    keep know let lets like ll make may me more my need never new no not now of ok okay old on one
    only or other please proceed right shall should so sound sounds sure thank thanks that thats the
    their them then there these they this those to too us wait want was we well what when where
    which will wish with without work works would wrong yes you your youd
    bien con correcto de el en es esta favor la lo para por que se si sii vale y
    ca cest est et le les ne non oui pas pour vous
    bitte das der die ich ist ja nein nicht richtig sie und
    com correto e em isso nao o pode sim""".split()  # noqa: SIM905
)


def echoes(question: str) -> dict[str, str]:
    """What stands for each of the read-back's own words when the caller repeats it."""
    words = words_of(question)
    found = {word: SAME for word in words if word not in _NEVER_ECHOES}
    # Only the first verb says what is done: "Refund the order" does not offer to order.
    verbs = [word for word in words if word in _VERBS][:1]
    return found | {word: VERB for word in (*words[:1], *verbs) if word in found}


def features(
    clause: Clause, echoed: Mapping[str, str], is_familiar: Callable[[str], bool]
) -> list[str]:
    marked = [echoed.get(w) or (FIGURE if w[0].isdigit() else w) for w in clause.words]
    words = [word for word in marked if word != PAUSE]
    shapes = [w if w in (VERB, SAME) or is_familiar(w) else _STRANGE for w in words]
    padded = ["^", *words, "$"]
    found = [*words, f"all {' '.join(marked)}", f"length {min(len(words), 8)}"]
    found += [f"{a} {b}" for a, b in pairwise(padded)]
    found += [f"{a} {b} {c}" for (a, b), (_, c) in pairwise(pairwise(padded))]
    found += [f"paused {a} {b}" for a, b in pairwise(marked)]
    found += [f"stem {word[:5]}" for word in words if len(word) > 4]
    found += [f"shape {a} {b}" for a, b in pairwise(["^", *shapes, "$"]) if _STRANGE in (a, b)]
    # Repeated under several names, so that regularisation holds this signal back less.
    found += [f"strange {_STRANGE in shapes} {copy}" for copy in range(4)]
    return found
