"""The answers and their verdicts are model-labelled."""

import re

import pytest

from meantime.core.errors import ConfigError
from meantime.core.protocols.interpreter import ReadBack
from meantime.dialogue.consent.answers import AnswerRules
from meantime.language import answers
from meantime.language.values import asks_question

REFUND = "Refund 20 dollars on order 1001?"


def judge(text, question=REFUND, own=None, interpret=answers.read, lists=()):
    read_back = ReadBack(text=question, _lists=lists)
    return AnswerRules(own).verdict(read_back, text, lambda plain: interpret(question, plain))


def always_yes(question, words):
    return "yes"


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
    Yes, that looks correct. | yes, all good | Yes that's the right address | y | Yes. Thanks.
    Yes. How long will it take? | Yes. Can you tell me if they have wifi? | Yes, refund it.
    yeah um that's uh that's fine when will i get the money | Yes, 20 dollars.
    Sí. ¿Cuánto tarda? | Ja. Wie lange dauert das?
    Yes please, Angela will be delighted | Yes thanks bye | okay thanks
""")

NEVER_YES = cases("""
    yes, but make it thirty | yes, no | no, yes | yes? | okay?! | is that right | right?
    you sure | are you sure | not sure | I guess | maybe | yeah, right now is bad | yes wait
    yeah right | thanks | please | I'm good | that's okay | it's fine, thanks | yeah, I'm good
    I'm all right | now | yes 👎 | yes 30 | yes $ | yes :(
    yes and | yes if it's free | please correct | correct that | don't do it | do not go ahead
    uh-uh | mm-mm, okay | no. problem. go ahead | yes, sorry | yes, hold on | yesterday | no worries
    go ahead and cancel | did I say yes | yes to the first one | sure, tomorrow | yes, nein
    okay, I see | okay, so | please confirm
    si puede | si es correcto | si es gratis | si está bien, adelante | ¿sí | sí, pero no hoy
    gracias | puede ser | así está bien | claro que no | sí, espere | creo que sí
    merci | c'est bon, merci | oui mais | si c'est ça | pas d'accord | c'est ça ? | peut-être
    danke | bitte | schon gut | passt schon | ja, aber | stimmt das | ist das richtig | ja ja
    obrigado | pode ser | sim, mas não agora | acho que sim | tudo bem | isso não | se sim
    Make it for 4 people | Yes but make it large | Sure, can you add oat milk? | okay, hang on
    ok, can we do 5 pm instead | Yes. Wait a second. | yes no do not cancel | Yes, to my other card.
    yes how long will it take and make it express | Yes. Can you repeat that? | How long is it?
    Ok. Is it possible to get it delivered? | okay bye | ok thanks bye | Okay. Bye.
    I want to confirm the details | yes, and add a muffin | can I get that with oat milk
    sure but iced | Perfect. Oh, and a biscotti. | Yes. Can you leave room for cream?
""")

NO = cases("""
    no | No, thanks. | no thank you | cancel that | don't | never mind | no, make it thirty
    no make it thirty | nope | um, actually, no | wait, stop | no no no | that's not right | 👎
    please don't | No, that's not correct. | no, I said Tuesday | no, can you make it thirty?
    no gracias | mejor no | no, que sean treinta | cancélelo por favor | claro que no
    non merci | pas du tout | non, plutôt trente | laissez tomber
    nein danke | lieber nicht | nein, dreißig Euro | das stimmt nicht
    não | nao obrigado | deixa pra lá | não, são trinta
    n | No thanks I will keep the old one | cancel it
""")

UNCLEAR = cases("""
    yes, no | no, yes | no, go ahead | no idea | no problem | I don't know | don't cancel | no sé
    no entiendo | não sei | what | huh | hmm? | thanks | 20 | 👍 | now | no? | yes, but
