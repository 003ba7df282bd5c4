"""What the sentence classifier sees. Training uses the same function."""

from collections.abc import Sequence

# These stand for the read-back's own words, so that what is learned holds in any domain.
VALUE, ACTION, OWN = "VAL", "ACT", "OWN"
_QUESTION_WORDS = frozenset({"what", "whats", "which", "when", "where", "why", "how", "who"})


def features(words: Sequence[str], *, is_question: bool) -> list[str]:
    row = ["^"]
    for word in words:
        if not (word == row[-1] and word == OWN):
            row.append(word)
    row.append("$")
    holds = f"{VALUE in row:d}{ACTION in row:d}"
    found = [f"holds {holds}", f"holds {holds} {is_question}", f"{row[1]} {holds} {is_question}"]
    found += [f"length {holds} {n}" for n in (2, 3, 5, 8, 12) if len(row) - 2 >= n]
    found += [f"values {n}" for n in (2, 3) if row.count(VALUE) >= n]
    if not _QUESTION_WORDS.isdisjoint(row):
        found += ["open", f"open {is_question}", f"open {holds}"]
    for at, word in enumerate(row[:-1]):
        found += [word, f"{word} {VALUE in row}", " ".join(row[at : at + 2])]
        found.append(" ".join(row[at : at + 3]))
    return found
