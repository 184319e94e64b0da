"""Conditions as users write them: FIELD OP VALUE."""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from sketchspace.common.names import as_number, composed
from sketchspace.common.spelling import either_spelling
from sketchspace.errors import InputError, LimitError
from sketchspace.shop.feeds.items import field_name
from sketchspace.shop.feeds.prices import price_of
from sketchspace.store.catalog.conditions import Condition, HasDetail, HasTag, InFolder, Not

ORDERS = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}
_CONDITION = re.compile(r"([^<>=!]+)(<=|>=|!=|==?|<|>)(.+)", re.DOTALL)
_AMOUNT = re.compile(
    r"\D{0,5}[\d.,'’\s]+[^\d\s<>=;]{0,4}"
)  # With no more than a currency beside it.
_MOST_CONDITIONS = _MOST_CHOICES = 32
_ANY_PRODUCT = "product"
_DETAILS = ("taken", "rating", "camera", "orientation", "width", "height")
_ORIENTATIONS = ("landscape", "portrait", "square")
_DATE = re.compile(r"\d{4}(-\d\d(-\d\d(T\d\d(:\d\d(:\d\d)?)?)?)?)?", re.ASCII)


@dataclass(frozen=True)
class Comparison:
    """A variant's field is, is not, or lies above or below, one of the values."""

    field: str
    operator: str
    values: tuple[str, ...]
    number: float | None = None


@dataclass(frozen=True)
class Filter:
    """`of_photos` must hold of the photo, and all `of_variants` of one of its variants."""

    of_photos: tuple[Condition, ...] = ()
    of_variants: tuple[Comparison, ...] = ()
    needs_product: bool = False

    def __bool__(self) -> bool:
        return bool(self.of_photos or self.needs_product)


def parse(
    conditions: Iterable[str],
    fields: Collection[str],
    folder: str | None = None,
    details: bool = False,
) -> Filter:
    """`fields` are the feed's that may be asked for; with `details`, so may what the files say."""
    of_files = _DETAILS if details else ()
    of_photos: list[Condition] = [InFolder((folder,))] if folder and folder.strip("/") else []
    of_variants, texts = [], [text.strip() for text in conditions if text.strip()]
    if len(texts) > _MOST_CONDITIONS:
        raise LimitError(f"The search is over the limit of {_MOST_CONDITIONS} conditions.")
    for text in texts:
        if text == _ANY_PRODUCT:
            continue
        if not (parts := _CONDITION.fullmatch(text)) or parts[3][0] in "<>=":
            raise InputError(f"A condition is FIELD OP VALUE, such as price<50, unlike {text!r}.")
        name, sign, value = field_name(parts[1]), parts[2].replace("==", "="), parts[3].strip()
        others = map(field_name, re.findall(r"[,;&\s](\w+)\s*(?:[<>=]|!=)", value))
        if any(other in (*fields, *of_files, "tag", "folder") for other in others):
            raise InputError(f"{text!r} holds several conditions; give each one by itself.")
        values = tuple(dict.fromkeys(filter(None, map(str.strip, [value, *value.split("|")]))))
        if len(values) > _MOST_CHOICES + 1:
            raise LimitError(f"A condition is over the limit of {_MOST_CHOICES} choices.")
        if name in ("tag", "folder"):
            if sign in ORDERS:
                raise InputError(f"{name} takes = or !=, unlike {text!r}.")
            typed = (composed(tag.encode(errors="replace").decode()).casefold() for tag in values)
            tags = tuple(spelling for tag in typed for spelling in either_spelling(tag))
            holds: Condition = HasTag(tags, details) if name == "tag" else InFolder(values)
            of_photos.append(holds if sign == "=" else Not(holds))
        elif name in fields:
            number = _number(name, value, text) if sign in ORDERS or name == "price" else None
            of_variants.append(Comparison(name, sign, values, number))
        elif name in of_files:
            choices = tuple(_detail(name, sign, v, text) for v in values if "|" not in v)
            if not choices:
                raise InputError(f"{text!r} needs a value.")
            holds = HasDetail(name, sign.removeprefix("!"), choices)
            of_photos.append(Not(holds) if sign == "!=" else holds)
        else:
            known = ", ".join(
                [*sorted({*fields, "tag", "folder"}), *(n for n in of_files if n not in fields)]
            )
            raise InputError(f"There is no field {parts[1].strip()!r}; the fields are {known}.")
    return Filter(tuple(of_photos), tuple(of_variants), bool(of_variants) or _ANY_PRODUCT in texts)


def _detail(name: str, sign: str, value: str, text: str) -> str | float:
    if name == "taken":
        with suppress(ValueError):
            if _DATE.fullmatch(date := value.replace(" ", "T")):
                datetime.fromisoformat(date + "2000-01-01T00:00:00"[len(date) :])
                return date
        raise InputError(f"{text!r} needs a date, such as 2012, 2012-06 or 2012-06-30.")
    if name not in ("camera", "orientation"):
        if (number := as_number(value)) != number:
            raise InputError(f"{text!r} needs a number to compare with.")
        return number
    if sign in ORDERS:
        raise InputError(f"{name} takes = or !=, unlike {text!r}.")
    if name == "camera":
        return composed(value.encode(errors="replace").decode())
    if value.lower() not in _ORIENTATIONS:
        raise InputError(f"An orientation is landscape, portrait or square, unlike {value!r}.")
    return value.lower()


def _number(name: str, value: str, text: str) -> float | None:
    if "|" in value and not re.search("[<>]", text):
        return None
    if (number := as_number(value)) == number:
        return number
    try:
        if name == "price" and _AMOUNT.fullmatch(value) and (price := price_of(value)):
            return price.amount
    except InputError as error:
        raise InputError(f"In {text!r}, {error}.") from None
    raise InputError(f"{text!r} needs a number to compare with.")
