"""What a library adds to a search: filters on metadata, stacks, and marks on offline photos."""

import re
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import cached_property

from sketchspace.common.names import as_number, composed
from sketchspace.errors import InputError
from sketchspace.library.disks import Disks
from sketchspace.library.stacks import Stacks
from sketchspace.search.hooks import Hooks
from sketchspace.search.query import ORDERS, Comparison, Query
from sketchspace.search.results import Hit
from sketchspace.store.catalog.conditions import Condition, HasDetail, Not
from sketchspace.store.catalog.details import PHOTO_FIELDS
from sketchspace.store.catalog.vectors import Place

_ORIENTATIONS = ("landscape", "portrait", "square")
_DATE = re.compile(r"\d{4}(-\d\d(-\d\d(T\d\d(:\d\d(:\d\d)?)?)?)?)?", re.ASCII)


class LibraryHooks(Hooks):
    @property
    def fields(self) -> tuple[str, ...]:
        return PHOTO_FIELDS if self.request.details else ()

    def filter(self, asked: Comparison, is_of_items: bool) -> Condition | Comparison:
        if is_of_items or asked.field not in self.fields:
            return asked
        choices = tuple(_value(asked, value) for value in asked.values if "|" not in value)
        if not choices:
            raise InputError(f"{asked.text!r} needs a value.")
        holds = HasDetail(asked.field, asked.operator.removeprefix("!"), choices)
        return Not(holds) if asked.operator == "!=" else holds

    def group(self, place: Place) -> Hashable | None:
        return self._stacks.of(place.path)[0] if self.request.stack else None

    def decorate(self, hit: Hit, place: Place, query: Query) -> Hit:
        path = place.path
        if self.request.stack:
            hit, path = self._stacked(hit, path, query)
        if self.request.details and not place.item and (detail := self.catalog.details.at(path)):
            hit = replace(hit, fields=detail.fields)
        return replace(hit, offline=True) if self._is_offline(path) else hit

    def _stacked(self, hit: Hit, path: bytes, query: Query) -> tuple[Hit, bytes]:
        """With its stack, and the path that leads it. A copy is of no use while it is offline."""
        photos, shown = self.catalog.photos, self.catalog.folders.shown
        others = [p for p in self._stacks.of(path) if p != path]
        others = [p for p in others if photos.meets(p, query.filter.of_photos)]
        here = self._stacks.by_size([p for p in others if not self._is_offline(p)])
        leaders = [look for look in here if look.digest not in query.without_photos]
        if leaders and self._is_offline(path):
            leader = min(leaders, key=lambda look: look.digest.hex() != hit.id)
            others = [path, *(p for p in others if p != leader.path)]
            path = leader.path
            hit = replace(hit, path=shown(path), key=shown(path), id=leader.digest.hex())
        if here and self._stacks.is_far_larger(here[0], path):
            hit = replace(hit, largest={"path": shown(here[0].path), "id": here[0].digest.hex()})
        return replace(hit, stack=tuple(map(shown, [path, *others]))), path

    def _is_offline(self, path: bytes) -> bool:
        return self.request.details and bool(
            self._disks.offline_place(self.catalog.folders.file(path))
        )

    @cached_property
    def _disks(self) -> Disks:
        return Disks(self.catalog)

    @cached_property
    def _stacks(self) -> Stacks:
        catalog = self.catalog
        return self.snapshot.kept("stacks", lambda: Stacks(catalog.home, catalog.details.looks()))


def _value(asked: Comparison, value: str) -> str | float:
    if asked.field == "taken":
        with suppress(ValueError):
            if _DATE.fullmatch(date := value.replace(" ", "T")):
                datetime.fromisoformat(date + "2000-01-01T00:00:00"[len(date) :])
                return date
        raise InputError(f"{asked.text!r} needs a date, such as 2012, 2012-06 or 2012-06-30.")
    if asked.field not in ("camera", "orientation"):
        if (number := as_number(value)) != number:
            raise InputError(f"{asked.text!r} needs a number to compare with.")
        return number
    if asked.operator in ORDERS:
        raise InputError(f"{asked.field} takes = or !=, unlike {asked.text!r}.")
    if asked.field == "camera":
        return composed(value.encode(errors="replace").decode())
    if value.lower() not in _ORIENTATIONS:
        raise InputError(f"An orientation is landscape, portrait or square, unlike {value!r}.")
    return value.lower()
