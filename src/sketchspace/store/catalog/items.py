"""Items: their photos, their texts, and their variants' fields."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from sketchspace.common.files import digest_of
from sketchspace.common.types import Array
from sketchspace.store.catalog.conditions import JOINS, Condition, all_of
from sketchspace.store.catalog.texts import Documents, Texts
from sketchspace.store.database.rows import Tables

_AMONG = "IN (SELECT value FROM json_each(?))"


class Label(str):
    """Text that people typed. A filter ignores its case, and may read it as a number."""


FieldValue = str | int | float | bool | date | datetime


class Scope(NamedTuple):
    """When a variant holds, in seconds since 1970, and in which languages. None is no limit."""

    since: float | None = None
    until: float | None = None
    languages: tuple[str, ...] | None = None

    def holds(self, now: float, language: str) -> bool:
        has_begun = self.since is None or self.since <= now
        has_ended = self.until is not None and self.until <= now
        return (
            has_begun and not has_ended and (self.languages is None or language in self.languages)
        )


class Variant(NamedTuple):
    """One set of an item's fields, each with any number of values. `record` is its source's."""

    record: Mapping[str, Any]
    fields: Mapping[str, Sequence[FieldValue]]
    scope: Scope = Scope()


@dataclass(frozen=True)
class StoredItem:
    """`photos` are stored paths. `record` is whatever its source needs to show it."""

    key: str
    record: Mapping[str, Any]
    photos: Sequence[bytes]
    variants: Sequence[Variant] = ()
    texts: Sequence[Texts] = ()


class ItemRow(NamedTuple):
    """`record` is JSON."""

    number: int
    source: str
    key: str
    record: str


class Column(NamedTuple):
    """A field's distinct values, and for each of its rows the variant and which value it has."""

    values: list[FieldValue]
    variants: Array
    codes: Array


def to_json(value: object) -> str:
    """JSON in which dates keep their type."""
    return json.dumps(value, default=lambda day: {f"${type(day).__name__}": day.isoformat()})


def from_json(text: str | bytes) -> Any:
    def restored(mapping: dict[str, Any]) -> object:
        for name, kind in (("$datetime", datetime), ("$date", date)):
            if name in mapping:
                return kind.fromisoformat(mapping[name])
        return mapping

    return json.loads(text, object_hook=restored)


