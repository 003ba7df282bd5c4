"""The built-in ways to answer a read-back. Each entry is a comma-separated list of phrases.

yes         Agrees even when it is all the caller says.
courtesy    May go with a yes or a no, and decides nothing. Anything that can also be a polite
            refusal ("that's fine", "c'est bon", "danke") belongs here at most.
filler      Hesitations and backchannels. Alone, they are no answer at all.
no          Declines.
preface     May go with a no, but never with a yes.
correction  Shows that the "no" before it was an answer ("no make it ten"), not the start of a
            sentence ("no idea"), when the transcript has no punctuation.
trap        Made of the phrases above, yet neither a yes nor a no. Matched with its accents.

Phrases combine freely, so a word that changes the sense of its neighbours ("you", "is", "not",
"if") must only appear inside longer phrases.
"""

SHARED = {
    "yes": "ok, okay, okey, o.k",
    "courtesy": "👍, 🙏, 🙂, 😊, ✅, :), :-)",
    "filler": """ah, ahh, eh, ehm, em, er, erm, hm, hmm, m, mm, mhm, mhmm, mmhm, mmhmm, oh, ohh, uh,
        uhh, uhm, um, umm, uh huh, aha""",
    "no": "👎, ❌",
    "trap": "uh uh, mm mm, m m, hm mm, uh oh, oh oh",
}

ENGLISH = {
    "yes": """yes, yeah, yea, yeh, yep, yup, sure, sure thing, for sure, alright, all right,
        alrighty, okey dokey, okie dokie, absolutely, definitely, certainly, of course, exactly,
        precisely, affirmative, correct, perfect, agreed, I agree, approved, I approve, I accept,
        confirm, confirmed, I confirm, confirm it, I confirm that, proceed, you can proceed,
        you may proceed, let's proceed, go ahead, go right ahead, go ahead with it,
        go ahead with that, go ahead and do it, go ahead and do that, you can go ahead,
        let's go ahead, go for it, do it, do that, just do it, let's do it, let's do that,
        please do, please do so, by all means, you bet, you got it, you've got it, spot on,
        that's right, that is right, that's all right by me, that's exactly right,
        that's absolutely right, that's correct, that is correct, it's correct, it is correct,
        all correct, that's all correct, everything is correct, everything's correct,
        that's perfect, that is perfect, that's the one, sounds good, sounds great, sounds right,
        sounds perfect, sounds good to me, sounds right to me, that sounds good,
        that sounds great, that sounds right, that sounds perfect, that sounds good to me,
        looks good, looks right, looks good to me, that looks good, that looks right, that works,
        works for me, that works for me, fine by me, that's fine by me, that's fine with me,
        that would be great, that'd be great, that would be perfect, that'd be perfect,
        that's what I want, so yes, so yeah""",
    "courtesy": """please, pls, plz, thanks, thx, thank you, thanks a lot, thanks so much,
        thanks very much, thank you so much, thank you very much, many thanks, and thanks,
        and thank you, thanks for your help, thank you for your help, cheers, appreciate it,
        I appreciate it, I appreciate that, much appreciated, sir, ma'am, madam, mate, great,
        that's great, good, very good, that's good, fine, that's fine, that is fine,
        that would be fine, that'll be fine, cool, awesome, excellent, wonderful, lovely,
        brilliant, fantastic, right, indeed, totally, that's it, it is, I do, I am, I would,
        I'm sure, I am sure, you can, you may, go on, then, why not, no problem, not a problem,
        no worries, if you would, if you could, if you don't mind""",
    "filler": "well",
    "no": """no, nope, nah, naw, negative, no way, not at all, not really, not now, not yet,
        not today, not right now, absolutely not, definitely not, certainly not, of course not,
        don't, do not, don't do it, don't do that, do not do it, do not do that, don't bother,
        don't go ahead, do not go ahead, don't proceed, do not proceed, cancel, cancel it,
        cancel that, stop, never mind, nevermind, forget it, forget that, forget about it,
        scratch that, leave it, wrong, that's wrong, that is wrong, incorrect, that's incorrect,
        that is incorrect, not correct, that's not correct, that is not correct, that's not right,
        that is not right, that's not it, that's not what I said, I don't want that,
        I don't want it, I don't want to, I'd rather not, I changed my mind,
        I've changed my mind""",
    "preface": "wait, hold on, hang on, actually, sorry, I'm sorry, just",
    "correction": """make, change, not, I said, I meant, I want, I wanted, I need, I'm good, it's,
        it was, it should, that's, that is, the, my, use, send, let's""",
    "trap": """yeah right, please correct, correct please, please confirm, okay go on,
        don't cancel, not cancel, don't stop, not stop""",
}

