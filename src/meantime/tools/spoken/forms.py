"""How lists, dates and money are said in each built-in language. Others get figures."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time
from decimal import Decimal
from functools import lru_cache

from meantime.core.protocols.interpreter import UNDETERMINED
from meantime.tools import canonical

# A format such as `{total:USD}`.
CURRENCY_CODE = re.compile("[A-Z]{3}")
# Spanish is written with a decimal point in these regions.
_POINT_REGIONS = frozenset({"419", "do", "gt", "hn", "mx", "ni", "pa", "pe", "pr", "sv", "us"})
# Before this sound, Spanish "y" becomes "e".
_STARTS_WITH_I = re.compile(r"h?[ií](?![aeouáéóú])", re.IGNORECASE)
_LIKE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


@dataclass(frozen=True, slots=True, kw_only=True)
class Forms:
    """The defaults suit a language that is not built in."""

    code: str = ""
    conjunction: str = ""
    yes: str = "yes"
    no: str = "no"
    none: str = "none"
    hidden: str = "hidden"
    decimal_mark: str = "."
    # Not from `calendar`, whose names follow the process's locale.
    weekdays: str = ""
    months: str = ""
    date_pattern: str = ""
    first_of_month: str = "1"
    # Between a date and its time, and the same for one o'clock.
    at: str = ""
    at_one: str = ""
    # By ISO 4217 code: the unit's singular and plural, then those of its hundredth, unless
    # it has none or the reader of read-backs would not add the two up.
    currencies: Mapping[str, str] = field(default_factory=dict)
    before_cents: str = ""

    def listed(self, parts: Sequence[str]) -> str:
        if len(parts) < 2 or not self.conjunction:
            return ", ".join(parts)
        is_e = self.code == "es" and _STARTS_WITH_I.match(parts[-1])
        return f"{', '.join(parts[:-1])} {'e' if is_e else self.conjunction} {parts[-1]}"

    def number(self, value: Decimal | float) -> str:
        text = canonical.text(value)
        # "2,125" could be taken for thousands, and "2,1250" cannot.
        is_ambiguous = self.code not in ("", "en") and _LIKE_THOUSANDS.fullmatch(text)
        return text.replace(".", self.decimal_mark) + "0" * bool(is_ambiguous)

    def day(self, day: date) -> str:
        if not self.months:
            return day.isoformat()
        return self.date_pattern.format(
            weekday=self.weekdays.split()[day.weekday()],
            day=self.first_of_month if day.day == 1 else day.day,
            month=self.months.split()[day.month - 1],
            year=day.year,
        )

    def hour(self, at: time) -> str:
        if self.code != "en":
            return canonical.text(at)
        minutes = f":{at.minute:02}" if at.minute or at.second else ""
        seconds = f":{at.second:02}" if at.second else ""
        return f"{at.hour % 12 or 12}{minutes}{seconds} {'AM' if at.hour < 12 else 'PM'}"

    def moment(self, moment: datetime) -> str:
        link = (moment.hour == 1 and self.at_one) or self.at
        unit = "Uhr" if self.code == "de" else ""
        parts = self.day(moment.date()), link, self.hour(moment.time()), unit, moment.tzname()
        return " ".join(filter(None, parts))

    def money(self, amount: Decimal, currency: str) -> str:
        """Nothing is rounded, since the caller must hear the amount that will move."""
        if currency not in self.currencies:
            return f"{self.number(amount)} {currency}"
        one, many, *hundredth = self.currencies[currency].split()
        whole, cents = int(amount), amount % 1 * 100
        if amount < 0 or cents % 1 or (cents and not hundredth):
            return f"{self.number(amount)} {many}"
        parts = [f"{whole} {one if whole == 1 else many}"] if whole or not cents else []
        if cents:
            parts.append(f"{int(cents)} {hundredth[cents != 1]}")
        return f" {self.before_cents} ".join(parts)


_BUILT_IN = (
    Forms(
        code="en",
        conjunction="and",
        weekdays="Monday Tuesday Wednesday Thursday Friday Saturday Sunday",
        months="""January February March April May June July August September October November
            December""",
        date_pattern="{weekday}, {month} {day}, {year}",
        at="at",
        currencies={
            **dict.fromkeys(("USD", "CAD", "AUD"), "dollar dollars cent cents"),
            "EUR": "euro euros cent cents",
            "GBP": "pound pounds penny pence",
            "BRL": "real reais centavo centavos",
            "MXN": "peso pesos centavo centavos",
            "CHF": "franc francs centime centimes",
            "INR": "rupee rupees",
            "JPY": "yen yen",
        },
        before_cents="and",
    ),
    Forms(
        code="es",
        conjunction="y",
        yes="sí",
        none="ninguno",
        hidden="oculto",
        decimal_mark=",",
        weekdays="lunes martes miércoles jueves viernes sábado domingo",
        months="""enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre
            diciembre""",
        date_pattern="{weekday} {day} de {month} de {year}",
        at="a las",
        at_one="a la",
        currencies={
            **dict.fromkeys(("USD", "CAD", "AUD"), "dólar dólares centavo centavos"),
            "EUR": "euro euros céntimo céntimos",
            "GBP": "libra libras",
            "BRL": "real reales",
            "MXN": "peso pesos centavo centavos",
            "CHF": "franco francos",
            "INR": "rupia rupias",
            "JPY": "yen yenes",
        },
        before_cents="con",
    ),
    Forms(
        code="fr",
        conjunction="et",
        yes="oui",
        no="non",
        none="aucun",
        hidden="masqué",
        decimal_mark=",",
        weekdays="lundi mardi mercredi jeudi vendredi samedi dimanche",
        months="""janvier février mars avril mai juin juillet août septembre octobre novembre
            décembre""",
        date_pattern="{weekday} {day} {month} {year}",
        first_of_month="1er",
        at="à",
        currencies={
            **dict.fromkeys(("USD", "CAD", "AUD"), "dollar dollars cent cents"),
            "EUR": "euro euros centime centimes",
            "GBP": "livre livres penny pence",
            "BRL": "réal réaux",
            "MXN": "peso pesos centavo centavos",
            "CHF": "franc francs centime centimes",
            "INR": "roupie roupies",
            "JPY": "yen yens",
        },
        before_cents="et",
    ),
    Forms(
        code="de",
        conjunction="und",
        yes="ja",
        no="nein",
        none="keine",
        hidden="verborgen",
        decimal_mark=",",
        weekdays="Montag Dienstag Mittwoch Donnerstag Freitag Samstag Sonntag",
        months="""Januar Februar März April Mai Juni Juli August September Oktober November
            Dezember""",
        date_pattern="{weekday}, {day}. {month} {year}",
        at="um",
        currencies={
            **dict.fromkeys(("USD", "CAD", "AUD"), "Dollar Dollar Cent Cent"),
            "EUR": "Euro Euro Cent Cent",
            "GBP": "Pfund Pfund Penny Pence",
            "BRL": "Real Real Centavo Centavos",
            "MXN": "Peso Pesos Centavo Centavos",
            "CHF": "Franken Franken Rappen Rappen",
            "INR": "Rupie Rupien",
            "JPY": "Yen Yen",
        },
        before_cents="und",
    ),
    Forms(
        code="pt",
        conjunction="e",
        yes="sim",
        no="não",
        none="nenhum",
        hidden="oculto",
        decimal_mark=",",
        weekdays="segunda-feira terça-feira quarta-feira quinta-feira sexta-feira sábado domingo",
        months="""janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro
            dezembro""",
        date_pattern="{weekday}, {day} de {month} de {year}",
        at="às",
        at_one="à",
        currencies={
            **dict.fromkeys(("USD", "CAD", "AUD"), "dólar dólares centavo centavos"),
            "EUR": "euro euros cêntimo cêntimos",
            "GBP": "libra libras",
            "BRL": "real reais centavo centavos",
            "MXN": "peso pesos centavo centavos",
            "CHF": "franco francos",
            "INR": "rupia rupias",
            "JPY": "iene ienes",
        },
        before_cents="e",
    ),
)


@lru_cache(maxsize=64)
def forms_of(language: str) -> Forms:
    """`language` is a BCP 47 code. A call that names none is taken to be in English."""
    code, *subtags = re.split("[-_]", language.lower())
    code = "en" if code == UNDETERMINED else code
    forms = next((each for each in _BUILT_IN if each.code == code), Forms())
    return replace(forms, decimal_mark=".") if _POINT_REGIONS.intersection(subtags) else forms
