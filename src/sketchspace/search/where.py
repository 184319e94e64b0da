"""Conditions as users write them: FIELD OP VALUE."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np

from sketchspace.common.names import as_number, composed
from sketchspace.errors import InputError, LimitError
from sketchspace.feeds.items import field_name
from sketchspace.feeds.prices import price_of
from sketchspace.store.conditions import Condition, HasTag, InFolder, Not

ORDERS = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}
_CONDITION = re.compile(r"([^<>=!]+)(<=|>=|!=|==?|<|>)(.+)", re.DOTALL)
_AMOUNT = re.compile(
    r"\D{0,5}[\d.,'’\s]+[^\d\s<>=;]{0,4}"
)  # With no more than a currency beside it.
_MOST_CONDITIONS = _MOST_CHOICES = 32
_ANY_PRODUCT = "product"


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


def parse(conditions: Iterable[str], fields: Collection[str], folder: str | None = None) -> Filter:
    """`fields` are the feed's that may be asked for."""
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
        if any(other in (*fields, "tag", "folder") for other in others):
            raise InputError(f"{text!r} holds several conditions; give each one by itself.")
        values = tuple(dict.fromkeys(filter(None, map(str.strip, [value, *value.split("|")]))))
        if len(values) > _MOST_CHOICES + 1:
            raise LimitError(f"A condition is over the limit of {_MOST_CHOICES} choices.")
        if name in ("tag", "folder"):
            if sign in ORDERS:
                raise InputError(f"{name} takes = or !=, unlike {text!r}.")
            tags = tuple(
                composed(tag.encode(errors="replace").decode()).casefold() for tag in values
            )
            holds: Condition = HasTag(tags) if name == "tag" else InFolder(values)
            of_photos.append(holds if sign == "=" else Not(holds))
        elif name in fields:
            number = _number(name, value, text) if sign in ORDERS or name == "price" else None
            of_variants.append(Comparison(name, sign, values, number))
        else:
            known = ", ".join(sorted({*fields, "tag", "folder"}))
            raise InputError(f"There is no field {parts[1].strip()!r}; the fields are {known}.")
    return Filter(tuple(of_photos), tuple(of_variants), bool(of_variants) or _ANY_PRODUCT in texts)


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