SPANISH = {
    "yes": """sí, sip, claro, claro que sí, vale, dale, de acuerdo, estoy de acuerdo, correcto,
        es correcto, eso es correcto, está correcto, todo correcto, todo es correcto, exacto,
        exactamente, efectivamente, así es, eso es, eso mismo, perfecto, está perfecto,
        por supuesto, por supuesto que sí, desde luego, afirmativo, adelante, siga adelante,
        sigue adelante, hazlo, hágalo, proceda, procede, puede proceder, puedes proceder,
        confirmo, lo confirmo, confirmado, acepto, me parece bien, me parece perfecto""",
    "courtesy": """por favor, porfa, gracias, muchas gracias, muchísimas gracias, mil gracias,
        y gracias, muy amable, señor, señora, señorita, bien, muy bien, está bien, está muy bien,
        genial, excelente, estupendo, listo, venga, seguro, estoy seguro, estoy segura, entonces,
        cómo no, por qué no, sin problema, no hay problema""",
    "filler": "ajá, ujú, este, pues, bueno, ya, a ver",
    "no": """no, nop, para nada, claro que no, por supuesto que no, de ninguna manera, mejor no,
        ahora no, todavía no, aún no, negativo, cancela, cancele, cancelar, cancélalo, cancélelo,
        cancela eso, no lo hagas, no lo haga, no quiero, no lo quiero, olvídalo, olvídelo, déjalo,
        déjelo, incorrecto, es incorrecto, no es correcto, eso no es correcto, no es eso,
        no es así, está mal""",
    "preface": "espera, espere, perdón, perdone, disculpe, lo siento, un momento",
    "correction": "mejor, que sean, que sea, dije",
    # Without its accent, "si" before a clause is "if".
    "trap": """si es, si eso, si está, si esta, si todo, si así, si asi, si puede, si puedes,
        si procede, si estoy, si me, si lo, si no, si sigue, si acepto, si confirmo,
        no cancele""",
}

FRENCH = {
    "yes": """oui, ouais, ouaip, mais oui, d'accord, je suis d'accord, c'est d'accord, bien sûr,
        bien sûr que oui, bien entendu, entendu, c'est entendu, absolument, exactement, exact,
        c'est exact, correct, c'est correct, tout est correct, tout à fait, c'est tout à fait ça,
        c'est ça, c'est cela, c'est bien ça, c'est bien cela, c'est exactement ça, parfait,
        c'est parfait, allez-y, vas-y, allons-y, vous pouvez y aller, tu peux y aller, faites-le,
        fais-le, je confirme, confirmé, je valide, j'accepte, ça marche, ça me va, ça me convient,
        cela me convient, volontiers, avec plaisir, je veux bien, affirmatif""",
    "courtesy": """s'il vous plaît, s'il te plaît, svp, stp, merci, merci beaucoup, merci bien,
        et merci, je vous remercie, monsieur, madame, bien, très bien, c'est très bien, c'est bon,
        c'est bon pour moi, super, génial, voilà, pas de problème, pas de souci, aucun problème,
        pourquoi pas""",
    "filler": "euh, heu, hum, ben, bah, bon, alors, eh bien",
    "no": """non, nan, mais non, pas du tout, absolument pas, surtout pas, bien sûr que non,
        pas maintenant, pas encore, pas question, pas d'accord, je ne suis pas d'accord, annule,
        annulez, annuler, annulez ça, annule ça, arrêtez, arrête, laissez tomber, laisse tomber,
        ne le faites pas, ne le fais pas, je ne veux pas, je veux pas, c'est faux, c'est pas ça,
        ce n'est pas ça, ce n'est pas correct, j'ai changé d'avis""",
    "preface": "attendez, attends, pardon, désolé, désolée, en fait, finalement",
    "correction": "plutôt, mettez, mets, faites, c'est, c'était, pas, je, j'ai, ça ira",
}

