"""Products, the photos that show them, their variants' fields, and their texts."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from sketchspace.common.files import digest_of
from sketchspace.common.types import Array
from sketchspace.store.catalog.conditions import JOINS, Condition, all_of
from sketchspace.store.catalog.state import State, Tables
from sketchspace.store.database.rows import Row, put, verified

_OF_A_PRODUCT = ("variants", "product_photos", "product_digests", "product_texts")
_OTHERS = "NOT IN (SELECT value FROM json_each(?))"


class Variant(NamedTuple):
    """`record` is what a hit shows of it. A field may have several values."""

    record: Mapping[str, Any]
    fields: Mapping[str, Sequence[str | float]]


class Texts(NamedTuple):
    """A product in one language; in '' for the feed's own. Each label and each code is a line."""

    language: str
    title: str
    labels: str
    description: str
    codes: str = ""
    link: str | None = None


@dataclass(frozen=True)
class Product:
    """`record` is what a hit shows of it. `photos` are paths in the index."""

    record: Mapping[str, Any]
    photos: Sequence[str]
    variants: Sequence[Variant] = ()
    texts: Sequence[Texts] = ()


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
        kept = [stored[digest] for digest in stored.keys() & wanted]
        numbers, texts_before = self._besides(kept)
        gone = self._keep_only(kept)
        new = [digest for digest in wanted if digest not in stored]
        numbered = self._numbered([wanted[digest] for digest in new], numbers)
        offered = ((n, variant) for n, product in numbered for variant in product.variants)
        variants = list(zip(self._free("variants"), offered, strict=False))
        digests = ((n, digest) for (n, _), digest in zip(numbered, new, strict=True))
        self._db.executemany("INSERT INTO product_digests VALUES (?, ?)", digests)
        put(self._db, "products", ((n, json.dumps(p.record)) for n, p in numbered))
        put(self._db, "product_texts", texts := [(n, *t) for n, p in numbered for t in p.texts])
        if set(texts) != texts_before:
            state.update(word_cache=None)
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

    def record(self, product: int) -> dict[str, Any]:
        row = self._db.execute("SELECT * FROM products WHERE id = ?", (product,)).fetchone()
        return dict(json.loads(verified(row or (None,))[1]))

    def texts(self) -> Iterator[tuple[int, Texts]]:
        rows = self._db.execute("SELECT * FROM product_texts ORDER BY product")
        return ((product, Texts(*texts)) for product, *texts in map(verified, rows))

    def texts_in(self, language: str, product: int) -> Texts | None:
        query = "SELECT * FROM product_texts WHERE product = ? AND language = ?"
        row = self._db.execute(query, (product, language)).fetchone()
        return Texts(*verified(row)[1:]) if row else None

    def languages(self) -> dict[str, str]:
        """The language of each set of texts, by its key. The feed's own, at '', may be unknown."""
        return dict(json.loads(State(self._db)["languages"] or '{"": ""}'))

    def name_languages(self, own: str, others: Iterable[str]) -> bool:
        """Return whether they were others."""
        languages = {"": own} | {language: language for language in sorted(others)}
        if is_changed := languages != self.languages():
            State(self._db).update(languages=json.dumps(languages), word_cache=None)
        return is_changed

    def _besides(self, products: Sequence[int]) -> tuple[dict[str, int], set[Row]]:
        """The other products' numbers by their ids, and their texts."""
        kept = (json.dumps(products),)
        query = f"SELECT json_extract(record, '$.id'), id FROM products WHERE id {_OTHERS}"
        texts = self._db.execute(f"SELECT * FROM product_texts WHERE product {_OTHERS}", kept)
        return dict(self._db.execute(query, kept)), {row[:-1] for row in texts}

    def _numbered(
        self, products: Sequence[Product], before: dict[str, int]
    ) -> list[tuple[int, Product]]:
        """A product keeps its number, so that a new price leaves the word index as it is."""
        own = [before.pop(product.record.get("id", ""), None) for product in products]
        reserved = set(own)
        free = (number for number in self._free("products") if number not in reserved)
        return [(number or next(free), p) for number, p in zip(own, products, strict=True)]

    def _keep_only(self, products: Sequence[int]) -> int:
        """Delete the others, and return how many they were."""
        kept, others = (json.dumps(products),), _OTHERS
        for statement in (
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
