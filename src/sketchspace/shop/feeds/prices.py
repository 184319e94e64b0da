"""Reads prices as people write them, and refuses one that could mean two amounts."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from sketchspace.errors import InputError

_NUMBER = re.compile(r"[.,]?\d(?:[\d.,]|[\s'’](?=\d{3}))*")
_WELL_FORMED = {
    mark: re.compile(
        rf"(\d*|[1-9]\d{{0,2}}(?:[{other}\s'’]\d{{2,3}})*[{other}\s'’]\d{{3}})(?:[{mark}]\d*)?"
    )
    for mark, other in (".,", ",.")
}
_NO_CENTS = re.compile(r"¥|円|₩|₫|\b(JPY|KRW|VND|CLP|ISK|HUF|IDR)\b")
_THREE_DECIMALS = re.compile(r"\b(KWD|BHD|OMR|JOD|TND|IQD|LYD)\b")


class Price(NamedTuple):
    amount: float
    currency: str | None


def decimal_mark(prices: Iterable[str]) -> str | None:
    """The mark that all the unambiguous prices use, if they agree."""
    readings = (_readings(text) for text in set(prices))
    marks = {mark for found in readings if len(found) == 1 for mark in found}
    return marks.pop() if len(marks) == 1 else None


def price_of(text: str, mark: str | None = None) -> Price | None:
    """None if it holds no number. `mark` settles whether 1,299 has decimals or thousands."""
    if not _NUMBER.search(text):
        return None
    readings = _readings(text)
    if not readings:
        raise InputError(f"{text!r} is not one price")
    if len(set(readings.values())) > 1 and mark not in readings:
        low, high = sorted(readings.values())
        raise InputError(
            f"the price {text!r} may be {low:g} or {high:g}; write it with two decimals"
        )
    from price_parser import Price as Parsed

    currency = Parsed.fromstring(text).currency if _NUMBER.sub("", text).strip() else None
    return Price(readings.get(mark or "", next(iter(readings.values()))), currency)


def _readings(text: str) -> dict[str, float]:
    """The amount under each decimal mark that its digits allow."""
    if re.fullmatch(r"\d\.\d+[eE][-+]\d\d?", text):  # As a spreadsheet may save it.
        return {".": float(text)}
    # The point of Rs. or kr. belongs to the currency.
    numbers = _NUMBER.findall(re.sub(r"(?<=[^\W\d])\.", " ", text))
    if len(numbers) != 1 or len(text) > 60 or re.search(r"^[^\d]*[-−(]|[%#]|\d[kKmM]\b", text):
        return {}
    number, readings = numbers[0].rstrip(".,"), {}
    for mark, pattern in _WELL_FORMED.items():
        if pattern.fullmatch(number):
            readings[mark] = float(re.sub(rf"[^\d{mark}]", "", number).replace(mark, "."))
    if len(set(readings.values())) > 1 and (_NO_CENTS.search(text) or _THREE_DECIMALS.search(text)):
        amount = (max if _NO_CENTS.search(text) else min)(readings.values())
        return dict.fromkeys(readings, amount)
    return readings