class Items(Tables):
    def replace(
        self, source: str, items: Sequence[StoredItem], keys: Collection[str] | None = None
    ) -> bool:
        """Put these in place of the source's items with those `keys`, or of all of them.

        It writes only those that differ, and returns whether any did. An item keeps its number, so
        that a new price leaves the text index as it is.
        """
        wanted = {digest_of(ascii((source, item)).encode()): item for item in items}
        query = f"""SELECT id, key, digest FROM items LEFT JOIN item_digests ON item = id
            WHERE source = ? AND {"? IS NULL" if keys is None else f"key {_AMONG}"}"""
        stored = self._db.execute(query, (source, None if keys is None else json.dumps([*keys])))
        outdated = [row[:2] for row in stored.fetchall() if wanted.pop(row[2], None) is None]
        texts = self._delete([number for number, _ in outdated])
        former = {key: number for number, key in outdated}
        own = [former.pop(item.key, None) for item in wanted.values()]
        free = self._free("items", set(own))
        numbered = [
            (number or next(free), *new) for number, new in zip(own, wanted.items(), strict=True)
        ]
        self._insert(source, numbered)
        texts ^= {(number, *row[:-1]) for number, _, item in numbered for row in item.texts}
        Documents.of(self).mark_stale("items", {row[0] for row in texts})
        return bool(outdated or numbered)

    def count(self) -> int:
        return self._db.count("items")

    def last_number(self) -> int:
        return int(self._db.value("SELECT max(id) FROM items") or 0)

    def numbers(self, source: str) -> Array:
        return self._db.numbers("SELECT id FROM items WHERE source = ?", source)

    def get(self, number: int) -> ItemRow:
        return ItemRow(*self._db.required("items WHERE id = ?", number))

    def with_key(self, source: str, key: str) -> ItemRow | None:
        row = self._db.row("items WHERE source = ? AND key = ?", source, key)
        return ItemRow(*row) if row else None

    def findable(self, source: str) -> set[str]:
        """The keys of the source's items that have a searchable photo."""
        query = """SELECT key FROM items JOIN item_photos ON item = id JOIN photos USING (path)
            WHERE source = ?"""
        return set(self._db.values(query, source))

    def photos(self, source: str) -> dict[str, list[bytes]]:
        """By key, the stored paths of the source's items, whether or not those are searchable."""
        query = "SELECT key, path FROM item_photos JOIN items ON id = item WHERE source = ?"
        paths: dict[str, list[bytes]] = {}
        for key, path in self._db.execute(query, (source,)):
            paths.setdefault(key, []).append(path)
        return paths

    def members(
        self, conditions: Sequence[Condition] = ()
    ) -> list[tuple[int | None, bytes, bytes]]:
        """The item, path and digest of the photos that meet the conditions; no item if alone."""
        where, parameters = all_of(conditions)
        query = f"""SELECT shown.item, photos.path, digest FROM photos {JOINS}
            JOIN contents ON id = photos.content WHERE {where} ORDER BY shown.rowid, photos.path"""
        return self._db.execute(query, parameters).fetchall()

    def photo_ids(self, number: int) -> list[str]:
        query = """SELECT digest FROM item_photos JOIN photos USING (path)
            JOIN contents ON id = content WHERE item = ? ORDER BY item_photos.rowid"""
        return [digest.hex() for digest in self._db.values(query, number)]

    def showing(self, content: int, source: str | None = None) -> set[int]:
        """The items that have a photo with this content."""
        query = """SELECT id FROM photos JOIN item_photos USING (path) JOIN items ON id = item
            WHERE content = ? AND source = ifnull(?, source)"""
        return set(self._db.values(query, content, source))

    def links(self, conditions: Sequence[Condition] = ()) -> Array:
        """Two rows: regions of the photos that meet the conditions, and the items they show."""
        where, parameters = all_of(conditions)
        query = f"""SELECT regions.id, shown.item FROM photos JOIN regions USING (content)
            {JOINS} WHERE shown.item IS NOT NULL AND {where}"""
        return self._pairs(query, *parameters)

    def texts_in(self, language: str, number: int) -> Texts | None:
        row = self._db.row("item_texts WHERE item = ? AND language = ?", number, language)
        return Texts(*row[1:]) if row else None

    def variants(self, number: int) -> dict[int, dict[str, Any]]:
        """The records of an item's variants, by number."""
        rows = self._db.rows("variants WHERE item = ?", number)
        return {variant: json.loads(record) for variant, _, record in rows}

    def owners(self) -> Array:
        """Each variant's item, indexed by number; 0 where there is no such variant."""
        variants, items = self._pairs("SELECT id, item FROM variants")
        owners = np.zeros(variants.max(initial=0) + 1, np.int32)
        owners[variants] = items
        return owners

    def scopes(self) -> dict[Scope, list[int]]:
        """The variants that do not hold always and everywhere."""
        variants: dict[Scope, list[int]] = {}
        for number, since, until, languages in self._db.rows("scopes"):
            scope = Scope(since, until, languages and tuple(json.loads(languages)))
            variants.setdefault(scope, []).append(number)
        return variants

    def field_names(self) -> list[str]:
        return self._db.values("SELECT DISTINCT name FROM fields")

    def column(self, name: str) -> Column:
        codes: dict[Any, int] = {}
        found = self._db.rows("fields WHERE name = ?", name)
        rows = ((row[1], codes.setdefault(row[2], len(codes))) for row in found)
        variants, coded = np.fromiter(rows, (np.int32, 2)).T.copy()
        return Column(list(map(_read, codes)), variants, coded)

    def _delete(self, numbers: Sequence[int]) -> set[tuple[Any, ...]]:
        """Return the rows of texts that they had."""
        if not numbers:
            return set()
        given = (json.dumps(numbers),)
        texts = self._db.execute(f"SELECT * FROM item_texts WHERE item {_AMONG}", given).fetchall()
        for table in ("fields", "scopes"):
            variants = f"SELECT id FROM variants WHERE item {_AMONG}"
            self._db.execute(f"DELETE FROM {table} WHERE variant IN ({variants})", given)
        for table in ("variants", "item_photos", "item_digests", "item_texts"):
            self._db.execute(f"DELETE FROM {table} WHERE item {_AMONG}", given)
        self._db.execute(f"DELETE FROM items WHERE id {_AMONG}", given)
        return {row[:-1] for row in texts}

    def _insert(self, source: str, numbered: Sequence[tuple[int, bytes, StoredItem]]) -> None:
        db, items = self._db, {number: item for number, _, item in numbered}.items()
        db.insert("item_digests", (row[:2] for row in numbered))
        db.put("items", ((n, source, item.key, to_json(item.record)) for n, item in items))
        db.put("item_texts", ((n, *row[:-1]) for n, item in items for row in item.texts))
        db.put("item_photos", ((path, n) for n, item in items for path in item.photos))
        free = self._free("variants")
        variants = [(next(free), n, variant) for n, item in items for variant in item.variants]
        db.put("variants", ((n, item, json.dumps(v.record)) for n, item, v in variants))
        scopes = ((n, *v.scope) for n, _, v in variants if v.scope != Scope())
        db.put("scopes", ((*row, None if of is None else json.dumps(of)) for *row, of in scopes))
        fields = (
            (name, number, _stored(value))
            for number, _, variant in variants
            for name, values in variant.fields.items()
            for value in values
        )
        db.put("fields", fields)

    def _free(self, table: str, reserved: Collection[int | None] = ()) -> Iterator[int]:
        """Numbers index arrays, so those that have fallen free are used again."""
        taken = set(self._db.values(f"SELECT id FROM {table}"))
        return (number for number in count(1) if number not in taken and number not in reserved)

    def _pairs(self, query: str, *parameters: object) -> Array:
        return np.fromiter(self._db.execute(query, parameters), (np.int32, 2)).T.copy()


def _stored(value: FieldValue) -> str | float | bytes:
    if isinstance(value, Label):
        return str(value)
    return value if isinstance(value, float) else to_json(value).encode()


def _read(stored: str | float | bytes) -> FieldValue:
    if isinstance(stored, str):
        return Label(stored)
    value: FieldValue = from_json(stored) if isinstance(stored, bytes) else stored
    return value
