"""Magento's product export: a configurable product lists the SKUs of its variants."""

import re
from collections.abc import Iterable
from html import unescape

from sketchspace.common.tables import Record
from sketchspace.feeds.items import (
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

_PICTURES = ("base_image", "small_image", "thumbnail_image", "additional_images")


def fits(header: list[str]) -> bool:
    own = {"attribute_set_code", "base_image", "configurable_variations", "product_online"}
    return "sku" in header and bool(own & set(header))


def items(records: Iterable[Record]) -> list[Item]:
    rows: dict[str, Record] = {}
    for line, given in records:
        # A row with a store view only translates the default one.
        sku, cells = given.get("sku", ""), {name: value for name, value in given.items() if value}
        if sku and (sku not in rows or "store_view_code" not in cells):
            rows[sku] = Record(line, cells)
    found, children = {}, set()
    for sku, (line, cells) in rows.items():
        found[sku] = item = _item(sku, line, cells)
        variations = distinct(cells.get("configurable_variations", "").split("|"))
        offers = []
        for choices in map(_pairs, variations):
            child = choices.pop("sku", [""])[0]
            children.add(child)
            item.options |= choices.keys()
            if child not in rows or _is_online(rows[child].cells):
                offers.append(offer := _offer(child, *rows.get(child, (line, cells))))
                offer.fields |= choices
        item.offers = offers if variations else item.offers
        if cells.get("is_in_stock") == "0":
            for offer in item.offers:
                offer.fields["availability"] = [OUT_OF_STOCK]
    return [item for sku, item in found.items() if sku not in children]


def _item(sku: str, line: int, cells: dict[str, str]) -> Item:
    categories = re.split(r"(?<!\\),(?! )", cells.get("categories", ""))
    # A path starts at the store's root category, which says nothing.
    paths = (path.partition("/")[2] for path in categories)
    offer = _offer(sku, line, cells)
    name = cells.get("name", "")  # Without a key, Magento makes one of this.
    key = cells.get("url_key") or re.sub(r"[^0-9a-z]+", "-", name.lower()).strip("-")
    return Item(
        sku,
        unescape(name),
        plain_text(f"{cells.get('short_description', '')} {cells.get('description', '')}"),
        f"/{key}.html" if key else "",
        {"category": levels(paths, "/")} | _pairs(cells.get("additional_attributes", "")),
        offer.pictures,
        [offer],
        published=_is_online(cells) and not cells.get("visibility", "").lower().startswith("not"),
    )


def _offer(sku: str, line: int, cells: dict[str, str]) -> Offer:
    start, end = (cells.get(f"special_price_{end}_date", "") for end in ("from", "to"))
    sale = current_sale(line, cells.get("special_price", ""), start, end, month_first=True)
    fields = _pairs(cells.get("additional_attributes", ""))
    fields["availability"] = [OUT_OF_STOCK if cells.get("is_in_stock") == "0" else IN_STOCK]
    names = distinct(name for column in _PICTURES for name in cells.get(column, "").split(","))
    pictures = [name for name in names if name != "no_selection"]
    return Offer(sku, line, cells.get("price", ""), fields, pictures, sale=sale)


def _is_online(cells: dict[str, str]) -> bool:
    return cells.get("product_online", "1") == "1"


def _pairs(cell: str) -> Fields:
    """name=value,name=one|two, where a value may hold commas or stand in quotes."""
    pairs = (part.partition("=") for part in re.split(r",(?=\w+=)", cell))
    return {
        field_name(name): distinct(unescape(one.strip('"')) for one in value.split("|"))
        for name, _, value in pairs
        if value
    }
