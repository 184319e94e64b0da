"""One product: finding it by its id, and what a hit shows of it."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from sketchspace.common.types import Array
from sketchspace.errors import NotFoundError
from sketchspace.search.product_words import words_in
from sketchspace.search.snapshot import Snapshot
from sketchspace.store.caches.text_index import Kind, Reading, code_of, words_of
from sketchspace.store.catalog.catalog import Catalog

Record = dict[str, Any]

_MOST_WITH_ONE_CODE = 100


class Shown(NamedTuple):
    """A product as a hit gives it, and the id of the photo that goes with it."""

    product: Record
    photo: str


class Display:
    """Each mask narrows a product's variants, as do the `codes`, unless that would leave none."""

    def __init__(
        self, catalog: Catalog, masks: Sequence[Array], codes: Sequence[str], language: str
    ) -> None:
        self._catalog, self._language = catalog, language
        self._currency = catalog.state["currency"] or None
        self._tests: list[Callable[[int, Record], bool]] = [
            *(lambda number, _, mask=mask: mask[number] for mask in masks),
            *[lambda _, variant: _has_code(variant, codes)] * bool(codes),
        ]

    def shown(self, number: int, product: Record, photo: str, is_ranked: bool) -> Shown:
        """Where nothing ranks a product's photos, it shows its first."""
        main = product.pop("photos")
        variants = (
            self._catalog.products.variants(number) if self._tests or photo not in main else {}
        )
        asked = self._asked(variants)
        if asked:
            prices = [variant["price"] for variant in asked if variant["price"] is not None]
            cheapest = next(v for v in asked if v["price"] == min(prices, default=None))
            product |= {
                name: cheapest[name] for name in cheapest if name not in ("photos", "codes")
            }
            product["price_max"] = max(prices, default=None)
        own = [variant["photos"] for variant in asked]
        suited = [one for photos in own for one in photos] if all(own) else []
        suited = suited if is_ranked else (suited or main)[:1]
        photo = suited[0] if suited and photo not in suited else photo
        # The photo that matched may be a close-up or the back, which no shop puts on a card.
        sets = (variant["photos"] for variant in (*asked, *variants.values()))
        product["picture"] = next((s for s in sets if photo in s), main or [photo])[0]
        product["currency"] = product.get("currency") or self._currency
        if self._language and (texts := self._catalog.products.texts_in(self._language, number)):
            product |= {
                "title": texts.title or product["title"],
                "link": texts.link or product["link"],
            }
        return Shown(product, photo)

    def _asked(self, variants: dict[int, Record]) -> list[Record]:
        asked: list[Record] = []
        for test in self._tests:
            if kept := {n: variant for n, variant in variants.items() if test(n, variant)}:
                variants, asked = kept, list(kept.values())
        return asked


def main_photo(catalog: Catalog, snapshot: Snapshot, name: str) -> str:
    """The id of a product's first photo, or of a variant's. A product's own id goes first."""
    code, products = code_of(words_of(name)), catalog.products
    wanted = [{Reading((code,), Kind.CODE)}]
    numbers = words_in(catalog, snapshot).search(wanted, _MOST_WITH_ONE_CODE).products.tolist()
    records = {number: products.record(number) for number in numbers}
    for number in sorted(records, key=lambda number: records[number]["id"] != name)[:1]:
        variants = products.variants(number).values() if records[number]["id"] != name else ()
        own = [photo for v in variants if _has_code(v, [code]) for photo in v["photos"]]
        if photos := own or records[number]["photos"]:
            return str(photos[0])
    raise NotFoundError(f"There is no product {name[:100]!r} with a photo in the index.")


def _has_code(variant: Record, codes: Sequence[str]) -> bool:
    return any(code_of(words_of(code)) in codes for code in variant.get("codes", ()))
