"""Reads WooCommerce's product CSV: a variation names its parent, by SKU or as id:N."""

import logging
import re
from collections.abc import Iterable
from html import unescape

from sketchspace.common.tables import Record
from sketchspace.errors import InputError
from sketchspace.shop.feeds.items import (
    Fields,
    Offer,
    Product,
    distinct,
    field_name,
    filled,
    group_offers,
    levels,
    plain_text,
)
from sketchspace.shop.feeds.sales import is_month_first, read_sale
from sketchspace.shop.feeds.states import IN_STOCK, availability, is_on

_SALE_DATES = ("date sale price starts", "date sale price ends")

log = logging.getLogger("sketchspace")


def fits(header: list[str]) -> bool:
    return "name" in header and bool({"regular price", "in stock?"} & set(header))


def products(records: Iterable[Record]) -> list[Product]:
    rows = [Record(line, filled(cells, "published")) for line, cells in records]
    if rows and all(_is_variation(cells) for _, cells in rows):
        raise InputError(
            "it has only variations, which do not say whether their products are published; "
            "export the variable products too"
        )
    month_first = is_month_first(cells.get(date, "") for _, cells in rows for date in _SALE_DATES)
    found, named, on_sale = dict[int, Product](), dict[str | None, int](), set[int]()
    for line, cells in rows:
        if is_on(line, cells, "published"):
            on_sale.add(line)
        if not _is_variation(cells):
            found[line] = _item(line, cells, month_first, line in on_sale)
            named |= dict.fromkeys((cells.get("sku"), f"id:{cells.get('id')}"), line)
    has_variations, orphans = set(), []
    for line, cells in filter(lambda row: _is_variation(row.cells), rows):
        if (above := named.get(cells.get("parent", ""))) is None:
            # A private product's variations call themselves published.
            found[line] = _item(line, cells, month_first, is_on_sale=False)
            orphans.append(line)
            continue
        parent = found[above]
        if above not in has_variations:
            has_variations.add(above)
            parent.offers.clear()
        if line in on_sale:
            parent.offers.append(offer := _offer(line, cells, month_first))
            offer.fields |= (choices := _attributes(cells)[0])
            parent.options |= choices.keys()
        else:
            parent.hidden_pictures += _listed(cells.get("images", ""))
    for line, cells in rows:
        if line in found and (names := _listed(cells.get("grouped products", ""))):
            members = [found[named[name]] for name in names if named.get(name) in on_sale]
            found[line].offers = group_offers(o for member in members for o in member.offers)
    if orphans:
        what = "is a variation of a product that the feed lacks, and is left out"
        log.warning("Row %d %s (%d such).", orphans[0], what, len(orphans))
    return list(found.values())


def _is_variation(cells: dict[str, str]) -> bool:
    """Extensions have kinds of their own, such as subscription_variation."""
    return "variation" in cells.get("type", "").lower()


def _item(line: int, cells: dict[str, str], month_first: bool | None, is_on_sale: bool) -> Product:
    text = f"{cells.get('short description', '')} {cells.get('description', '')}"
    attributes, visible = _attributes(cells)
    fields = {
        "category": levels(_listed(cells.get("categories", "")), ">"),
        "tag": _listed(cells.get("tags", "")),
        "brand": levels(_listed(cells.get("brands", "")), ">"),
    }
    return Product(
        cells.get("sku") or cells.get("id") or cells.get("name", f"line {line}"),
        unescape(cells.get("name", "")),
        plain_text(text.replace("\\n", " ")),
        f"/?p={cells['id']}" if "id" in cells else cells.get("external url", ""),
        fields | attributes,
        _listed(cells.get("images", "")),
        [_offer(line, cells, month_first)],
        visible,
        is_on_sale and cells.get("visibility in catalog", "").lower() not in ("hidden", "catalog"),
        other_ids=distinct([cells.get("id", "")]),
    )


def _offer(line: int, cells: dict[str, str], month_first: bool | None) -> Offer:
    start, end = (cells.get(date, "") for date in _SALE_DATES)
    sale = read_sale(line, cells.get("sale price", ""), start, end, month_first)
    price = cells.get("regular price") or cells.get("meta: _subscription_price", "")
    fields = {
        "availability": [availability(cells.get("in stock?", IN_STOCK))],
        "gtin": distinct([cells.get("gtin, upc, ean, or isbn", "")]),
    }
    pictures = _listed(cells.get("images", "")) if _is_variation(cells) else []
    return Offer(cells.get("sku", ""), line, price, fields, pictures, sale=sale)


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
