"""The words around numbers, dates and times, in five languages. All are written as folded."""


def words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


def _index(**meanings: str) -> dict[str, str]:
    return {word: meaning for meaning, listed in meanings.items() for word in listed.split()}


def numbered(*synonyms: str, start: int) -> dict[str, int]:
    return {word: n for n, listed in enumerate(synonyms, start) for word in listed.split()}


# Common words that tell which language a sentence is in.
MARKERS = {
    "en": words("""the and to of for your you is it that this will ill i on with at shall should
        refund order dollars dollar please we was have my be from"""),
    "es": words("""el los las del y con su es una un la de que para por pedido reembolso dolares
        quiere usted esta al en le voy correcto centimos"""),
    "fr": words("""le les des du et avec votre vous est une un la de que pour sur je au commande
        rembourser remboursement ce cest heures centimes"""),
    "de": words("""der die das den dem und mit ihre ihr sie ist ich fur auf soll von zu bestellung
        erstatten uhr wird nicht im"""),
    "pt": words("""o os do da e com seu sua voce uma de que para por pedido reembolso dolares reais
        em na ao vou esta posso"""),
}

# Numbers in one language that are ordinary words in another.
FALSE_FRIENDS = words("once dos um elf sept seize cent cents six ten mil null nove")

# The number parser insists on accents that transcripts and typists leave out.
ACCENTED = {
    "en": {},
    "es": {
        "veintidos": "veintidós",
        "veintitres": "veintitrés",
        "veintiseis": "veintiséis",
        "veintiuna": "veintiuno",
        "veintiun": "veintiuno",
        "septim": "séptim",
        "decim": "décim",
    },
    "fr": {"zero": "zéro", "ieme": "ième", "iere": "ière"},
    "de": {"funf": "fünf", "fuenf": "fünf", "zwolf": "zwölf", "zwoelf": "zwölf"},
    "pt": {"lhao": "lhão", "lhoes": "lhões", "setim": "sétim", "decim": "décim"},
}

POINT = words("point coma punto virgule komma virgula ponto")
MINUS = words("minus negative menos moins")
AT_LEAST = words("al lo au pelo ao du")  # "Al menos 20" is not -20.
AND = words("and y con et und e com")
WITH = words("con com")
HALF = words("half media medio demie demi meia meio")
REPEATS = {"double": 2, "triple": 3}
SCALES = {
    word: zeros
    for zeros, listed in {
        2: "hundred hundert",
        3: "thousand mil mille tausend",
        6: "million millions millon millones millionen milhao milhoes",
        9: "billion milliard milliards milliarde milliarden",
    }.items()
    for word in listed.split()
}
CENTS = words("cent cents centavo centavos centimo centimos centime centimes pence penny rappen")
CURRENCIES = _index(
    dollar="$ usd dollar dollars buck bucks dolar dolares",
    euro="€ eur euro euros",
    pound="£ gbp pound pounds quid libra libras livre livres pfund",
    real="brl real reais",
    peso="mxn peso pesos",
    franc="chf franc francs franken",
    yen="¥ jpy yen",
    rupee="₹ inr rupee rupees",
)
CURRENCY_PREFIXES = words("$ € £ ¥ ₹ usd eur gbp brl mxn chf jpy inr")

# Beside these, "one" counts nothing.
AFTER_IDLE_ONE = words("moment second sec of momento momentito segundo instant instante augenblick")
BEFORE_IDLE_ONE = words("which this that the no any each every another other right wrong last")
# After these, even a small number names something.
LABELS = words("# number order numero pedido commande nummer bestellung")

MONTHS = numbered(
    "january jan enero janvier januar janner janeiro",
    "february feb febrero fevrier februar fevereiro",
    "march mar marzo mars marz maerz marco",
    "april apr abril avril",
    "may mayo mai maio",
    "june jun junio juin juni junho",
    "july jul julio juillet juli julho",
    "august aug agosto aout",
    "september sep sept septiembre setiembre septembre setembro",
    "october oct octubre octobre oktober outubro",
    "november nov noviembre novembre novembro",
    "december dec diciembre decembre dezember dezembro",
    start=1,
)
AFTER_MODAL_MAY = words("be have not take i we")
OF = words("of de del")

