"""Shopify's product CSV: a product's first row describes it, and each row may add a variant."""

from collections.abc import Iterable

from sketchspace.common.tables import Record
from sketchspace.errors import InputError
from sketchspace.feeds.items import (
    BACKORDER,
    IN_STOCK,
    OUT_OF_STOCK,
    Item,
    Offer,
    distinct,
    field_name,
    levels,
    plain_text,
)

# Today's headings, and those of the same columns in older exports.
_OLDER = {
    "url handle": "handle",
    "description": "body (html)",
    "published on online store": "published",
    "sku": "variant sku",
    "price": "variant price",
    "inventory tracker": "variant inventory tracker",
    "inventory quantity": "variant inventory qty",
    "continue selling when out of stock": "variant inventory policy",
    "product image url": "image src",
    "variant image url": "variant image",
}
# A spreadsheet saves these in its own language.
_TRUE = {"true", "1", "yes", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"}
_FALSE = {"false", "0", "no", "falsch", "faux", "falso", "onwaar"}


def fits(header: list[str]) -> bool:
    names = {_OLDER.get(name, name) for name in header}
    own = {"option1 value", "variant price", "image src"}
    return {"handle", "title"} <= names and bool(names & own)


def items(records: Iterable[Record]) -> list[Item]:
    found: dict[str, Item] = {}
    options: dict[str, list[str]] = {}
    for line, given in records:
        cells = {_OLDER.get(name, name): value for name, value in given.items() if value}
        if not (handle := cells.get("handle")):
            continue
        item = found.setdefault(handle, Item(handle, link=f"/products/{handle}"))
        if "title" in cells and not item.title:
            _describe(item, line, cells)
            options[handle] = [field_name(cells.get(f"option{n} name", "")) for n in (1, 2, 3)]
        item.pictures += distinct([cells.get("image src", "")])
        if cells.keys() & {"option1 value", "variant price", "variant sku"}:
            offer = Offer(cells.get("variant sku", ""), line, cells.get("variant price", ""))
            offer.pictures = distinct([cells.get("variant image", "")])
            offer.fields = {"availability": [_availability(cells)]}
            for number, name in enumerate(options.get(handle, ()), start=1):
                if name not in ("", "title"):
                    offer.fields[name] = distinct([cells.get(f"option{number} value", "")])
                    item.options.add(name)
            item.offers.append(offer)
    return list(found.values())


def _describe(item: Item, line: int, cells: dict[str, str]) -> None:
    item.title, item.description = cells["title"], plain_text(cells.get("body (html)", ""))
    is_active = cells.get("status", "active").lower() == "active"
    if (published := cells.get("published", "true").lower()) not in _TRUE | _FALSE:
        raise InputError(f"row {line}: Published must be TRUE or FALSE, not {published!r}")
    item.published = is_active and published in _TRUE
    item.fields = {
        "brand": distinct([cells.get("vendor", "")]),
        "product_type": distinct([cells.get("type", "")]),
        "category": levels([cells.get("product category", "")], ">"),
        "tag": distinct(cells.get("tags", "").split(",")),
    }


def _availability(cells: dict[str, str]) -> str:
    """Stock that Shopify does not track never runs out."""
    quantity = cells.get("variant inventory qty", "1")
    if "variant inventory tracker" not in cells or not quantity.startswith(("0", "-")):
        return IN_STOCK
    goes_on = cells.get("variant inventory policy", "").lower() in {"continue", *_TRUE}
    return BACKORDER if goes_on else OUT_OF_STOCK
