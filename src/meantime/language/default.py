from collections.abc import Sequence

from meantime.core.protocols.interpreter import Action, Claim, ReadBack, Verdict
from meantime.language import answers, claims, classifier, read_backs


class LearnedInterpreter:
    """The default interpreter: small classifiers inside the package. It does no I/O.

    It reads answers and read-backs in English, Spanish, French, German and Portuguese, whichever
    language the call names, and claims in English.
    """

    name = "meantime-learned"

    @property
    def version(self) -> str:
        return classifier.version()

    async def answer(self, question: str, words: str, language: str) -> Verdict:
        return answers.read(question, words)

    async def states(self, read_back: ReadBack, words: str, language: str) -> bool:
        return read_backs.states(read_back, words)

    async def claims(self, words: str, actions: Sequence[Action], language: str) -> Sequence[Claim]:
        return claims.find(words, actions)
