"""What a search asks for, and what it finds."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

from sketchspace.common.tables import split_tags
from sketchspace.common.types import Array
from sketchspace.errors import InputError
from sketchspace.imaging.boxes import WHOLE, Box
from sketchspace.store.conditions import Condition, InFolder


@dataclass(frozen=True)
class Query:
    """Embedded poses to match, and what else bears on the results.

    `tags` raise a photo, and `conditions` must hold of it. `without` is a photo's digest.
    """

    poses: Array
    k: int = 10
    tags: tuple[str, ...] = ()
    conditions: tuple[Condition, ...] = ()
    without: bytes | None = None

    @classmethod
    def of(
        cls,
        poses: Array,
        k: int,
        *,
        tags: str | Iterable[str] = (),
        folder: str | None = None,
        without: bytes | None = None,
    ) -> "Query":
        """From options as users give them."""
        if not isinstance(k, Integral) or k < 1:
            raise InputError(f"The number of results must be at least 1, not {k}.")
        words = split_tags(tags if isinstance(tags, str) else " ".join(tags))
        conditions = (InFolder(folder),) if folder and folder.strip("/") else ()
        return cls(poses, k, words, conditions, without)


@dataclass(frozen=True)
class Hit:
    """A photo found: its path within `Index.root`, its score, and a hash of its content.

    `box` is where it matched: x, y, width and height, as fractions of the upright photo.
    """

    path: str
    score: float
    id: str
    box: Box = WHOLE
    product: dict[str, Any] | None = field(default=None, hash=False)

    def as_record(self) -> dict[str, Any]:
        """The hit as the command line and the HTTP API both print it."""
        record = {"path": self.path, "score": round(self.score, 6), "id": self.id}
        return (
            record | {"box": list(self.box)} | ({"product": self.product} if self.product else {})
        )
