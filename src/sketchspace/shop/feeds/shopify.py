"""Reads Shopify's CSV: a product's first row describes it, and each row may add a variant."""

import re
from collections.abc import Iterable

from sketchspace.common.names import field_name
from sketchspace.errors import InputError
from sketchspace.shop.feeds.items import Fields, Offer, Product
from sketchspace.shop.feeds.rows import BACKORDER, IN_STOCK, OUT_OF_STOCK, YES, Row, distinct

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
# Each field's column, and what parts its values.
_FIELDS = {"brand": ("vendor", ""), "product_type": ("type", "")}
_FIELDS |= {"category": ("product category", ">"), "tag": ("tags", ",")}
# A metafield's label is in the shop's language, but its key is not.
_ATTRIBUTE = re.compile(
    r"product\.metafields\.[^.]+\.([\w-]+)|^google shopping / (gender|age group|condition)$"
)
_USUAL_NAMES = {"color_pattern": "color", "target_gender": "gender", "fabric": "material"}


def fits(header: list[str]) -> bool:
    names = {_OLDER.get(name, name) for name in header}
    own = {"option1 value", "variant price", "image src"}
    return {"handle", "title"} <= names and bool(names & own)


def products(rows: Iterable[Row]) -> list[Product]:
    found: dict[str, Product] = {}
    options: dict[str, list[str]] = {}
    for given in rows:
        row = Row(given.line, {_OLDER.get(name, name): cell for name, cell in given.items()})
        if not (handle := row["handle"]):
            continue
        item = found.setdefault(handle, Product(handle, published=False))
        if row["title"] and not item.title:
            _describe(item, row)
            options[handle] = [field_name(row[f"option{n} name"]) for n in (1, 2, 3)]
        item.pictures += row.listed("image src")
        if row["option1 value"] or row["variant price"] or row["variant sku"]:
            barcode = row["variant barcode"].lstrip("'")
            fields = {"availability": _availability(row), "gtin": distinct([barcode])}
            for number, name in enumerate(options.get(handle, ()), start=1):
                if name not in ("", "title"):
                    fields[name] = row.listed(f"option{number} value")
                    item.options.add(name)
            price, pictures = row["variant price"], row.listed("variant image")
            item.offers.append(Offer(row["variant sku"], row.line, price, fields, pictures))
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


def _describe(item: Product, row: Row) -> None:
    item.title, item.description = row["title"], row.text("body (html)")
    item.link = f"/products/{item.id}"
    is_active = row.get("status", "active").lower() == "active"
    item.published = row.is_published("published") and is_active
    fields: Fields = {}
    for heading in filter(row.get, row):
        if found := _ATTRIBUTE.search(heading):
            name = field_name(found[1] or found[2])
            fields.setdefault(_USUAL_NAMES.get(name, name), []).extend(row.listed(heading, "[;\n]"))
    fields |= {name: row.listed(*cell) for name, cell in _FIELDS.items() if row.listed(*cell)}
    item.fields = {name: distinct(some) for name, some in fields.items() if name != "availability"}


def _availability(row: Row) -> list[str]:
    """Stock that Shopify does not track never runs out."""
    if not row["variant inventory tracker"]:
        return [IN_STOCK]
    goes_on = row["variant inventory policy"].lower() in {"continue", *YES}
    if not (quantity := row["variant inventory qty"]):
        return [IN_STOCK] if goes_on else []
    if not re.fullmatch(r"[-−(].*|[0.,]+", quantity):
        return [IN_STOCK]
    return [BACKORDER if goes_on else OUT_OF_STOCK]
