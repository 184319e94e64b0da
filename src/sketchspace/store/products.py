"""Products, the photos that show them, their variants' fields, and their texts."""

import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from sketchspace.common.types import Array
from sketchspace.store.conditions import JOINS, Condition, all_of
from sketchspace.store.rows import put, verified
from sketchspace.store.state import State, Tables

_TITLE_WEIGHT = 5.0


class Variant(NamedTuple):
    """`record` is what a hit shows of it. A field may have several values."""

    record: Mapping[str, Any]
    fields: Mapping[str, Sequence[str | float]]


@dataclass(frozen=True)
class Product:
    """`record` is what a hit shows of it. `photos` are paths in the index."""

    record: Mapping[str, Any]
    photos: Sequence[str]
    variants: Sequence[Variant] = ()
    text: str = ""


class Column(NamedTuple):
    """A field's distinct values, and for each of its rows the variant and which value it has."""

    values: list[Any]
    variants: Array
    codes: Array


class Products(Tables):
    def replace(self, products: Sequence[Product], fields: Mapping[str, Any]) -> bool:
        """Return whether that changed any. `fields` sums up each field, for `fields()`."""
        state, digest = State(self._db), hashlib.sha256(repr(fields).encode(errors="replace"))
        for product in products:
            digest.update(ascii(product).encode())
        if state["feed"] == digest.hexdigest():
            return False
        for table in ("products", "product_photos", "variants", "fields", "product_texts"):
            self._db.execute(f"DELETE FROM {table}")
        numbered = list(enumerate(products, start=1))
        variants = list(enumerate(((n, v) for n, p in numbered for v in p.variants), start=1))
        put(self._db, "products", ((n, json.dumps(p.record)) for n, p in numbered))
        put(self._db, "product_texts", ((n, p.record.get("title"), p.text) for n, p in numbered))
        put(
            self._db, "product_photos", ((os.fsencode(f), n) for n, p in numbered for f in p.photos)
        )
        put(self._db, "variants", ((n, of, json.dumps(v.record)) for n, (of, v) in variants))
        rows = (
            (name, number, value)
            for number, (_, variant) in variants
            for name, values in variant.fields.items()
            for value in values
        )
        put(self._db, "fields", rows)
        self._db.execute("INSERT INTO product_search (product_search) VALUES ('rebuild')")
        state.update(feed=digest.hexdigest(), products=len(products), fields=json.dumps(fields))
        return True

    def count(self) -> int:
        return int(State(self._db)["products"] or 0)

    def fields(self) -> dict[str, Any]:
        return dict(json.loads(State(self._db)["fields"] or "{}"))

    def column(self, name: str) -> Column:
        codes: dict[object, int] = {}
        found = self._db.execute("SELECT * FROM fields WHERE name = ?", (name,))
        rows = ((row[1], codes.setdefault(row[2], len(codes))) for row in map(verified, found))
        variants, coded = np.fromiter(rows, (np.int32, 2)).T.copy()
        return Column(list(codes), variants, coded)

    def owners(self) -> Array:
        """Each variant's product, indexed by number; 0 where there is no such variant."""
        variants, products = self._numbers("SELECT id, product FROM variants")
        owners = np.zeros(variants.max(initial=0) + 1, np.int32)
        owners[variants] = products
        return owners

    def links(self, conditions: Sequence[Condition] = ()) -> Array:
        """Two rows: regions of the photos that meet the conditions, and the products they show."""
        where, parameters = all_of(conditions)
        query = f"""SELECT regions.id, shown.product FROM photos JOIN regions USING (content)
            {JOINS} WHERE shown.product IS NOT NULL AND {where}"""
        return self._numbers(query, *parameters)

    def variants(self, product: int) -> dict[int, dict[str, Any]]:
        rows = self._db.execute("SELECT * FROM variants WHERE product = ?", (product,))
        return {row[0]: json.loads(verified(row)[2]) for row in rows}

    def showing(self, content: int) -> set[int]:
        query = "SELECT product FROM photos JOIN product_photos USING (path) WHERE content = ?"
        return {product for (product,) in self._db.execute(query, (content,))}

    def matching(self, words: Sequence[str]) -> dict[int, float]:
        """The products whose texts hold any of the words, with BM25 scores above 0."""
        phrases = " OR ".join('"{}"'.format(word.replace('"', '""')) for word in words)
        query = f"""SELECT rowid, -bm25(product_search, {_TITLE_WEIGHT}, 1) FROM product_search
            WHERE product_search MATCH ?"""
        return dict(self._db.execute(query, (phrases,))) if words else {}

    def _numbers(self, query: str, *parameters: object) -> Array:
        return np.fromiter(self._db.execute(query, parameters), (np.int32, 2)).T.copy()
