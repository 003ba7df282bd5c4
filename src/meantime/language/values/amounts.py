"""Reads an amount, or a number dictated in pieces. Forms are plain decimals: "20", "-20.5"."""

from meantime.language.values import vocabulary as v
from meantime.language.values.reading import Reading
from meantime.language.values.tokens import Kind, Tokens


def read_amount(tokens: Tokens, at: int) -> Reading | None:
    """The whole amount that starts here, so that no part of it can pass for another."""
    sign, currency = "", None
    is_id = tokens[at - 1].text in v.LABELS  # "Pedido 1001 con 20 euros" has no cents.
    if _is_sign(tokens, at):
        sign, at = "-", at + 1
    if tokens[at].text in v.CURRENCY_PREFIXES:
        currency, at = v.CURRENCIES[tokens[at].text], at + 1
        if tokens[at].text == "-" and tokens[at + 1].attached:
            sign, at = "-", at + 1
    if tokens[at].kind is Kind.NUMBER:
        parts, at = dictated(tokens, at)
    elif _is_bare_point(tokens, at):
        parts = ["0"]
    else:
        return None

    number, end = _with_fraction(tokens, at, "".join(parts))
    number, end = _with_scale(tokens, end, number)
    numbers = {number}
    if end == at and len(parts) > 1 and _could_be_price(parts):
        numbers.add(f"{parts[0]}.{''.join(parts[1:])}")

    if tokens[end].text in v.CENTS:
        numbers, end = {_shifted(number, -2)}, end + 1
    else:
        if tokens[end].text in v.CURRENCIES and not _prefixes_next(tokens, end):
            currency, end = v.CURRENCIES[tokens[end].text], end + 1
        priced = currency is not None
        cents = _cents(tokens, end, priced=priced) if priced or not is_id else None
        if cents and number.isdigit():
            numbers, end = {f"{number}.{cents[0]:02}"}, cents[1]
    return Reading(
        end, frozenset(sign + plain_decimal(each) for each in numbers), currency=currency
    )


def dictated(tokens: Tokens, at: int) -> tuple[list[str], int]:
    """The digits of the numbers said in a row from here, and where they end."""
    parts = [tokens[at].digits]
    at += 1
    while "." not in parts[-1]:
        step = at + 1 if _continues(tokens, at, len(parts)) else at
        token = tokens[step]
        if token.kind is not Kind.NUMBER or token.text in v.CENTS or token.text in v.SCALES:
            break
        # "Order 1001 20 dollars" is two numbers, while "1 001 euros" is one.
        if len(parts[-1]) > 3 and tokens[step + 1].text in v.CURRENCIES:
            break
        if tokens.joins(step + 1, ":"):  # "For 4 6:50 buses".
            break
        parts.append(token.digits)
        at = step + 1
    return parts, at


def _continues(tokens: Tokens, at: int, parts: int) -> bool:
    """Whether this mark lies inside a number, as in "555-0123" and "1, 0, 0, 1"."""
    if tokens.joins(at):
        return True
    if tokens[at].text != ",":
        return False
    around = [tokens[at - 1], tokens[at + 1]]
    if parts == 1:
        if tokens[at + 2].text != ",":
            return False
        around.append(tokens[at + 3])
    return all(len(token.digits) == 1 for token in around)


def _is_sign(tokens: Tokens, at: int) -> bool:
    if tokens[at].text == "-":
        opens = not tokens[at].attached or tokens[at - 1].text in ("(", ":", "=", '"')
        return opens and tokens[at + 1].attached
    return tokens[at].text in v.MINUS and tokens[at - 1].text not in v.AT_LEAST


def _is_bare_point(tokens: Tokens, at: int) -> bool:
    """As in "$.50"."""
    opens = not tokens[at].attached or tokens[at - 1].text in v.CURRENCY_PREFIXES
    digits = tokens[at + 1]
    return tokens[at].text == "." and opens and digits.attached and digits.digits.isdigit()


def _prefixes_next(tokens: Tokens, at: int) -> bool:
    """As the "$" does in "order 1001 $20"."""
    return tokens[at].kind is Kind.MARK and tokens[at + 1].attached and bool(tokens[at + 1].digits)


def _could_be_price(parts: list[str]) -> bool:
    """As "twenty fifty" and "twenty oh five" could."""
    cents = "".join(parts[1:])
    return cents.isdigit() and len(cents) == 2 and (len(parts) == 2 or parts[1] == "0")


def _with_fraction(tokens: Tokens, at: int, number: str) -> tuple[str, int]:
    if "." in number:
        return number, at
    word = tokens[at].text
    if (word in v.POINT or _is_bare_point(tokens, at)) and tokens[at + 1].kind is Kind.NUMBER:
        parts, end = dictated(tokens, at + 1)
        # In "two point five million", the last token is "five million".
        zeros = v.SCALES.get(tokens[end - 1].text.rpartition(" ")[2], 0)
        return _shifted(f"{number}.{''.join(parts)}", zeros), end
    half = at + 2 if tokens[at + 1].text == "a" else at + 1
    if word in v.AND and tokens[half].text in v.HALF:
        return f"{number}.5", half + 1
    return number, at


def _with_scale(tokens: Tokens, at: int, number: str) -> tuple[str, int]:
    if tokens[at].text in v.SCALES:
        return _shifted(number, v.SCALES[tokens[at].text]), at + 1
    return number, at


def _cents(tokens: Tokens, at: int, *, priced: bool) -> tuple[int, int] | None:
    """The cents that follow a whole amount, and where they end."""
    start = at + (tokens[at].text == ",")
    start += tokens[start].text in v.AND
    cents, after = tokens[start].whole(0, 99), tokens[start + 1]
    if cents is None:
        return None
    if after.text in v.CENTS:
        return cents, start + 2
    if after.kind is Kind.NUMBER or tokens.joins(start + 1, ":/-"):
        return None
    link = tokens[at].text
    if link in v.WITH and cents >= 10:
        return cents, start + 1
    if not priced or after.text in v.CURRENCIES or link == ",":
        return None
    # "20 euros 50" has cents. "20 dollars and 15 stamps" has none.
    ends_there = after.kind in (Kind.MARK, Kind.EDGE)
    return (cents, start + 1) if ends_there or (start == at and cents >= 10) else None


def _shifted(number: str, places: int) -> str:
    """Times a power of ten. Done on the text, because ids outgrow `float` and `int`."""
    whole, _, fraction = number.partition(".")
    padding = "0" * abs(places)
    digits = padding + whole + fraction + padding
    point = len(padding) + len(whole) + places
    return f"{digits[:point]}.{digits[point:]}"


def plain_decimal(number: str) -> str:
    """A whole number keeps its leading zeros: as ids, "007" and "7" differ."""
    if number.count(".") != 1:
        return number
    whole, _, fraction = number.partition(".")
    return f"{whole.lstrip('0') or '0'}.{fraction}".rstrip("0").rstrip(".")
