"""Reads Shopify's CSV: a product's first row describes it, and each row may add a variant."""

import re
from collections.abc import Iterable

from sketchspace.common.tables import Record
from sketchspace.errors import InputError
from sketchspace.shop.feeds.items import (
    Fields,
    Offer,
    Product,
    distinct,
    field_name,
    filled,
    levels,
    plain_text,
)
from sketchspace.shop.feeds.states import BACKORDER, IN_STOCK, OUT_OF_STOCK, YES, is_on

# Today's headings, and those of the same columns in older exports.
_OLDER = {
    "url handle": "handle",
    "description": "body (html)",
    "published on online store": "published",
    "sku": "variant sku",
    "barcode": "variant barcode",
    "price": "variant price",
    "inventory tracker": "variant inventory tracker",
    "inventory quantity": "variant inventory qty",
    "continue selling when out of stock": "variant inventory policy",
    "product image url": "image src",
    "variant image url": "variant image",
}
# A metafield's label is in the shop's language, but its key is not.
_ATTRIBUTE = re.compile(
    r"product\.metafields\.[^.]+\.([\w-]+)|^google shopping / (gender|age group|condition)$"
)
_USUAL_NAMES = {"color_pattern": "color", "target_gender": "gender", "fabric": "material"}


def fits(header: list[str]) -> bool:
    names = {_OLDER.get(name, name) for name in header}
    own = {"option1 value", "variant price", "image src"}
    return {"handle", "title"} <= names and bool(names & own)


def products(records: Iterable[Record]) -> list[Product]:
    found: dict[str, Product] = {}
    options: dict[str, list[str]] = {}
    for line, given in records:
        cells = filled({_OLDER.get(n, n): cell for n, cell in given.items()}, "published", "status")
        if not (handle := cells.get("handle")):
            continue
        item = found.setdefault(
            handle, Product(handle, link=f"/products/{handle}", published=False)
        )
        if "title" in cells and not item.title:
            _describe(item, line, cells)
            options[handle] = [field_name(cells.get(f"option{n} name", "")) for n in (1, 2, 3)]
        item.pictures += distinct([cells.get("image src", "")])
        if cells.keys() & {"option1 value", "variant price", "variant sku"}:
            offer = Offer(cells.get("variant sku", ""), line, cells.get("variant price", ""))
            offer.pictures = distinct([cells.get("variant image", "")])
            offer.fields = {"availability": _availability(cells)}
            offer.fields["gtin"] = distinct([cells.get("variant barcode", "").lstrip("'")])
            for number, name in enumerate(options.get(handle, ()), start=1):
                if name not in ("", "title"):
                    offer.fields[name] = distinct([cells.get(f"option{number} value", "")])
                    item.options.add(name)
            item.offers.append(offer)
    offers = (offer for item in found.values() if item.published for offer in item.offers)
    if unknown := [offer.line for offer in offers if not offer.fields["availability"]]:
        raise InputError(
            f"row {unknown[0]}: its stock is tracked but has no quantity ({len(unknown)} such), as "
            "when a shop has several locations. Fill a column Variant Inventory Qty from Shopify's "
            "inventory export, or delete the inventory tracker's column to count all as in stock"
        )
    if found and not any(item.title for item in found.values()):
        raise InputError("no row has a title, so nothing says which products are published")
    return list(found.values())


def _describe(item: Product, line: int, cells: dict[str, str]) -> None:
    item.title, item.description = cells["title"], plain_text(cells.get("body (html)", ""))
    is_active = cells.get("status", "active").lower() == "active"
    item.published = is_on(line, cells, "published") and is_active
    own = {
        "brand": distinct([cells.get("vendor", "")]),
        "product_type": distinct([cells.get("type", "")]),
        "category": levels([cells.get("product category", "")], ">"),
        "tag": distinct(cells.get("tags", "").split(",")),
    }
    item.fields = _attributes(cells) | {name: values for name, values in own.items() if values}


def _attributes(cells: dict[str, str]) -> Fields:
    fields: Fields = {}
    for heading, cell in cells.items():
        if found := _ATTRIBUTE.search(heading):
            name = field_name(found[1] or found[2])
            fields.setdefault(_USUAL_NAMES.get(name, name), []).extend(re.split("[;\n]", cell))
    return {name: distinct(values) for name, values in fields.items() if name != "availability"}


def _availability(cells: dict[str, str]) -> list[str]:
    """Stock that Shopify does not track never runs out."""
    if "variant inventory tracker" not in cells:
        return [IN_STOCK]
    goes_on = cells.get("variant inventory policy", "").lower() in {"continue", *YES}
    if (quantity := cells.get("variant inventory qty")) is None:
        return [IN_STOCK] if goes_on else []
    if not re.fullmatch(r"[-−(].*|[0.,]+", quantity):
        return [IN_STOCK]
    return [BACKORDER if goes_on else OUT_OF_STOCK]
