"""The answers and their verdicts are model-labelled."""

import re
import time

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from meantime.core.errors import ConfigError
from meantime.language.answers import phrases
from meantime.language.answers.grammar import Grammar
from meantime.language.values import asks_question

GRAMMAR = Grammar()


def cases(table):
    return [case.strip() for case in re.split(r"[|\n]", table) if case.strip()]


YES = cases("""
    yes | Yes, please. | YES!!! | yesss | yeah, go ahead | that's right, thanks | please do
    That\u2019s right. | thats correct | um, yep, sounds good | no problem, go ahead | OK | o.k.
    Mm-hmm. Yes. | Yes. Yes. Thank you. | sure, why not | yes ma'am | yes 👍🏽 | yes - go ahead
    Absolutely, that would be great, thank you so much | yes I do | yes, that's fine | okay :)
    sí | si | sí, claro | ¡Sí, por favor! | si por favor | Sí, es correcto. | si, es correcto
    vale, adelante | ok, gracias | eh, de acuerdo, hágalo | claro que si | sí, no hay problema
    oui | oui, c'est ça | oui c est ca | D\u2019accord, allez-y. | euh, ouais, ça marche, merci
    tout à fait | Oui, s'il vous plaît. | ok, c'est parfait
    ja | ja, genau | Ja, bitte. | ähm, das stimmt, danke | ja gerne | in Ordnung, machen Sie das
    sim | sim, pode ser | isso mesmo, obrigada | tá certo | é isso aí | com certeza, pode fazer
""")

NEVER_YES = cases("""
    yes, but make it thirty | yes, no | no, yes | yes? | okay?! | is that right | right? | right
    you sure | are you sure | not sure | I guess | maybe | yeah, right now is bad | yes wait
    yeah right | thanks | please | I'm good | that's okay | it's fine, thanks | yeah, I'm good
    that's fine, thanks | I'm all right | now | yes now | yes 👎 | yes 30 | yes $ | yes :(
    yes and | yes if it's free | please correct | correct that | don't do it | do not go ahead
    uh-uh | mm-mm, okay | no. problem. go ahead | yes, sorry | yes, hold on | yesterday | no worries
    go ahead and cancel | did I say yes | yes to the first one | sure, tomorrow | yes, nein
    okay, I see | okay, so | please confirm
    si puede | si es correcto | si es gratis | si está bien, adelante | ¿sí | sí, pero no hoy
    gracias | puede ser | así está bien | claro que no | sí, espere | creo que sí
    merci | c'est bon, merci | oui mais | si c'est ça | pas d'accord | c'est ça ? | peut-être
    danke | bitte | schon gut | passt schon | ja, aber | stimmt das | ist das richtig | ja ja
    obrigado | pode ser | sim, mas não agora | acho que sim | tudo bem | isso não | se sim
""")

NO = cases("""
    no | No, thanks. | no thank you | cancel that | don't | never mind | no, make it thirty
    no make it thirty | nope | um, actually, no | wait, stop | no no no | that's not right | 👎
    please don't | No, that's not correct. | no, I said Tuesday | no, can you make it thirty?
    no gracias | mejor no | no, que sean treinta | cancélelo por favor | claro que no
    non merci | pas du tout | non, plutôt trente | laissez tomber
    nein danke | lieber nicht | nein, dreißig Euro | das stimmt nicht
    não | nao obrigado | deixa pra lá | não, são trinta
""")

UNCLEAR = cases("""
    yes, no | no, yes | no, go ahead | no idea | no problem | I don't know | don't cancel | no sé
    no entiendo | não sei | what | huh | hmm? | thanks | 20 | 👍 | now | no? | yes, but
""")


@pytest.mark.parametrize("text", YES)
def test_natural_agreement_is_a_yes(text):
    assert GRAMMAR.judge(text) == "yes"


@pytest.mark.parametrize("text", NEVER_YES)
def test_anything_short_of_plain_agreement_is_not_a_yes(text):
    assert GRAMMAR.judge(text) in ("no", "unclear")


@pytest.mark.parametrize("text", NO)
def test_declining_is_a_no(text):
    assert GRAMMAR.judge(text) == "no"


@pytest.mark.parametrize("text", UNCLEAR)
def test_doubt_is_not_taken_for_a_refusal(text):
    assert GRAMMAR.judge(text) == "unclear"


@pytest.mark.parametrize("text", ["", " \n", "...", *cases("mm-hmm|Uh-huh.|hmmmm|um, uh|euh|ähm")])
def test_fillers_are_no_answer(text):
    assert GRAMMAR.judge(text) == "nothing"