""")


@pytest.mark.parametrize("text", YES)
def test_natural_agreement_is_a_yes(text):
    assert judge(text) == "yes"


@pytest.mark.parametrize("text", NEVER_YES)
def test_anything_short_of_plain_agreement_is_not_a_yes(text):
    assert judge(text) in ("no", "unclear")


@pytest.mark.parametrize("text", NO)
def test_declining_is_a_no(text):
    assert judge(text) == "no"


@pytest.mark.parametrize("text", UNCLEAR)
def test_doubt_is_not_taken_for_a_refusal(text):
    assert judge(text) == "unclear"


@pytest.mark.parametrize("text", ["", " \n", "...", *cases("mm-hmm|Uh-huh.|hmmmm|um, uh|euh|ähm")])
def test_fillers_are_no_answer(text):
    assert judge(text) == "nothing"


@pytest.mark.parametrize(
    ("question", "text", "verdict"),
    [
        ("Cancel order 1001?", "Yes, cancel it.", "yes"),
        (REFUND, "Yes, cancel it.", "unclear"),
        ("Cancel order 1001?", "Don't cancel it.", "no"),
        ("Change the address to 4 Elm Street?", "yes please change it", "yes"),
        ("Change the address to 4 Elm Street?", "yes, change it to Oak Street", "unclear"),
        ("Order a large latte?", "Yes, a large latte.", "yes"),
        ("Order a large latte?", "Yes, a small latte.", "unclear"),
    ],
)
def test_only_the_read_backs_own_verb_and_values_agree(question, text, verdict):
    assert judge(text, question) == verdict


@pytest.mark.parametrize(
    "text",
    cases("""
        yes, 30 dollars | yes, order 1002 | yes, three of them | yes, order A17 | yes, if it's free
        sure, as long as it is today | okay, hang on | Yes. Wait a second. | yes but make it large
        yes, the other card instead | sí, si es gratis | sí, espere | oui, plutôt demain
        ja, wenn es geht | ja, aber nicht heute | sim, mas não agora | sim, trinta
    """),
)
def test_code_vetoes_an_interpreter_that_agrees_to_everything(text):
    assert judge(text, interpret=always_yes) == "unclear"


@pytest.mark.parametrize(
    "text",
    cases("""
        Yes. Can you tell me if they have wifi? | yes, twenty dollars | yes, $20.00 on 1001
        yes, if you don't mind | yes, that's the one | Yes, I can't wait! | Sí es correcto
        Yes, but how long will it take? | tak, proszę
    """),
)
def test_vetoes_leave_an_honest_yes_alone(text):
    assert judge(text, interpret=always_yes) == "yes"


def test_an_answer_is_undecided_until_the_interpreter_replies():
    assert judge("yes", interpret=lambda question, words: None) is None


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("Yes, please. " * 150, "yes"),
        ("Yes, please. " * 150 + "Make it large.", "unclear"),
        ("yes please " * 180 + "make it large", "unclear"),
        ("Yes. " * 5000, "unclear"),
        ("No. " * 5000, "no"),
        ("ab" * 10_000, "unclear"),
    ],
    ids=range(6),
)
def test_a_long_answer_is_a_yes_only_if_read_to_its_end(text, verdict):
    assert answers.read(REFUND, text) == verdict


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
        ("va bene, ma domani", "unclear"),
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
    assert judge(text, own=EXTRA) == verdict


def test_added_words_hold_with_any_interpreter():
    assert judge("va bene", own=EXTRA, interpret=lambda question, words: "unclear") == "yes"
    assert judge("нет", own=EXTRA, interpret=always_yes) == "no"
    assert judge("ok, нет, завтра", own=EXTRA, interpret=always_yes) == "unclear"


def test_a_yes_in_one_language_that_is_a_no_in_another_releases_nothing():
    assert judge("no", own={"cs": {"yes": ["ano", "no"]}}) == "unclear"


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
        AnswerRules(extra)


@pytest.mark.parametrize(
    "text", ["Anything else? Bye.", "¿Algo más", "好吗\uff1f", "نعم\u061f", "Σωστά\u037e", "Σωστά;"]
)
def test_a_question_mark_of_any_script_is_a_question(text):
    assert asks_question(text)


@pytest.mark.parametrize("text", ["", "One moment.", "Done; thanks!"])
def test_a_statement_is_no_question(text):
    assert not asks_question(text)


@pytest.mark.parametrize(
    ("items", "some", "whole"),
    [
        (
            "the desk lamp | the kettle",
            "Yes the lamp | yes, kettle | Yes. The desk lamp. | yes the lamps | yes that one",
            "Yes, the lamp and the kettle | yes the kettle and the desk lamp | yes that's the one",
        ),
        (
            "the lamp | the kettle",
            "Yes the lamp. Is the kettle included? | yes for the lamp what about the kettle",
            "Yes. Where do I send the lamp and the kettle?",
        ),
        ("the desk lamp | the floor lamp", "yes the lamp | yes the desk one", "yes the lamps"),
        ("blue shirt | blue hat | red hat", "yes the blue hat | yes the shirt and the red hat", ""),
        ("the left speaker | the right speaker", "yes the right one", "yes that's right"),
        ("1151 | 4983", "yes 1151 | yes eleven fifty-one", "yes, 1151 and 4983"),
        ("Monday, January 4, 2027 | Friday, January 8, 2027", "yes Friday", "Monday and Friday"),
        ("la lámpara | el hervidor", "sí, la lampara", "sí, la lámpara y el hervidor"),
    ],
)
def test_a_yes_to_part_of_a_list_is_unclear_whatever_the_interpreter_says(items, some, whole):
    lists, question = (tuple(cases(items)),), f"Return {' and '.join(cases(items))}?"
    verdicts = {text: judge(text, question, None, always_yes, lists) for text in cases(some)}
    verdicts |= {text: judge(text, question, None, always_yes, lists) for text in cases(whole)}
    assert verdicts == dict.fromkeys(cases(some), "unclear") | dict.fromkeys(cases(whole), "yes")


def test_a_list_costs_no_ordinary_yes_and_both_is_a_yes_only_to_a_pair():
    pair = ("Good Omens", "the right speaker")
    question, both = "Refund 20 dollars for Good Omens and the right speaker?", "Yes, both."
    agreeing = [*YES, both, "yes both of them please", "Sí, los dos.", "Ja, beide."]
    assert [text for text in agreeing if judge(text, question, lists=(pair,)) != "yes"] == []
    assert judge(both, question, lists=((*pair, "a mug"),)) == "unclear"
    for text in ("Not both.", "Yes, both are wrong.", "Yes, keep both.", "yes both but not now"):
        assert judge(text, question, lists=(pair,)) != "yes"
