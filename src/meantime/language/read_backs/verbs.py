"""Families of verbs for what a write does, in five languages. All are written as folded."""

import functools
import re

# These words name their family's action, and so also tell against any other.
_PLAIN = {
    "cancel": r"cancel\w*|anul\w*|annul\w*|storn\w*|absag\w*|void|terminat\w*|resili\w*|kundig\w*",
    "remove": r"delet\w*|remov\w*|eras(e|ing)|clos(e|ing)|elimin\w*|borr[ao]r?|cerrar|cierro"
    r"|supprim\w*|fermer?|losch\w*|schliess\w*|exclu\w*|apag\w*|fechar|encerr\w*|unsubscrib\w*",
    "refund": r"refund\w*|reimburs\w*|reembols\w*|rembours\w*|\w*erstatt\w*|estorn\w*",
    "return": r"return\w*|devol\w*|devuelv\w*|retourn\w*|renvo\w*|zuruck(geb|send|schick)\w*",
    "exchange": r"exchang\w*|swap\w*|replac\w*|echang\w*|umtausch\w*|troc(ar|o|a)",
    "change": r"chang(e[sdr]?|ing)|updat\w*|modif\w*|switch\w*|reschedul\w*|rebook\w*|amend\w*"
    r"|cambi\w*|actualiz\w*|atualiz\w*|(ge)?ander[ent]|aktualisier\w*|alter(ar|o)|mud(ar|o)",
    "obtain": r"book(s|ed|ing)?|reserv\w*|buy\w*|purchas\w*|schedul\w*|rent(ing)?|compr(ar|o|a)"
    r"|achet\w*|(ge)?buch(e|en|t|ung)|kaufen?|agend(ar|o)",
    "pay": r"pay(ing|ment)?|transf[ei]r\w*|wir(e|ing)|charg(e|ed|ing)|pag(ar|o|ue|amento)|payer"
    r"|paie\w*|vire(r|ment)|uberweis\w*|(be)?zahlen?",
    "send": r"send\w*|resend\w*|envi(ar|o|e)|envo[yi]\w*|schick\w*",
    "block": r"block\w*|freez\w*|lock(ing)?|suspend\w*|deactivat\w*|disabl\w*|paus(e|ing)"
    r"|bloqu\w*|sperr\w*",
    "unblock": r"unblock\w*|unfreez\w*|unlock\w*|(re)?activat\w*|enabl\w*|resum(e|ing)|restor\w*"
    r"|de?s?bloqu\w*|entsperr\w*|reopen\w*|renew\w*",
    "keep": r"keep\w*|retain\w*|skip\w*|forget|undo|manten\w*|conserv\w*|garde[rz]?|behalt\w*"
    r"|manter",
    "look": r"track\w*|status|search\w*|availab\w*|rastre\w*|suivre|verfolg\w*|consult(ar|er)",
}
# These bear their family out, but have too many other uses to tell against one.
_LOOSE = {
    "cancel": r"stop|scrap",
    "remove": r"drop|cancel\w*",
    "refund": r"back|credit(ing)?|devol\w*|devuelv\w*",
    "return": r"back",
    "change": r"mov(e|ing)|set(ting)?|new|nuev[ao]|nouvel\w*|neuen?|nov[ao]|(re)?direct|edit"
    r"|send|ship|deliver|replac\w*",
    "obtain": r"get(ting)?|mak(e|ing)|creat\w*|add(ing)?|set(ting)?|order(ing)?|plac(e|ing)"
    r"|arrang\w*|pedir|commander|bestellen",
    "pay": r"send\w*|mov(e|ing)|envi(ar|o)",
    "send": r"e?mail|text|ship|forward|transfer\w*|pay",
}
_IMPLIED = {
    "cancel": {"refund"},
    "return": {"refund", "send"},
    "exchange": {"change", "send", "return", "pay", "refund"},
    "refund": {"send", "return"},
    "change": {"send", "exchange"},
    "obtain": {"pay", "return", "send"},
    "pay": {"send"},
    "send": {"pay"},
}
# A request for one of these is understood from its details: "a table for 2 at 7".
GO_WITHOUT_SAYING = frozenset({"obtain", "pay", "send"})
# With these, the values only identify a thing, so the thing itself must be the right one.
NEED_THEIR_OBJECT = frozenset({"cancel", "remove", "block", "unblock"})

# The things most often acted on, so that a translation can name them.
_OBJECTS = {
    word: words.split()[0]
    for words in (
        "account cuenta compte konto conta",
        "order pedido commande bestellung encomenda",
        "card tarjeta carte karte cartao",
        "subscription suscripcion abonnement abo assinatura",
        "address direccion adresse endereco",
        "reservation booking reserva reservierung buchung",
        "appointment cita termin consulta",
    )
    for word in words.split()
}


@functools.lru_cache(4096)
def plain(word: str) -> str | None:
    return next((name for name, words in _PLAIN.items() if re.fullmatch(words, word)), None)


@functools.lru_cache(4096)
def bears_out(word: str, family: str) -> bool:
    return plain(word) == family or re.fullmatch(_LOOSE.get(family, "(?!)"), word) is not None


def family_of(verb: str) -> str | None:
    """For the verb of a tool's name, where even a loose word can mean nothing else."""
    loose = (name for name in ("obtain", "change", "send", "cancel") if bears_out(verb, name))
    return plain(verb) or next(loose, None)


def implied_by(family: str | None) -> set[str]:
    """What may be mentioned as a part of this action: a cancellation brings a refund."""
    return _IMPLIED.get(family or "", set())


def thing(word: str) -> str:
    return _OBJECTS.get(word, word)
