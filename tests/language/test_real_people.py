"""The default interpreter on other people's words. benchmarks/language.py has the method."""

import pytest

from benchmarks import language

CALLS_FOR_A_ROW = 25
# Its target is too near its true rate for a smaller sample to tell them apart.
YES_AND_QUESTION, CALLS_FOR_THAT_ROW = language.ROWS[1], 100


@pytest.fixture(scope="module")
def corpus():
    if not language.FOLDER.is_dir():
        pytest.skip(f"{language.FOLDER} is absent. Set MEANTIME_LANGUAGE to the dialogues' folder.")
    return language.Corpus()


def missed(scores):
    return {str(score): score.mistakes[:10] for score in scores if not score.is_met}


def test_whole_calls_reach_every_target(corpus):
    others = [row for row in language.ROWS if row is not YES_AND_QUESTION]
    scores = language.through_calls(corpus, CALLS_FOR_A_ROW, rows=others)
    scores += language.through_calls(corpus, CALLS_FOR_THAT_ROW, rows=[YES_AND_QUESTION])
    assert not missed(scores)


async def test_errors_too_rare_for_a_sample_stay_rare_on_all_the_data(corpus):
    assert not missed(await language.rare_errors(corpus))
