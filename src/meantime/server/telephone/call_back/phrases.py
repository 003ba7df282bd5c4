"""What the carrier says to whoever answers a call back. None of it tells them anything."""

from typing import NamedTuple

GO_ON, REFUSE = "1", "9"


class Phrases(NamedTuple):
    introduction: str
    prompt: str
    no_key: str
    refused: str
    not_needed: str
    trouble: str


PHRASES = {
    "en": Phrases(
        "Hello. This is an automated call from {name}.",
        "To speak with our automated assistant, press 1. To stop these calls, press 9.",
        "Please call {name} when you can. Goodbye.",
        "We will not make these calls again. Goodbye.",
        "This is an automated call from {name}. There is nothing that you need to do. Goodbye.",
        "Sorry, we could not act on that. Please call {name}. Goodbye.",
    ),
    "es": Phrases(
        "Hola. Esta es una llamada automática de {name}.",
        "Para hablar con nuestro asistente automático, pulse 1. Para no recibir más llamadas, "
        "pulse 9.",
        "Llame a {name} cuando pueda. Adiós.",
        "No volveremos a hacer estas llamadas. Adiós.",
        "Esta es una llamada automática de {name}. No tiene que hacer nada. Adiós.",
        "Lo sentimos, no hemos podido atender su petición. Llame a {name}. Adiós.",
    ),
    "fr": Phrases(
        "Bonjour. Ceci est un appel automatique de {name}.",
        "Pour parler à notre assistant automatique, tapez 1. Pour ne plus recevoir ces appels, "
        "tapez 9.",
        "Merci de rappeler {name} dès que possible. Au revoir.",
        "Vous ne recevrez plus ces appels. Au revoir.",
        "Ceci est un appel automatique de {name}. Vous n'avez rien à faire. Au revoir.",
        "Désolé, nous n'avons pas pu traiter votre demande. Merci d'appeler {name}. Au revoir.",
    ),
    "de": Phrases(
        "Guten Tag. Dies ist ein automatischer Anruf von {name}.",
        "Um mit unserem automatischen Assistenten zu sprechen, drücken Sie die 1. Wenn Sie keine "
        "solchen Anrufe mehr wünschen, drücken Sie die 9.",
        "Bitte rufen Sie {name} bei Gelegenheit zurück. Auf Wiederhören.",
        "Sie erhalten keine solchen Anrufe mehr. Auf Wiederhören.",
        "Dies ist ein automatischer Anruf von {name}. Sie müssen nichts tun. Auf Wiederhören.",
        "Das hat leider nicht geklappt. Bitte rufen Sie {name} an. Auf Wiederhören.",
    ),
    "pt": Phrases(
        "Olá. Esta é uma chamada automática de {name}.",
        "Para falar com o nosso assistente automático, tecle 1. Para não receber mais estas "
        "chamadas, tecle 9.",
        "Por favor, ligue para {name} quando puder. Até logo.",
        "Não faremos mais estas chamadas. Até logo.",
        "Esta é uma chamada automática de {name}. Não é preciso fazer nada. Até logo.",
        "Desculpe, não foi possível atender ao seu pedido. Ligue para {name}. Até logo.",
    ),
}


def phrases(language: str, name: str) -> Phrases:
    return Phrases(*(line.format(name=name) for line in PHRASES[language]))