KNOWN_WORDS = re.sub("[' ,.\n-]", "", str([phrases.SHARED, phrases.BUILT_IN]).casefold())
OUTSIDERS = st.one_of(
    st.sampled_from(cases("but|unless|later|pero|mais non|aber|talvez|thirty|now|нет|不|😡|?")),
    st.integers(0, 9999).map(str),
    st.text("bcdfgjklpqtvwxz", min_size=4, max_size=8).filter(
        lambda word: word not in KNOWN_WORDS and not re.search(r"(.)\1\1", word)
    ),
)


@seed(1)
@settings(max_examples=300, deadline=None, database=None)
@given(st.sampled_from(YES), OUTSIDERS, st.integers(0, 12))
def test_one_word_from_outside_the_grammar_spoils_any_yes(text, word, place):
    words = text.split()
    words.insert(place, word)
    assert GRAMMAR.judge(" ".join(words)) != "yes"


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("yes please " * 1800, "yes"),
        ("yes " * 5000 + "but", "unclear"),
        ("no, " * 5000 + "thirty", "no"),
        ("um " * 6600, "nothing"),
        ("ab" * 10_000, "unclear"),
    ],
    ids=range(5),
)
def test_a_very_long_answer_is_judged_whole_and_quickly(text, verdict):
    started = time.process_time()
    assert GRAMMAR.judge(text) == verdict
    assert time.process_time() - started < 2


EXTRA = {
    "it": {"yes": ["sì", "va bene"], "no": ["no"], "courtesy": ["grazie"]},
    "en-GB": {"yes": "aye"},
    "zh": {"yes": ["是的", "好"], "no": ["不", "不好"], "courtesy": ["谢谢"], "filler": ["嗯"]},
    "ja": {"yes": ["はい"], "courtesy": ["お願いします"]},
    "th": {"yes": ["ใช่"], "no": ["ไม่ใช่"], "courtesy": ["ครับ"]},
    "hi": {"yes": ["हाँ"], "no": ["नहीं"], "courtesy": ["जी"]},
    "ru": {"yes": ["да"], "no": ["нет"]},
}


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("Si, va bene, grazie!", "yes"),
        ("ok grazie", "yes"),
        ("grazie", "unclear"),
        ("va bene, danke", "unclear"),
        ("no grazie", "no"),
        ("aye, go ahead", "yes"),
        ("yes please", "yes"),
        ("嗯是的谢谢。", "yes"),
        ("好吗", "unclear"),
        ("不好", "no"),
        ("嗯", "nothing"),
        ("はい、お願いします", "yes"),
        ("ใช่ครับ", "yes"),
        ("ไม่ใช่ครับ", "no"),
        ("जी हाँ।", "yes"),
        ("जी नहीं", "no"),
        ("ДА", "yes"),
        ("да нет", "unclear"),
    ],
)
def test_users_add_their_own_words_in_any_script(text, verdict):
    assert Grammar(EXTRA).judge(text) == verdict


def test_added_words_stay_in_their_own_grammar():
    Grammar(EXTRA)
    assert Grammar().judge("aye") == "unclear"


def test_a_yes_in_one_language_that_is_a_no_in_another_releases_nothing():
    assert Grammar({"cs": {"yes": ["ano", "no"]}}).judge("no") == "unclear"


@pytest.mark.parametrize(
    ("extra", "advice"),
    [
        (["sì"], "must be a mapping such as"),
        ({"yes": ["sì"]}, "under a language code"),
        ({"it": {"curtesy": ["grazie"]}}, "Did you mean courtesy"),
        ({"it": {True: ["sì"]}}, "put quotes around"),
        ({"it": {"yes": [1]}}, "list of strings"),
        ({"it": {"yes": [""]}}, "list of strings"),
        ({"it": {"yes": {"sì": 1}}}, "list of strings"),
        ({"it": {"yes": ["..."]}}, "can never match"),
        ({"it": {"yes": ["sì?"]}}, "can never match"),
        ({"en": {"yes": ["nope"]}}, 'both "no" and "yes"'),
    ],
)
def test_badly_shaped_words_say_what_to_write(extra, advice):
    with pytest.raises(ConfigError, match=advice):
        Grammar(extra)


@pytest.mark.parametrize(
    "text", ["Anything else? Bye.", "¿Algo más", "好吗\uff1f", "نعم\u061f", "Σωστά\u037e", "Σωστά;"]
)
def test_a_question_mark_of_any_script_is_a_question(text):
    assert asks_question(text)


@pytest.mark.parametrize("text", ["", "One moment.", "Done; thanks!"])
def test_a_statement_is_no_question(text):
    assert not asks_question(text)
