"""The answers that mean yes in any scenario, with no `means`. They are part of the file format.

Files depend on these lists, so they stay as they are whatever an interpreter makes of the words.
"""

import re

from meantime.language.values.text import asks_question, fold

_AGREEING = """
    absolument, absolutely, accept, aceito, acepto, acordo, acuerdo, adelante, affirmatif,
    affirmative, afirmativo, agree, agreed, ahead, alright, alrighty, approve, approved,
    bestaetige, bestaetigt, bestatige, bestatigt, certainly, certinho, certo, claro, combinado,
    concordo, confirm, confirmado, confirme, confirmed, confirmo, convient, correct, correcto,
    correto, course, daccord, dale, definitely, duvida, efectivamente, einverstanden, entendu,
    exact, exactamente, exactement, exactly, exacto, exatamente, exato, fechado, frente, genau,
    gern, gerne, hagalo, hazlo, isso, ja, jaccepte, jawohl, jep, jo, jup, klar, klingt, korrekt,
    looks, marche, natuerlich, naturlich, ok, okay, okey, okie, ordnung, ouaip, ouais, oui,
    parfait, passt, perfect, perfecto, perfeito, perfekt, plaisir, precisely, proceda, procede,
    proceder, proceed, prosseguir, prossiga, richtig, selbstverstaendlich, selbstverstandlich, si,
    sim, sip, sounds, stimme, stimmt, supuesto, sure, vale, valide, volontiers, works, yea, yeah,
    yeh, yep, yes, yup, o k, all right, go for it, do it, do that, please do, by all means,
    you bet, you got it, youve got it, spot on, thats right, that is right, thats the one,
    fine by me, thats fine with me, that would be great, thatd be great, thats what i want, asi es,
    eso es, eso mismo, desde luego, me parece bien, bien sur, tout a fait, cest ca, cest cela,
    cest bien ca, cest bien cela, allez y, vas y, allons y, vous pouvez y aller, tu peux y aller,
    faites le, fais le, ca me va, je veux bien, auf jeden fall, machen sie das, machen sie es,
    mach das, mach es, tun sie das, machen wir so, so machen wir das, com certeza, pode confirmar,
    pode fazer, pode seguir, pode mandar
"""
# These may stand beside an agreeing phrase, and decide nothing.
_BESIDE = """
    a ach aeh aehm ah aha aham ahh ahm ahn ai aja all aller alles allez allons alors also am amable
    and appreciate appreciated asi aucun auf avec awesome bah be beaucoup beleza bem ben besten bet
    bien bin bitte bom bon brilliant bueno by ca can cela certeza cest cheers com confirmar cool
    dank danke dankeschon dann das de desde do dokey dokie e eh ehm em entao entonces er erm es eso
    est esta este estou estoy estupendo et eu euh everything everythings excelente excellent faca
    fais fait faites fall fantastic favor faz fazer fine for ganz geht genial gentileza go good got
    gracias great gut ha help herzlichen heu hm hmm huh hum i ich im in indeed is ist it its je
    jeden just k kein le lets listo lo lot lovely luego m maam mach machen madam madame mais mandar
    many mate may me means merci mesmo mhm mhmm mil mismo mm mmhm mmhmm moi monsieur much muchas
    muchisimas muito muy na o obrigada obrigado of oh ohh ohm on one optimo otimo parece peux plait
    please pls plz pode pois por porfa pour pouvez prima problem problema problemas probleme puede
    puedes pues que quero remercie right schoen schon se seguir segura seguro sehr sem senhor
    senhora senor senora senorita ser sicher sie siga sigue sil sin sir so spot stp suis super sur
    svp ta te tenho thank thanks that thatd thatll thats the then thing thx to todo totally tout
    tres tu tudo tun uh uhh uhm uhum uju um umm und va vai valeu vas venga ver very veux vielen
    voila vous want well what wir with wonderful would wunderbar y ya you your youve zu
"""
_POLITE = re.compile(
    r"\b(?:no (?:hay )?problema?|not a problem|no worries|why not|if you (?:would|could|dont mind)"
    r"|(?:como|por que) no|pas de \w+|pourquoi pas|warum nicht|nao (?:tem|ha) problema)\b"
)
# Sarcasm, requests, and the Spanish "if".
_ONLY_SEEMS_SO = re.compile(
    r"\b(?:yeah right|ja ja|please (?:correct|confirm)|correct please|okay go on"
    r"|si (?:es|eso|est[aá]|estoy|todo|as[ií]|puedes?|procede|me|lo|sigue|acepto|confirmo))\b"
)
_PHRASES = [f" {phrase.strip()} " for phrase in _AGREEING.split(",")]
_KNOWN = frozenset(re.findall(r"\w+", _AGREEING + _BESIDE))


def is_plain_yes(text: str) -> bool:
    if asks_question(text) or _ONLY_SEEMS_SO.search(text.casefold()):
        return False
    words = _POLITE.sub("", " ".join(re.findall(r"\w+", fold(text)))).split()
    spaced = f" {' '.join(words)} "
    agrees = any(phrase in spaced for phrase in _PHRASES)
    return agrees and _KNOWN.issuperset(words)
