"""The part of a shop's index that is published: the photos of its products, and no others."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from sketchspace.store.catalog.catalog import reading
from sketchspace.store.catalog.conditions import ShowsProduct
from sketchspace.store.catalog.photos import MOST_LISTED


@dataclass(frozen=True)
class Storefront:
    """It speaks of photos by their ids alone, so it gives away no file's name."""

    _folder: Path

    def shows_all(self, photo_ids: Iterable[str]) -> bool:
        with reading(self._folder) as catalog:
            found = map(catalog.photos.with_id, photo_ids)
            return all(copies and catalog.products.showing(copies[0].content) for copies in found)

    def random(self, count: int) -> list[str]:
        with reading(self._folder) as catalog:
            return [entry.id for entry in catalog.photos.random(count, [ShowsProduct()])]

    def summary(self) -> tuple[int, list[str]]:
        """How many photos it has, and their commonest tags."""
        with reading(self._folder) as catalog:
            shown = catalog.photos.paths_meeting(ShowsProduct())
            tags = catalog.photos.tag_counts(shown).most_common(MOST_LISTED)
        return len(shown), sorted(tag for tag, _ in tags)
