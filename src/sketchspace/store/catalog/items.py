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
from sketchspace.store.catalog.state import Tables
from sketchspace.store.catalog.texts import Documents, Texts
from sketchspace.store.database.rows import put, verified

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
        return int(self._value("SELECT count(*) FROM items"))

    def last_number(self) -> int:
        return int(self._value("SELECT max(id) FROM items") or 0)

    def numbers(self, source: str) -> Array:
        rows = self._db.execute("SELECT id FROM items WHERE source = ?", (source,))
        return np.fromiter((row[0] for row in rows), np.int64)

    def get(self, number: int) -> ItemRow:
        row = self._db.execute("SELECT * FROM items WHERE id = ?", (number,)).fetchone()
        return ItemRow(*verified(row or (None,)))

    def with_key(self, source: str, key: str) -> ItemRow | None:
        query = "SELECT id FROM items WHERE source = ? AND key = ?"
        return self.get(number) if (number := self._value(query, source, key)) else None

    def findable(self, source: str) -> set[str]:
        """The keys of the source's items that have a searchable photo."""
        query = """SELECT key FROM items JOIN item_photos ON item = id JOIN photos USING (path)
            WHERE source = ?"""
        return {key for (key,) in self._db.execute(query, (source,))}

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
        return [digest.hex() for (digest,) in self._db.execute(query, (number,))]

    def showing(self, content: int, source: str | None = None) -> set[int]:
        """The items that have a photo with this content."""
        query = """SELECT id FROM photos JOIN item_photos USING (path) JOIN items ON id = item
            WHERE content = ? AND source = ifnull(?, source)"""
        return {number for (number,) in self._db.execute(query, (content, source))}

    def links(self, conditions: Sequence[Condition] = ()) -> Array:
        """Two rows: regions of the photos that meet the conditions, and the items they show."""
        where, parameters = all_of(conditions)
        query = f"""SELECT regions.id, shown.item FROM photos JOIN regions USING (content)
            {JOINS} WHERE shown.item IS NOT NULL AND {where}"""
        return self._pairs(query, *parameters)

    def texts_in(self, language: str, number: int) -> Texts | None:
        query = "SELECT * FROM item_texts WHERE item = ? AND language = ?"
        row = self._db.execute(query, (number, language)).fetchone()
        return Texts(*verified(row)[1:]) if row else None

    def variants(self, number: int) -> dict[int, dict[str, Any]]:
        """The records of an item's variants, by number."""
        rows = self._db.execute("SELECT * FROM variants WHERE item = ?", (number,))
        return {row[0]: json.loads(verified(row)[2]) for row in rows}

    def owners(self) -> Array:
        """Each variant's item, indexed by number; 0 where there is no such variant."""
        variants, items = self._pairs("SELECT id, item FROM variants")
        owners = np.zeros(variants.max(initial=0) + 1, np.int32)
        owners[variants] = items
        return owners

    def scopes(self) -> dict[Scope, list[int]]:
        """The variants that do not hold always and everywhere."""
        variants: dict[Scope, list[int]] = {}
        rows = map(verified, self._db.execute("SELECT * FROM scopes"))
        for number, since, until, languages in rows:
            scope = Scope(since, until, languages and tuple(json.loads(languages)))
            variants.setdefault(scope, []).append(number)
        return variants

    def field_names(self) -> list[str]:
        return [name for (name,) in self._db.execute("SELECT DISTINCT name FROM fields")]

    def column(self, name: str) -> Column:
        codes: dict[Any, int] = {}
        found = self._db.execute("SELECT * FROM fields WHERE name = ?", (name,))
        rows = ((row[1], codes.setdefault(row[2], len(codes))) for row in map(verified, found))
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
        db.executemany("INSERT INTO item_digests VALUES (?, ?)", (row[:2] for row in numbered))
        put(db, "items", ((n, source, item.key, to_json(item.record)) for n, item in items))
        put(db, "item_texts", ((n, *row[:-1]) for n, item in items for row in item.texts))
        put(db, "item_photos", ((path, n) for n, item in items for path in item.photos))
        free = self._free("variants")
        variants = [(next(free), n, variant) for n, item in items for variant in item.variants]
        put(db, "variants", ((n, item, json.dumps(v.record)) for n, item, v in variants))
        scopes = ((n, *v.scope) for n, _, v in variants if v.scope != Scope())
        put(db, "scopes", ((*row, None if of is None else json.dumps(of)) for *row, of in scopes))
        fields = (
            (name, number, _stored(value))
            for number, _, variant in variants
            for name, values in variant.fields.items()
            for value in values
        )
        put(db, "fields", fields)

    def _free(self, table: str, reserved: Collection[int | None] = ()) -> Iterator[int]:
        """Numbers index arrays, so those that have fallen free are used again."""
        taken = {number for (number,) in self._db.execute(f"SELECT id FROM {table}")}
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
