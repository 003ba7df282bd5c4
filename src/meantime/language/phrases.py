"""What the runtime itself says to callers, in each built-in language.

The caller is addressed formally, and no line shows the gender of either party.
"""

from dataclasses import dataclass

from meantime.language.translations import base_of


@dataclass(frozen=True, slots=True, kw_only=True)
class Phrases:
    # The language's name in English, for the model and for `check`.
    name: str
    # Taken in turn, so that two waits in a row do not begin alike.
    openers: tuple[str, ...]
    later_lines: tuple[str, ...]
    cannot_confirm: str
    out_of_time: str
    model_lost: str
    # The read-back of a tool that has no template.
    question: str
    # Prefaces to a read-back, and how long `{ago}` the earlier write was.
    additional: str
    after_another: str
    just_now: str
    minutes_ago: str
    hours_ago: str
    # What follows a read-back, where a yes is not enough.
    press_to_confirm: str
    tap_to_confirm: str

    @property
    def waiting_lines(self) -> tuple[str, ...]:
        return (*self.openers, *self.later_lines)


ENGLISH = Phrases(
    name="English",
    openers=("One moment, please.", "Give me just a moment.", "Let me see."),
    later_lines=(
        "This is taking a little longer than usual.",
        "Thank you for waiting. I am still on it.",
        "I am sorry about the wait. I have not forgotten you.",
    ),
    cannot_confirm="I am sorry, I cannot confirm that yet.",
    out_of_time="I am sorry, I have to end our call here. Goodbye.",
    model_lost="I am sorry, a technical fault means that I cannot go on with this call.",
    question="Shall I {request}?",
    additional=(
        "An earlier request just like this already went through {ago}, "
        "so this would be an additional one."
    ),
    after_another="Your earlier request to {request} went through {ago}. This is a new request.",
    just_now="a moment ago",
    minutes_ago="{count} minutes ago",
    hours_ago="{count} hours ago",
    press_to_confirm="Press 1 to confirm or 2 to cancel.",
    tap_to_confirm="Please confirm on your screen.",
)
# A tool's name is seldom in these languages, so `after_another` leaves out the request.
_SPANISH = Phrases(
    name="Spanish",
    openers=("Un momento, por favor.", "Deme solo un momento.", "Déjeme ver."),
    later_lines=(
        "Esto está tardando un poco más de lo normal.",
        "Gracias por esperar. Sigo con ello.",
        "Disculpe la espera. Sigo aquí con usted.",
    ),
    cannot_confirm="Lo siento, todavía no puedo confirmarlo.",
    out_of_time="Lo siento, tengo que terminar la llamada aquí. Adiós.",
    model_lost="Lo siento, por un problema técnico no puedo continuar con esta llamada.",
    question="¿Confirma esta solicitud: {request}?",
    additional="Una solicitud igual ya se completó {ago}, así que esta sería una adicional.",
    after_another="Su solicitud anterior sobre esto se completó {ago}. Esta es una nueva.",
    just_now="hace un momento",
    minutes_ago="hace {count} minutos",
    hours_ago="hace {count} horas",
    press_to_confirm="Pulse 1 para confirmar o 2 para cancelar.",
    tap_to_confirm="Por favor, confirme en su pantalla.",
)
_FRENCH = Phrases(
    name="French",
    openers=("Un instant, s'il vous plaît.", "Laissez-moi juste un instant.", "Je regarde."),
    later_lines=(
        "Cela prend un peu plus de temps que d'habitude.",
        "Merci de patienter. Je m'en occupe toujours.",
        "Excusez-moi pour l'attente. Je ne vous oublie pas.",
    ),
    cannot_confirm="Je regrette, je ne peux pas encore le confirmer.",
    out_of_time="Je regrette, je dois mettre fin à notre appel. Au revoir.",
    model_lost="Je regrette, un problème technique m'empêche de poursuivre cet appel.",
    question="Confirmez-vous cette demande : {request} ?",
    additional=(
        "Une demande identique a déjà abouti {ago}, ce serait donc une demande supplémentaire."
    ),
    after_another="Votre demande précédente à ce sujet a abouti {ago}. Celle-ci est nouvelle.",
    just_now="il y a un instant",
    minutes_ago="il y a {count} minutes",
    hours_ago="il y a {count} heures",
    press_to_confirm="Appuyez sur 1 pour confirmer ou sur 2 pour annuler.",
    tap_to_confirm="Veuillez confirmer sur votre écran.",
)
_GERMAN = Phrases(
    name="German",
    openers=("Einen Moment, bitte.", "Einen kleinen Augenblick.", "Ich sehe nach."),
    later_lines=(
        "Das dauert etwas länger als sonst.",
        "Danke für Ihre Geduld. Ich bin noch dabei.",
        "Entschuldigen Sie die Wartezeit. Ich habe Sie nicht vergessen.",
    ),
    cannot_confirm="Es tut mir leid, das kann ich noch nicht bestätigen.",
    out_of_time="Es tut mir leid, ich muss unser Gespräch hier beenden. Auf Wiederhören.",
    model_lost=(
        "Es tut mir leid, wegen einer technischen Störung kann ich das Gespräch nicht fortsetzen."
    ),
    question="Bestätigen Sie diesen Auftrag: {request}?",
    additional=(
        "Der gleiche Auftrag wurde bereits {ago} ausgeführt, dies wäre also ein zusätzlicher."
    ),
    after_another="Ihr früherer Auftrag dazu wurde {ago} ausgeführt. Dies ist ein neuer Auftrag.",
    just_now="vor einem Moment",
    minutes_ago="vor {count} Minuten",
    hours_ago="vor {count} Stunden",
    press_to_confirm="Drücken Sie 1 zum Bestätigen oder 2 zum Abbrechen.",
    tap_to_confirm="Bitte bestätigen Sie auf Ihrem Bildschirm.",
)
_PORTUGUESE = Phrases(
    name="Portuguese",
    openers=("Um momento, por favor.", "Só um instante.", "Vou verificar."),
    later_lines=(
        "Está demorando um pouco mais do que o normal.",
        "Agradeço a espera. Continuo tratando disso.",
        "Desculpe a demora. Continuo aqui na linha.",
    ),
    cannot_confirm="Desculpe, ainda não posso confirmar isso.",
    out_of_time="Desculpe, preciso encerrar a chamada aqui. Até logo.",
    model_lost="Desculpe, por um problema técnico não posso continuar esta chamada.",
    question="Confirma esta solicitação: {request}?",
    additional="Uma solicitação igual já foi concluída {ago}, então esta seria uma adicional.",
    after_another="Sua solicitação anterior sobre isso foi concluída {ago}. Esta é uma nova.",
    just_now="há pouco",
    minutes_ago="há {count} minutos",
    hours_ago="há {count} horas",
    press_to_confirm="Pressione 1 para confirmar ou 2 para cancelar.",
    tap_to_confirm="Por favor, confirme na sua tela.",
)
BUILT_IN = {"en": ENGLISH, "es": _SPANISH, "fr": _FRENCH, "de": _GERMAN, "pt": _PORTUGUESE}


def phrases_in(language: str) -> Phrases:
    """English stands in for a language that is not built in, and the model translates it."""
    return BUILT_IN.get(base_of(language), ENGLISH)


def is_built_in(language: str) -> bool:
    return base_of(language) in BUILT_IN


def name_of(language: str) -> str:
    if is_built_in(language):
        return f"{phrases_in(language).name} ({language})"
    return f'the language "{language}"'
