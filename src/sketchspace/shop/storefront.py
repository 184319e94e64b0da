"""The part of a shop's index that is published: the photos of its products, and no others."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from sketchspace.shop.settings import SOURCE, ShopState
from sketchspace.store.catalog.catalog import reading
from sketchspace.store.catalog.conditions import ShowsItem
from sketchspace.store.catalog.photos import MOST_LISTED

_PUBLISHED = [ShowsItem(SOURCE)]


@dataclass(frozen=True)
class Storefront:
    """What a feed has published. It knows photos by id alone, so it gives away no file's name."""

    _home: Path

    @classmethod
    def of(cls, home: Path) -> "Storefront | None":
        with reading(home) as catalog:
            return None if ShopState.of(catalog).products is None else cls(home)

    def shows_all(self, photo_ids: Iterable[str]) -> bool:
        with reading(self._home) as catalog:
            found = map(catalog.photos.with_id, photo_ids)
            return all(same and catalog.items.showing(same[0].content, SOURCE) for same in found)

    def random(self, count: int) -> list[str]:
        with reading(self._home) as catalog:
            return [entry.id for entry in catalog.photos.random(count, _PUBLISHED)]

    def summary(self) -> tuple[int, list[str]]:
        """How many photos it has, and their commonest tags."""
        with reading(self._home) as catalog:
            tags = catalog.photos.tag_counts(_PUBLISHED).most_common(MOST_LISTED)
            return len(catalog.photos.meeting(_PUBLISHED)), sorted(tag for tag, _ in tags)
