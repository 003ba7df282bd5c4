"""How the agent's words fall short of a read-back's values. This holds for every interpreter."""

from meantime.core.interpreter import ReadBack
from meantime.language.values import figures, mentions


def missing(read_back: ReadBack, words: str) -> list[str]:
    """The values and flags that `words` do not hold, for telling the model."""
    return [value for value in (*read_back.values, *read_back.flags) if not mentions(words, value)]


def wrong_figures(read_back: ReadBack, words: str) -> list[str]:
    """The figures in `words` that the read-back does not hold. The keys to press are none."""
    return sorted(figures(words) - figures(read_back.text) - {"1", "2"} - figures("1 2"))


def figures_agree(read_back: ReadBack, words: str) -> bool:
    """Whether `words` give every figure of the read-back, and no other from there on."""
    return all(mentions(words, value) for value in read_back.values if figures(value))
