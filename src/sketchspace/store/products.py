"""Products, the photos that show them, their variants' fields, and their texts."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from sketchspace.common.files import digest_of
from sketchspace.common.types import Array
from sketchspace.store.conditions import JOINS, Condition, all_of
from sketchspace.store.rows import put, verified
from sketchspace.store.state import State, Tables

_TITLE_WEIGHT = 5.0
_OF_A_PRODUCT = ("variants", "product_photos", "product_digests")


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
        """Write those that differ, and return whether any did. `fields` sums up each field."""
        state, wanted = State(self._db), {digest_of(ascii(p).encode()): p for p in products}
        stored = dict(self._db.execute("SELECT digest, product FROM product_digests"))
        gone = self._keep_only([stored[digest] for digest in stored.keys() & wanted])
        new = [digest for digest in wanted if digest not in stored]
        numbered = list(zip(self._free("products"), map(wanted.__getitem__, new), strict=False))
        offered = ((n, variant) for n, product in numbered for variant in product.variants)
        variants = list(zip(self._free("variants"), offered, strict=False))
        digests = ((n, digest) for (n, _), digest in zip(numbered, new, strict=True))
        self._db.executemany("INSERT INTO product_digests VALUES (?, ?)", digests)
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
        self._db.executemany(
            """INSERT INTO product_search (rowid, title, body)
            SELECT id, title, body FROM product_texts WHERE id = ?""",
            ((n,) for n, _ in numbered),
        )
        changed = bool(gone or new) or state["fields"] != json.dumps(fields)
        state.update(products=len(products), fields=json.dumps(fields))
        return changed

    def last_id(self) -> int:
        return int(self._value("SELECT max(id) FROM products") or 0)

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

    def _keep_only(self, products: Sequence[int]) -> int:
        """Delete the others, and return how many they were."""
        kept, others = (json.dumps(products),), "NOT IN (SELECT value FROM json_each(?))"
        for statement in (
            f"""INSERT INTO product_search (product_search, rowid, title, body)
            SELECT 'delete', id, title, body FROM product_texts WHERE id {others}""",
            f"DELETE FROM product_texts WHERE id {others}",
            f"DELETE FROM fields WHERE variant IN (SELECT id FROM variants WHERE product {others})",
            *(f"DELETE FROM {table} WHERE product {others}" for table in _OF_A_PRODUCT),
        ):
            self._db.execute(statement, kept)
        return self._db.execute(f"DELETE FROM products WHERE id {others}", kept).rowcount

    def _free(self, table: str) -> Iterator[int]:
        """Numbers index arrays, so those that have fallen free are used again."""
        taken = {number for (number,) in self._db.execute(f"SELECT id FROM {table}")}
        return (number for number in count(1) if number not in taken)

    def _numbers(self, query: str, *parameters: object) -> Array:
        return np.fromiter(self._db.execute(query, parameters), (np.int32, 2)).T.copy()