GERMAN = {
    "yes": """ja, jawohl, jo, jep, jup, genau, ganz genau, genau so, richtig, ganz richtig,
        das ist richtig, ist richtig, alles richtig, korrekt, das ist korrekt, ist korrekt,
        alles korrekt, stimmt, das stimmt, stimmt so, das stimmt so, klar, na klar, alles klar,
        natürlich, natuerlich, selbstverständlich, selbstverstaendlich, auf jeden Fall,
        einverstanden, ich bin einverstanden, in Ordnung, geht in Ordnung, das ist in Ordnung,
        gern, gerne, sehr gern, sehr gerne, perfekt, passt, das passt, passt so, das passt so,
        machen Sie das, machen Sie es, machen Sie das so, mach das, mach es, tun Sie das,
        machen wir so, so machen wir das, bestätigt, bestaetigt, ich bestätige, ich bestaetige,
        ich bestätige das, ich stimme zu, klingt gut, das klingt gut""",
    "courtesy": """bitte, danke, danke schön, danke schoen, dankeschön, danke sehr, vielen Dank,
        besten Dank, herzlichen Dank, und danke, gut, sehr gut, super, prima, wunderbar, sicher,
        ich bin sicher, kein Problem, warum nicht, dann""",
    "filler": "äh, ähm, aeh, aehm, öhm, also, ach so",
    "no": """nein, nee, nö, auf keinen Fall, keinesfalls, lieber nicht, bitte nicht, doch nicht,
        jetzt nicht, noch nicht, natürlich nicht, abbrechen, brechen Sie ab, stopp, falsch,
        das ist falsch, stimmt nicht, das stimmt nicht, das ist nicht richtig,
        das ist nicht korrekt, vergiss es, vergessen Sie es, lass es, lassen Sie es,
        lassen Sie das, machen Sie das nicht, mach das nicht, das will ich nicht,
        ich will das nicht""",
    "preface": "Moment, warte, warten Sie, halt, Entschuldigung",
    "correction": "lieber, machen, mach, nicht, ich, es, das",
    "trap": "ja ja",
}

PORTUGUESE = {
    "yes": """sim, claro, claro que sim, com certeza, certo, está certo, tá certo, certinho,
        correto, correcto, está correto, está correcto, tudo correto, exato, exacto, exatamente,
        exactamente, isso, isso mesmo, é isso, é isso mesmo, isso aí, é isso aí, perfeito,
        está perfeito, confirmo, eu confirmo, confirmado, pode confirmar, pode fazer,
        pode fazer isso, pode prosseguir, pode seguir, pode mandar, prossiga, vá em frente,
        vai em frente, siga em frente, faça isso, de acordo, estou de acordo, concordo, aceito,
        combinado, fechado, afirmativo, sem dúvida""",
    "courtesy": """por favor, por gentileza, se faz favor, faz favor, obrigado, obrigada,
        muito obrigado, muito obrigada, valeu, senhor, senhora, pode, pode ser, quero, ótimo,
        óptimo, beleza, tá, tá bom, está bom, está bem, tudo bem, muito bem, tudo certo,
        tenho certeza, sem problema, sem problemas, não tem problema, não há problema""",
    "filler": "é, hum, ahn, hã, aham, uhum, bom, bem, então, pois",
    "no": """não, claro que não, de jeito nenhum, de forma alguma, nem pensar, agora não,
        ainda não, melhor não, negativo, cancela, cancele, cancelar, cancela isso, cancele isso,
        esquece, esqueça, deixa pra lá, deixa para lá, não quero, não precisa, não faça isso,
        não faz isso, errado, está errado, tá errado, não é isso, não está certo,
        não está correto, mudei de ideia""",
    "preface": "espera, espere, peraí, desculpa, desculpe, na verdade",
    "correction": "melhor, prefiro, eu disse, coloca, coloque",
    "trap": "pois não, não cancele, nao cancele",
}

BUILT_IN = {"en": ENGLISH, "es": SPANISH, "fr": FRENCH, "de": GERMAN, "pt": PORTUGUESE}
