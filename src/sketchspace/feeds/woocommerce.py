"""WooCommerce's product CSV: a variation names its parent, by SKU or as id:N."""

import re
from collections.abc import Iterable
from html import unescape

from sketchspace.common.tables import Record
from sketchspace.feeds.items import (
    BACKORDER,
    IN_STOCK,
    OUT_OF_STOCK,
    Fields,
    Item,
    Offer,
    distinct,
    field_name,
    levels,
    plain_text,
)
from sketchspace.feeds.sales import current_sale


def fits(header: list[str]) -> bool:
    return "name" in header and bool({"regular price", "in stock?"} & set(header))


def items(records: Iterable[Record]) -> list[Item]:
    rows = [Record(line, {n: v for n, v in cells.items() if v}) for line, cells in records]
    found, named = [], dict[str | None, Item]()
    for line, cells in rows:
        if not _is_variation(cells):
            found.append(item := _item(line, cells))
            named |= dict.fromkeys((cells.get("sku"), f"id:{cells.get('id')}"), item)
    has_variations = set()
    for line, cells in filter(lambda row: _is_variation(row.cells), rows):
        if (parent := named.get(cells.get("parent", ""))) is None:
            found.append(_item(line, cells))
            continue
        if id(parent) not in has_variations:
            has_variations.add(id(parent))
            parent.offers.clear()
        if cells.get("published", "1") == "1":
            parent.offers.append(offer := _offer(line, cells))
            offer.fields |= (choices := _attributes(cells)[0])
            parent.options |= choices.keys()
    return found


def _is_variation(cells: dict[str, str]) -> bool:
    return "variation" in _listed(cells.get("type", "").lower())


def _item(line: int, cells: dict[str, str]) -> Item:
    text = f"{cells.get('short description', '')} {cells.get('description', '')}"
    attributes, visible = _attributes(cells)
    fields = {
        "category": levels(_listed(cells.get("categories", "")), ">"),
        "tag": _listed(cells.get("tags", "")),
        "brand": levels(_listed(cells.get("brands", "")), ">"),
    }
    return Item(
        cells.get("sku") or cells.get("id") or cells.get("name", f"line {line}"),
        unescape(cells.get("name", "")),
        plain_text(text.replace("\\n", " ")),
        f"/?p={cells['id']}" if "id" in cells else cells.get("external url", ""),
        fields | attributes,
        _listed(cells.get("images", "")),
        [_offer(line, cells)],
        visible,
        cells.get("published", "1") == "1" and cells.get("visibility in catalog") != "hidden",
    )


def _offer(line: int, cells: dict[str, str]) -> Offer:
    start, end = (cells.get(f"date sale price {end}", "") for end in ("starts", "ends"))
    sale = current_sale(line, cells.get("sale price", ""), start, end)
    price = cells.get("regular price", "")
    stock = {"0": OUT_OF_STOCK, "backorder": BACKORDER}.get(cells.get("in stock?", ""), IN_STOCK)
    pictures = _listed(cells.get("images", "")) if _is_variation(cells) else []
    return Offer(cells.get("sku", ""), line, price, {"availability": [stock]}, pictures, sale=sale)


def _attributes(cells: dict[str, str]) -> tuple[Fields, set[str]]:
    """Also those that the shop shows. One that a variation leaves empty may be any of them."""
    fields, visible = {}, set()
    for heading, name in cells.items():
        if found := re.fullmatch(r"(attribute \d+) name", heading):
            if values := _listed(cells.get(f"{found[1]} value(s)", "")):
                fields[field_name(name.removeprefix("pa_"))] = values
            if cells.get(f"{found[1]} visible") == "1":
                visible.add(field_name(name.removeprefix("pa_")))
    return fields, visible


def _listed(cell: str) -> list[str]:
    return distinct(unescape(part.replace("\\,", ",")) for part in re.split(r"(?<!\\),", cell))