OCLOCK = words("oclock h heure heures uhr hora horas")
AT_HOUR = words("at las um as")
NAMED_HOURS = {
    **dict.fromkeys(("noon", "midday", "mediodia", "midi", "mittag"), 12),
    **dict.fromkeys(("midnight", "medianoche", "minuit", "mitternacht"), 0),
}
NAMED_MINUTES = {
    **dict.fromkeys(HALF, 30),
    **dict.fromkeys(("quarter", "cuarto", "quart", "viertel"), 15),
}
PAST = words("past after nach")
BEFORE = words("to till vor")
DAY_PARTS = _index(
    am="am morning manana madrugada matin morgens vormittags fruh manha",
    pm="pm afternoon evening tarde apresmidi soir nachmittags abends",
    night="night tonight noche nuit nachts noite",
)
LEADING_DAY_PARTS = words("morning afternoon evening night")
DAY_PART_LEADS = words("in the at de la por du da")

SYMBOLS = {
    "@": words("at arroba arobase"),
    ".": words("dot point punto punkt ponto"),
    "-": words("dash hyphen guion tiret bindestrich strich hifen traco"),
    "_": words("underscore unterstrich sublinhado underline"),
    "+": words("plus mas mais"),
    "/": words("slash barra schragstrich"),
}
ONE_LETTER_WORDS = words("a e i o y")
NEGATIONS = words("not no never dont pas non nicht kein keine nao")

ABBREVIATIONS = {
    short: words(full)
    for short, full in {
        "st": "street saint",
        "ave": "avenue",
        "av": "avenue avenida",
        "avda": "avenida",
        "rd": "road",
        "blvd": "boulevard",
        "bd": "boulevard",
        "dr": "drive doctor",
        "ln": "lane",
        "ct": "court",
        "pl": "place platz plaza",
        "cir": "circle",
        "ter": "terrace",
        "expy": "expressway",
        "ctr": "center centre",
        "mt": "mount",
        "ft": "fort",
        "bldg": "building",
        "intl": "international",
        "vs": "versus",
        "sq": "square",
        "hwy": "highway",
        "pkwy": "parkway",
        "apt": "apartment",
        "ste": "suite sainte",
        "fl": "floor",
        "str": "strasse",
        "n": "north",
        "s": "south",
        "e": "east",
        "w": "west",
        "ne": "northeast",
        "nw": "northwest",
        "se": "southeast",
        "sw": "southwest",
        "mr": "mister",
        "sr": "senor senhor senior",
        "sra": "senora senhora",
        "jr": "junior",
        "kg": "kilo kilos kilogram kilograms",
        "km": "kilometers kilometres",
        "gb": "gigabyte gigabytes",
    }.items()
}

# Words that name nothing in a read-back.
SMALL_WORDS = words("""a an the and or of to for from in on at by with as is are be it its that this
    i me my we you your shall should will would do does can may please want like so yes has have
    el la los las un una de del al y en con por para su le les des du et sur votre vous je
    der die das den dem und mit fur auf von zu ihre sie ich o os da e em com seu sua""")
DENIALS = NEGATIONS | words("""without cannot cant wont unable isnt doesnt didnt shouldnt couldnt
    wouldnt havent hasnt instead rather neither nor sin nunca sans jamais ohne keinen sem niet geen
    inte ikke nie nem ne не нет не لا لن नहीं मत 不 别 没 안 değil degil tidak jangan""")
UNITS = _index(
    person="""person persons people guest guests seat seats passenger passengers traveler travelers
        rider riders adult adults ticket tickets party""",
    day="day days night nights",
    money="amount price total dollar dollars euro euros pound pounds",
)
ROLES = _index(
    start="""from origin source pickup pick picking pickingup start starting checkin checkingin
        depart departing departure old desde depuis von""",
    end="""to into until till through destination recipient dropoff drop dropping return returning
        end ending checkout checkingout hasta vers bis nach""",
)
