"""Reads Magento's export: a configurable, grouped or bundle product lists other rows' SKUs."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from html import unescape
from urllib.parse import urlencode

from sketchspace.common.languages import language_tag
from sketchspace.common.names import as_number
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
    written_prices,
)
from sketchspace.shop.feeds.prices import Price, Prices
from sketchspace.shop.feeds.sales import is_month_first, periods, price_in, read_sale, sale_price
from sketchspace.shop.feeds.states import IN_STOCK, OUT_OF_STOCK, availability, is_on

_ROLES = ("base_image", "small_image", "thumbnail_image")
_SALE_DATES = ("special_price_from_date", "special_price_to_date")
_TEXTS = {"name", "description", "short_description", "url_key"}
_TERMS = ("price", "special_price", *_SALE_DATES, "visibility", "product_online")
_DATES = (*_SALE_DATES, "created_at", "updated_at", "new_from_date", "new_to_date")
# Visibility is one of four labels, in the admin's language. Only "Catalog, Search" is a list.
_LIST = re.compile("[,،、，]")
_SEARCHED = re.compile(
    r"^[34]$|search|suche|cherche|b[uú]s[cq]|cerca|pesquisa|zoek|szuk|s[öø][gk]|h[lľ][ea]d|keres"
    r"|c[aă]ut|haku|^ara(ma)?$|поиск|пошук|αναζήτηση|検索|搜索|搜尋|검색|بحث"
)
_NOT_SEARCHED = re.compile(
    r"^([12]|[ck]at[aá]l[oó]g\w*|каталог|κατάλογος|カタログ|目录|目錄)$"
    r"|\b(not|nicht|non?|não|niet?|ikke|inte|ej|ei|nem|nu|není|не)\b|\b(nevid|niewid|invis)"
)


def fits(header: list[str]) -> bool:
    own = {"attribute_set_code", "base_image", "configurable_variations", "product_online"}
    return "sku" in header and bool(own & set(header))


def products(records: Iterable[Record]) -> list[Product]:
    rows, views = _rows(records)
    every = [*rows.values(), *(row for view in views.values() for row in view.values())]
    month_first = is_month_first(cells.get(column, "") for _, cells in every for column in _DATES)
    variants = {
        sku
        for _, cells in rows.values()
        for choices in _listed_pairs(cells, "configurable_variations")
        for sku in choices.get("sku", ())
    }
    searched = _visibilities(every, variants)
    found = _catalogue(rows, variants, searched, month_first)
    view_offers: dict[str, dict[str, list[Offer]]] = defaultdict(dict)
    for view, own in views.items():
        for sku, (_, cells) in own.items():
            if cells.keys() & _TEXTS:
                found[sku].translations[view] = _view(cells)
        if changed := _changed_terms(rows, own):
            for sku, there in _catalogue(rows | changed, variants, searched, month_first).items():
                if there.shown_offers() != found[sku].shown_offers():
                    view_offers[sku][view] = there.shown_offers()
    for sku, offers in view_offers.items():
        found[sku].set_view_offers(offers)
    for sku, product in found.items():
        product.description = _description(rows[sku].cells)
    return [product for sku, product in found.items() if product.published or sku not in variants]


def _changed_terms(rows: dict[str, Record], view: dict[str, Record]) -> dict[str, Record]:
    """The rows whose price or visibility differs in a store view, as they stand there."""
    changed = {}
    for sku, (line, cells) in view.items():
        merged = rows[sku].cells | {name: cells[name] for name in _TERMS if cells.get(name)}
        if merged != rows[sku].cells:
            changed[sku] = Record(line, merged)
    return changed


def _visibilities(rows: Sequence[Record], variants: set[str]) -> dict[str, bool]:
    """Whether a search shows a product, for each label that its words or the feed explain."""
    labels = [(cells["sku"], cells.get("visibility", "").lower()) for _, cells in rows]
    # In any language, most variants are "Not Visible Individually".
    usual = Counter(label for sku, label in labels if sku in variants).most_common(1)
    searched = {label: False for label, _ in usual}
    for label in {label for _, label in labels}:
        if len(parts := _LIST.split(label)) > 1:
            searched |= {parts[0].strip(): False, parts[-1].strip(): True, label: True}
    for label in {label for _, label in labels}:
        if _NOT_SEARCHED.search(label) or _SEARCHED.search(label):
            searched[label] = not _NOT_SEARCHED.search(label)
    return searched


def _catalogue(
    rows: dict[str, Record], variants: set[str], searched: dict[str, bool], month_first: bool | None
) -> dict[str, Product]:
    """What one store view sells, by SKU."""
    has_websites = any("product_websites" in cells for _, cells in rows.values())
    found, online = {}, {}
    for sku, (line, cells) in rows.items():
        found[sku] = item = _item(sku, line, cells, month_first)
        is_placed = "product_websites" in cells or not has_websites
        if is_on(line, cells, "product_online") and is_placed:
            online[sku] = item.offers[0]
        label = cells.get("visibility", "")
        if label and sku in online and label.lower() not in searched:
            raise InputError(
                f"row {line}: the visibility {label!r} is not understood; write 4 if a search "
                "shows such products and 1 if not, or export with the admin in English"
            )
        # A variant is a product too only if its row says that it is visible on its own.
        item.published = sku in online and (
            searched[label.lower()] if label else sku not in variants
        )
    prices = Prices(written_prices(online.values()))
    own = {sku: item.offers[0] for sku, item in found.items()}
    for sku, (_, cells) in rows.items():
        item = found[sku]
        if variations := _listed_pairs(cells, "configurable_variations"):
            item.offers = []
            for choices in variations:
                child = "".join(choices.pop("sku", []))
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
            parts = _listed_pairs(cells, "bundle_values")
            is_dynamic = cells.get("bundle_price_type") == "dynamic"
            item.offers = _bundle_offers(own[sku], parts, is_dynamic, online, prices)
        if not item.offers or own[sku].fields["availability"] == [OUT_OF_STOCK]:
            for fields in (item.fields, *(offer.fields for offer in item.offers)):
                fields["availability"] = [OUT_OF_STOCK]
    return found


def _rows(records: Iterable[Record]) -> tuple[dict[str, Record], dict[str, dict[str, Record]]]:
    """Each SKU's row, and those of each store view, which hold only what differs there."""
    rows: dict[str, Record] = {}
    others: list[Record] = []
    for line, given in records:
        row = Record(line, filled(given, "product_online"))
        if (sku := given.get("sku")) and "store_view_code" in row.cells:
            others.append(row)
        elif sku:
            rows[sku] = row
    views: dict[str, dict[str, Record]] = defaultdict(dict)
    # If every row names a view, a SKU's first is its default. Otherwise only a default row is.
    has_defaults = bool(rows)
    for line, cells in others:
        if (sku := cells["sku"]) not in rows:
            rows[sku] = Record(line, cells | {"product_online": "0"} if has_defaults else cells)
            if not has_defaults:
                continue
        views[language_tag(cells["store_view_code"])][sku] = Record(line, cells)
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


