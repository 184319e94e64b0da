"""Reads WooCommerce's product CSV: a variation names its parent, by SKU or as id:N."""

import logging
import re
from collections.abc import Iterable
from html import unescape

from sketchspace.common.names import field_name
from sketchspace.errors import InputError
from sketchspace.shop.feeds.items import Fields, Offer, Product, group_offers
from sketchspace.shop.feeds.markup import plain_text
from sketchspace.shop.feeds.rows import Row, distinct, levels
from sketchspace.shop.feeds.sales import is_month_first, read_sale

_SALE_DATES = ("date sale price starts", "date sale price ends")

log = logging.getLogger("sketchspace")


def fits(header: list[str]) -> bool:
    return "name" in header and bool({"regular price", "in stock?"} & set(header))


def products(given: Iterable[Row]) -> list[Product]:
    if (rows := list(given)) and all(map(_is_variation, rows)):
        raise InputError(
            "it has only variations, which do not say whether their products are published; "
            "export the variable products too"
        )
    month_first = is_month_first(row[date] for row in rows for date in _SALE_DATES)
    on_sale = {row.line for row in rows if row.is_published("published")}
    parents = [row for row in rows if not _is_variation(row)]
    found = {row.line: _item(row, month_first, row.line in on_sale) for row in parents}
    named = {name: row.line for row in parents for name in (row["sku"], f"id:{row['id']}") if name}
    variations, orphans = list(filter(_is_variation, rows)), []
    for line in {named[row["parent"]] for row in variations if row["parent"] in named}:
        found[line].offers.clear()
    for row in variations:
        if row["parent"] not in named:  # A private product's variations call themselves published.
            found[row.line] = _item(row, month_first, is_on_sale=False)
            orphans.append(row.line)
        elif row.line in on_sale:
            parent, choices = found[named[row["parent"]]], _attributes(row)[0]
            parent.offers.append(_offer(row, month_first, choices, _listed(row["images"])))
            parent.options |= choices.keys()
        else:
            found[named[row["parent"]]].hidden_pictures += _listed(row["images"])
    for row in parents:
        if names := _listed(row["grouped products"]):
            members = [found[named[name]] for name in names if named.get(name) in on_sale]
            found[row.line].offers = group_offers(o for member in members for o in member.offers)
    if orphans:
        what = "is a variation of a product that the feed lacks, and is left out"
        log.warning("Row %d %s (%d such).", orphans[0], what, len(orphans))
    return list(found.values())


def _is_variation(row: Row) -> bool:
    """Extensions have kinds of their own, such as subscription_variation."""
    return "variation" in row["type"].lower()


def _item(row: Row, month_first: bool | None, is_on_sale: bool) -> Product:
    attributes, visible = _attributes(row)
    fields = {
        "category": levels(_listed(row["categories"]), ">"),
        "tag": _listed(row["tags"]),
        "brand": levels(_listed(row["brands"]), ">"),
    }
    return Product(
        row["sku"] or row["id"] or row["name"] or f"line {row.line}",
        unescape(row["name"]),
        plain_text(f"{row['short description']} {row['description']}".replace("\\n", " ")),
        f"/?p={row['id']}" if row["id"] else row["external url"],
        fields | attributes,
        _listed(row["images"]),
        [_offer(row, month_first, {}, [])],
        visible,
        is_on_sale and row["visibility in catalog"].lower() not in ("hidden", "catalog"),
        other_ids=row.listed("id"),
    )


def _offer(row: Row, month_first: bool | None, choices: Fields, pictures: list[str]) -> Offer:
    start, end = (row[date] for date in _SALE_DATES)
    sale = read_sale(row.line, row["sale price"], start, end, month_first)
    price = row["regular price"] or row["meta: _subscription_price"]
    fields = {"availability": row.stock("in stock?"), "gtin": row.listed("gtin, upc, ean, or isbn")}
    return Offer(row["sku"], row.line, price, fields | choices, pictures, sale=sale)


def _attributes(row: Row) -> tuple[Fields, set[str]]:
    """Also those that the shop shows. One that a variation leaves empty may be any of them."""
    fields, visible = {}, set()
    for heading, name in row.items():
        if name and (found := re.fullmatch(r"(attribute \d+) name", heading)):
            name = field_name(name.removeprefix("pa_"))
            if values := _listed(row[f"{found[1]} value(s)"]):
                fields[name] = values
            if row[f"{found[1]} visible"] == "1":
                visible.add(name)
    return fields, visible


def _listed(cell: str) -> list[str]:
    return distinct(unescape(part.replace("\\,", ",")) for part in re.split(r"(?<!\\),", cell))
