"""Magento's product export: a configurable, grouped or bundle product lists other rows' SKUs."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from html import unescape
from urllib.parse import urlencode

from sketchspace.common.languages import language_tag
from sketchspace.common.tables import Record
from sketchspace.shop.feeds.bundles import bundle_offers
from sketchspace.shop.feeds.items import (
    Fields,
    Offer,
    Product,
    distinct,
    field_name,
    group_offers,
    levels,
    plain_text,
    written_prices,
)
from sketchspace.shop.feeds.prices import Prices
from sketchspace.shop.feeds.sales import is_month_first, read_sale
from sketchspace.shop.feeds.states import IN_STOCK, OUT_OF_STOCK, availability, is_on

_ROLES = ("base_image", "small_image", "thumbnail_image")
_SALE_DATES = ("special_price_from_date", "special_price_to_date")
_TEXTS = {"name", "description", "short_description", "url_key"}
_TERMS = ("price", "special_price", *_SALE_DATES, "visibility", "product_online")
_DATES = (*_SALE_DATES, "created_at", "updated_at", "new_from_date", "new_to_date")
# Visibility is in the admin's language. In any, only "Catalog, Search" is a list.
_SEARCHED = re.compile(
    r"^[34]$|[,،、，]|search|suche|cherche|b[uú]s[cq]|cerca|pesquisa|zoek|szuk|s[öø][gk]|поиск"
)
_NOT_SEARCHED = ("1", "2", "not visible individually", "catalog")

log = logging.getLogger("sketchspace")


def fits(header: list[str]) -> bool:
    own = {"attribute_set_code", "base_image", "configurable_variations", "product_online"}
    return "sku" in header and bool(own & set(header))


def items(records: Iterable[Record]) -> list[Product]:
    rows, views = _rows(records)
    every = [*rows.values(), *(row for view in views.values() for row in view.values())]
    month_first = is_month_first(cells.get(column, "") for _, cells in every for column in _DATES)
    found, listed = _catalogue(rows, month_first)
    view_offers: dict[str, dict[str, list[Offer]]] = defaultdict(dict)
    for view, own in views.items():
        for sku, (_, cells) in own.items():
            if cells.keys() & _TEXTS:
                found[sku].translations[view] = _view(cells)
        if changed := _changed_terms(rows, own):
            for sku, there in _catalogue(rows | changed, month_first)[0].items():
                if there.shown_offers() != found[sku].shown_offers():
                    view_offers[sku][view] = there.shown_offers()
    for sku, offers in view_offers.items():
        found[sku].set_view_offers(offers)
    for sku, product in found.items():
        product.description = _description(rows[sku].cells)
    return [product for sku, product in found.items() if product.published or sku in listed]


def _changed_terms(rows: dict[str, Record], view: dict[str, Record]) -> dict[str, Record]:
    """The rows whose price or visibility differs in a store view, as they stand there."""
    changed = {}
    for sku, (line, cells) in view.items():
        merged = rows[sku].cells | {name: cells[name] for name in _TERMS if name in cells}
        if merged != rows[sku].cells:
            changed[sku] = Record(line, merged)
    return changed


def _catalogue(
    rows: dict[str, Record], month_first: bool | None
) -> tuple[dict[str, Product], set[str]]:
    """What one store view sells, by SKU; and the SKUs that are not another product's variants."""
    has_websites = any("product_websites" in cells for _, cells in rows.values())
    found, online = {}, {}
    for sku, (line, cells) in rows.items():
        found[sku] = item = _item(sku, line, cells, month_first)
        is_placed = "product_websites" in cells or not has_websites
        if is_on(line, "product_online", cells.get("product_online", "1")) and is_placed:
            online[sku] = item.offers[0]
        is_searched = _SEARCHED.search(cells.get("visibility", "search").lower())
        item.published = sku in online and bool(is_searched)
    prices = Prices(written_prices(online.values()))
    own, children = {sku: item.offers[0] for sku, item in found.items()}, set()
    for sku, (_, cells) in rows.items():
        item = found[sku]
        if variations := distinct(cells.get("configurable_variations", "").split("|")):
            item.offers = []
            for choices in map(_pairs, variations):
                children.add(child := "".join(choices.pop("sku", [])))
                item.options |= choices.keys()
                offer = own.get(child, own[sku])
                if child in rows:
                    item.hidden_pictures += found[child].hidden_pictures
                if child in online or child not in rows:
                    item.offers.append(replace(offer, id=child, fields=offer.fields | choices))
                else:
                    item.hidden_pictures += offer.pictures
        elif members := distinct(cells.get("associated_skus", "").split(",")):
            skus = (member.partition("=")[0] for member in members)
            item.offers = group_offers(online[member] for member in skus if member in online)
        elif item.published and ("bundle_values" in cells or cells.get("product_type") == "bundle"):
            parts = list(map(_pairs, distinct(cells.get("bundle_values", "").split("|"))))
            is_dynamic = cells.get("bundle_price_type") == "dynamic"
            item.offers = bundle_offers(own[sku], parts, is_dynamic, online, prices)
        if not item.offers or own[sku].fields["availability"] == [OUT_OF_STOCK]:
            for fields in (item.fields, *(offer.fields for offer in item.offers)):
                fields["availability"] = [OUT_OF_STOCK]
    labels = {sku: cells.get("visibility", "") for sku, (_, cells) in rows.items()}
    # A variant is a product too only if its row says that it is visible on its own.
    for sku in children & rows.keys():
        found[sku].published &= bool(labels[sku])
    unseen = (labels[sku] for sku in online if sku not in children and not found[sku].published)
    for label in distinct(label for label in unseen if label.lower() not in _NOT_SEARCHED):
        log.warning("The visibility %r is read as not searchable; for searchable, write 4.", label)
    return found, rows.keys() - children


