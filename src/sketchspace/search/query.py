"""A request as the pipeline takes it: parts that score regions, and a filter."""

from dataclasses import dataclass, field

import numpy as np

from sketchspace.common.names import as_number
from sketchspace.common.types import Array
from sketchspace.search.parts import Part, Term
from sketchspace.store.catalog.conditions import Condition
from sketchspace.store.catalog.items import Scope

ORDERS = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}


@dataclass(frozen=True)
class Comparison:
    """A field is, is not, or lies above or below, one of the values. `text` is as it was typed.

    The first value is the whole of what was typed, and any others are its parts between bars.
    """

    field: str
    operator: str
    values: tuple[str, ...]
    text: str = ""

    @property
    def number(self) -> float | None:
        return number if (number := as_number(self.values[0])) == number else None


@dataclass(frozen=True)
class Filter:
    """`of_photos` must hold of the photo, and all `of_variants` of one variant of its item.

    With a `source`, only its items pass. A variant does not count at all if its scope has `lapsed`,
    or if it is one of the `unwanted` phrases.
    """

    of_photos: tuple[Condition, ...] = ()
    of_variants: tuple[Comparison, ...] = ()
    source: str | None = None
    lapsed: frozenset[Scope] = frozenset()
    unwanted: tuple[str, ...] = ()

    @property
    def needs_item(self) -> bool:
        return bool(self.of_variants or self.source)

    def __bool__(self) -> bool:
        return bool(self.of_photos or self.needs_item)


@dataclass(frozen=True)
class Query:
    """Parts to match, the one that gives the box first, and what else bears on the results.

    `words` may name a variant's colour, and `codes` its SKU. Neither the photos with the digests in
    `without_photos` nor the items with the numbers in `without_items` are found.
    With no parts, `newest` orders by date. `colours` are the shares in a photo that was given.
    """

    parts: tuple[Part, ...]
    k: int = 10
    offset: int = 0
    filter: Filter = field(default_factory=Filter)
    language: str = ""
    words: tuple[str, ...] = ()
    codes: tuple[str, ...] = ()
    without_photos: frozenset[bytes] = frozenset()
    without_items: frozenset[int] = frozenset()
    newest: bool = False
    colours: Array | None = field(default=None, compare=False)
    explain: bool = False

    @property
    def first(self) -> Part | None:
        """The first that ranks photos by what they show."""
        return next((part for part in self.parts if part.terms and part.sign > 0), None)

    @property
    def terms(self) -> list[Term]:
        return [term for part in self.parts for term in part.terms]
