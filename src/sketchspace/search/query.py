"""What a search asks for, and what it finds."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from sketchspace.imaging.boxes import WHOLE, Box
from sketchspace.search.parts import Part, Term
from sketchspace.search.where import Filter


@dataclass(frozen=True)
class Query:
    """Parts to match, the one that gives the box first, and what else bears on the results.

    `words` may name a variant's colour, and `codes` its SKU. `without` has photos' digests:
    neither they nor the `without_products` are found.
    """

    parts: tuple[Part, ...]
    k: int = 10
    offset: int = 0
    words: tuple[str, ...] = ()
    filter: Filter = field(default_factory=Filter)
    without: frozenset[bytes] = frozenset()
    without_products: frozenset[int] = frozenset()
    stack: bool = False
    codes: tuple[str, ...] = ()
    language: str = ""

    @property
    def first(self) -> Part | None:
        """The first that ranks photos by what they show."""
        return next((part for part in self.parts if part.terms and part.sign > 0), None)

    @property
    def terms(self) -> list[Term]:
        return [term for part in self.parts for term in part.terms]


@dataclass(frozen=True)
class Hit:
    """A photo found: its path within `Index.root`, its score, and a hash of its content.

    `box` is where it matched: x, y, width and height, as fractions of the upright photo. `boxes`
    has one for each thing drawn, or photo given; with several, `box` goes round them all.
    `stack`, if asked for, has its own path and those that it stands for, and `largest` the path
    and id of any with far more pixels. An `offline` photo is on a disk that is not connected.
    """

    path: str
    score: float
    id: str
    box: Box = WHOLE
    product: dict[str, Any] | None = field(default=None, hash=False)
    stack: tuple[str, ...] = ()
    offline: bool = False
    largest: dict[str, str] | None = field(default=None, hash=False)
    boxes: tuple[Box, ...] = ()

    def as_record(self) -> dict[str, Any]:
        """The hit as the command line and the HTTP API both print it."""
        record = {"path": self.path, "score": round(self.score, 6), "id": self.id}
        extras: dict[str, Any] = {
            "product": self.product,
            "boxes": list(map(list, self.boxes)),
            "stack": list(self.stack),
            "offline": self.offline,
        }
        extras["largest"] = self.largest
        return record | {"box": list(self.box)} | {n: value for n, value in extras.items() if value}


class Hits(list[Hit]):
    """The hits, best first. `warnings` name whatever in the query the index does not know.

    They are `weak` if none matches well, which the first warning then says.
    `things` are those of the sketch, in the order of the
    `boxes`: each has its `box` in `Index.lines`, and any `strokes` by number. `wash` is the colour
    that the sketch is shaded with.
    """

    def __init__(self, hits: Iterable[Hit] = (), warnings: Iterable[str] = ()) -> None:
        super().__init__(hits)
        self.warnings = list(warnings)
        self.weak = False
        self.things: list[dict[str, Any]] = []
        self.wash: str | None = None

    def as_record(self) -> dict[str, Any]:
        """What they say of the query, for the command line and the HTTP API."""
        facts = {"weak": self.weak, "things": self.things, "wash": self.wash}
        return {name: value for name, value in facts.items() if value}
