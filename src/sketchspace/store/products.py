"""Products, the photos that show them, and their variants' fields."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sketchspace.store.rows import put
from sketchspace.store.state import Tables


@dataclass(frozen=True)
class Product:
    """`record` is what a hit shows of it. `photos` are paths in the index."""

    record: Mapping[str, Any]
    photos: Sequence[str]
    variants: Sequence[Mapping[str, str | float]] = ()


class Products(Tables):
    def replace(self, products: Iterable[Product]) -> None:
        for table in ("products", "product_photos", "fields"):
            self._db.execute(f"DELETE FROM {table}")
        for number, product in enumerate(products, start=1):
            put(self._db, "products", [(number, json.dumps(product.record))])
            put(self._db, "product_photos", [(os.fsencode(p), number) for p in product.photos])
            for variant, fields in enumerate(product.variants):
                put(self._db, "fields", [(number, variant, *field) for field in fields.items()])