def _rows(records: Iterable[Record]) -> tuple[dict[str, Record], dict[str, dict[str, Record]]]:
    """Each SKU's row, and those of each store view, which hold only what differs there."""
    rows: dict[str, Record] = {}
    others: list[Record] = []
    for line, given in records:
        row = Record(line, {name: value for name, value in given.items() if value})
        if (sku := given.get("sku")) and "store_view_code" in row.cells:
            others.append(row)
        elif sku:
            rows[sku] = row
    views: dict[str, dict[str, Record]] = defaultdict(dict)
    for row in others:
        if rows.setdefault(row.cells["sku"], row) is not row:
            views[language_tag(row.cells["store_view_code"])][row.cells["sku"]] = row
    return rows, views


def _view(cells: dict[str, str]) -> Product:
    """A store view's own key leads nowhere in the others, so the link names the view."""
    store = urlencode({"___store": cells["store_view_code"]})
    link = f"/{cells['url_key']}.html?{store}" if "url_key" in cells else ""
    return Product(cells["sku"], unescape(cells.get("name", "")), _description(cells), link)


def _description(cells: dict[str, str]) -> str:
    return plain_text(f"{cells.get('short_description', '')} {cells.get('description', '')}")


def _item(sku: str, line: int, cells: dict[str, str], month_first: bool | None) -> Product:
    categories = re.split(r"(?<!\\),(?! )", cells.get("categories", ""))
    # A path starts at the store's root category, which says nothing.
    paths = (path.partition("/")[2] for path in categories)
    name = cells.get("name", "")  # Without a key, Magento makes one of this.
    key = cells.get("url_key") or re.sub(r"[^0-9a-z]+", "-", name.lower()).strip("-")
    attributes = _pairs(cells.get("additional_attributes", ""))
    hidden = _pictures(cells, "hide_from_product_page")
    more = (picture for picture in _pictures(cells, "additional_images") if picture not in hidden)
    pictures = distinct([*_pictures(cells, *_ROLES), *more])
    # Magento counts whole days, whatever time it writes.
    start, end = (re.sub(r",?[ T]\d\d?:.*", "", cells.get(column, "")) for column in _SALE_DATES)
    sale = read_sale(line, cells.get("special_price", ""), start, end, month_first)
    is_endless = cells.get("manage_stock") == cells.get("use_config_manage_stock") == "0"
    stock = IN_STOCK if is_endless else availability(cells.get("is_in_stock", IN_STOCK))
    fields = attributes | {"availability": [stock]}
    return Product(
        sku,
        unescape(name),
        "",
        f"/{key}.html" if key else "",
        {"category": levels(paths, "/")} | attributes,
        pictures,
        [Offer(sku, line, cells.get("price", ""), fields, pictures, sale=sale)],
        hidden_pictures=hidden,
    )


def _pictures(cells: dict[str, str], *columns: str) -> list[str]:
    names = distinct(name for column in columns for name in cells.get(column, "").split(","))
    return [name for name in names if name != "no_selection"]


def _pairs(cell: str) -> Fields:
    """name=value,name=one|two, where a value may hold commas or stand in quotes."""
    pairs = (part.partition("=") for part in re.split(r",(?=\w+=)", cell))
    return {
        field_name(name): distinct(unescape(one.strip('"')) for one in value.split("|"))
        for name, _, value in pairs
        if value
    }