def _bundle_offers(
    own: Offer,
    parts: Sequence[Fields],
    is_dynamic: bool,
    online: Mapping[str, Offer],
    prices: Prices,
) -> list[Offer]:
    """The cheapest and the dearest choice, in each period between its own and its parts' sales.

    `own` is the bundle's row, whose sale price is the percentage left to pay. `online` has the
    offer of each SKU that is on sale.
    """
    base = None if is_dynamic else prices.payable(own.line, own.price)
    members = [online[sku] for part in parts for sku in part.get("sku", ()) if sku in online]
    offers = []
    for period in periods([own] if base else [own, *members]):
        costs = {m.id: cost for m in members if (cost := price_in(m, period, prices))}
        percent = prices.payable(own.line, sale_price(own, period))
        share = percent.amount / 100 if percent and 0 < percent.amount < 100 else 1
        currency = next((price.currency for price in (base, *costs.values()) if price), None)
        known = {sku: cost.amount for sku, cost in costs.items()}
        amounts = _price_range(base.amount if base else None, parts, known)
        unpriced = replace(own, price="", sale=None, since=period[0], until=period[1])
        choices = [replace(unpriced, payable=Price(round(a * share, 2), currency)) for a in amounts]
        offers += choices or [unpriced]
    return offers


def _price_range(
    base: float | None, parts: Sequence[Fields], prices: Mapping[str, float]
) -> list[float]:
    """Its lowest and highest price, or none if they are unknown.

    Without a fixed `base`, each part costs what `prices` gives for its SKU. One that `prices`
    lacks is then not on sale.
    """
    costs: dict[tuple[str, str, bool], list[float]] = defaultdict(list)
    for fields in parts:
        part = {name: values[0] for name, values in fields.items() if values}
        choice = costs[part.get("name", ""), part.get("type", ""), part.get("required") == "1"]
        if base is None:
            cost = prices.get(part.get("sku", ""))
        else:
            cost = as_number(part.get("price", "0"))
            cost *= base / 100 if part.get("price_type") == "percent" else 1
        if cost is not None:
            choice.append(cost * (as_number(part.get("default_qty", "1")) or 1))
    required = [choice for (_, _, is_required), choice in costs.items() if is_required]
    every = [cost for choice in costs.values() for cost in choice]
    if not all(required) or any(cost != cost for cost in every) or (base is None and not every):
        return []
    # Where nothing is required, a bundle without a price of its own still needs one part.
    lowest = sum(map(min, required)) if required or base is not None else min(every)
    highest = sum(
        sum(choice) if kind in ("checkbox", "multi") else max(choice, default=0)
        for (_, kind, _), choice in costs.items()
    )
    return sorted({(base or 0) + lowest, (base or 0) + highest})


def _pictures(cells: dict[str, str], *columns: str) -> list[str]:
    names = distinct(name for column in columns for name in cells.get(column, "").split(","))
    return [name for name in names if name != "no_selection"]


def _listed_pairs(cells: dict[str, str], column: str) -> list[Fields]:
    return [_pairs(part) for part in distinct(cells.get(column, "").split("|"))]


def _pairs(cell: str) -> Fields:
    """name=value,name=one|two, where a value may hold commas or stand in quotes."""
    pairs = (part.partition("=") for part in re.split(r",(?=\w+=)", cell))
    return {
        field_name(name): distinct(unescape(one.strip('"')) for one in value.split("|"))
        for name, _, value in pairs
        if value
    }
