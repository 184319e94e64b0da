"""Comparing one field of every variant, in memory. A million take a moment."""

import operator
import re
from collections.abc import Hashable, Iterator
from datetime import UTC, date, datetime
from functools import cached_property

import numpy as np

from sketchspace.common.names import as_number, composed, folded
from sketchspace.common.types import Array
from sketchspace.errors import InputError
from sketchspace.search.query import ORDERS, Comparison
from sketchspace.store.caches.text_index import words_of
from sketchspace.store.catalog.items import Column, FieldValue, Label

_TEXT_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_DATE = re.compile(r"\d{4}(-\d\d(-\d\d([T ]\d\d(:\d\d(:\d\d(\.\d+)?)?)?)?)?)?", re.ASCII)


class Field:
    """A value is compared by its type: a number as one, text exactly, a date as far as it is given.

    A `Label` equals any spelling of itself, and lies above or below a number if it reads as one.
    """

    def __init__(self, column: Column, size: int) -> None:
        self._values, self._variants, self._codes = column
        self._size = size

    def passing(self, asked: Comparison) -> Array:
        """A mask of variants, by number."""
        chosen = np.zeros(len(self._values), bool)
        if asked.operator not in ORDERS:
            values = asked.values[:1] if self._has_bars else asked.values
            keys = (key for value in values for key in _keys_of_typed(value))
            chosen[[code for key in keys for code in self._by_key.get(key, ())]] = True
        elif asked.number is not None:
            chosen = ORDERS[asked.operator](self._numbers, asked.number)
        elif not (self._dates or self._texts):
            raise InputError(f"{asked.text!r} needs a number to compare with.")
        if asked.operator in ORDERS:
            compare = _TEXT_ORDERS[asked.operator]
            chosen[[code for code, t in self._texts.items() if compare(t, asked.values[0])]] = True
        chosen[list(self._dates_passing(asked))] = True
        return ~self._mask(chosen) if asked.operator == "!=" else self._mask(chosen)

    def labelled(self, words: set[str], *, within: bool) -> Array | None:
        """The variants with a label that has all the words, or else that lies `within` them."""
        named = {
            c: own
            for c, own in self._words.items()
            if own and (own <= words if within else words <= own)
        }
        # "Light blue" does not ask for "blue".
        codes = [
            c for c, own in named.items() if not (within and any(map(own.__lt__, named.values())))
        ]
        return self._mask(np.isin(np.arange(len(self._values)), codes)) if codes else None

    def range_among(self, variants: Array) -> tuple[float, float] | None:
        numbers = self._numbers[self._codes[variants[self._variants]]]
        return (float(np.nanmin(numbers)), float(np.nanmax(numbers))) if len(numbers) else None

    def _mask(self, chosen: Array) -> Array:
        variants = np.zeros(self._size, bool)
        variants[self._variants.compress(chosen.take(self._codes))] = True
        return variants

    def _dates_passing(self, asked: Comparison) -> Iterator[int]:
        compare = _TEXT_ORDERS.get(asked.operator, operator.eq)
        typed = [value.replace(" ", "T") for value in asked.values if _DATE.fullmatch(value)]
        if self._dates and not typed and len(self._dates) == len(self._values):
            raise InputError(f"{asked.text!r} needs a date, such as 2012, 2012-06 or 2012-06-30.")
        return (
            c
            for start in typed
            for c, day in self._dates.items()
            if compare(day[: len(start)], start)
        )

    @cached_property
    def _numbers(self) -> Array:
        def number(value: FieldValue) -> float:
            is_number = isinstance(value, Label | int | float) and not isinstance(value, bool)
            return as_number(value) if is_number else np.nan  # type: ignore[arg-type]

        return np.array(list(map(number, self._values)), np.float64)

    @cached_property
    def _by_key(self) -> dict[Hashable, list[int]]:
        codes: dict[Hashable, list[int]] = {}
        for code, value in enumerate(self._values):
            codes.setdefault(_key_of(value), []).append(code)
        return codes

    @cached_property
    def _texts(self) -> dict[int, str]:
        return {code: value for code, value in enumerate(self._values) if type(value) is str}

    @cached_property
    def _has_bars(self) -> bool:
        """Among ids such as auth0|123, a bar does not part two choices."""
        return any("|" in text for text in self._texts.values())

    @cached_property
    def _dates(self) -> dict[int, str]:
        return {c: _iso(value) for c, value in enumerate(self._values) if isinstance(value, date)}

    @cached_property
    def _words(self) -> dict[int, set[str]]:
        return {c: set(words_of(v)) for c, v in enumerate(self._values) if isinstance(v, Label)}


def _key_of(value: FieldValue) -> Hashable:
    if isinstance(value, Label | bool):
        return "label", folded(str(value))
    return composed(value) if isinstance(value, str) else value


def _keys_of_typed(text: str) -> list[Hashable]:
    """Whole numbers stay so, since long ids differ by less than a float can tell."""
    number = int(text) if re.fullmatch(r"-?\d{1,99}", text) else as_number(text)
    return [composed(text), ("label", folded(text)), number]


def _iso(day: date) -> str:
    """A time with a zone is compared in UTC."""
    if not isinstance(day, datetime):
        day = datetime(day.year, day.month, day.day)
    return (
        (day.astimezone(UTC) if day.tzinfo else day)
        .replace(tzinfo=None)
        .isoformat(timespec="microseconds")
    )
