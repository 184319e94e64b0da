"""Reads Magento's export: a configurable, grouped or bundle product lists other rows' SKUs."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from html import unescape
from urllib.parse import urlencode

from sketchspace.common.languages import language_tag
from sketchspace.common.names import as_number, field_name
from sketchspace.errors import InputError
from sketchspace.shop.feeds.items import Fields, Offer, Product, group_offers
from sketchspace.shop.feeds.prices import Price
from sketchspace.shop.feeds.rows import IN_STOCK, OUT_OF_STOCK, Row, distinct, levels
from sketchspace.shop.feeds.sales import Prices, is_month_first, periods, read_sale, sale_price

_ROLES = ("base_image", "small_image", "thumbnail_image")
_SALE_DATES = ("special_price_from_date", "special_price_to_date")
_DESCRIPTIONS = ("short_description", "description")
_TEXTS = ("name", "url_key", *_DESCRIPTIONS)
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


def products(given: Iterable[Row]) -> list[Product]:
    rows, views = _by_view([row for row in given if row["sku"]])
    every = [*rows.values(), *(row for view in views.values() for row in view.values())]
    month_first = is_month_first(row[column] for row in every for column in _DATES)
    variations = (v for row in rows.values() for v in _listed_pairs(row, "configurable_variations"))
    variants = {sku for choices in variations for sku in choices.get("sku", ())}
    searched = _visibilities(every, variants)
    found = _catalogue(rows, variants, searched, month_first)
    view_offers: dict[str, dict[str, list[Offer]]] = defaultdict(dict)
    for view, own in views.items():
        changed = {}  # The rows whose price or visibility differs there, as they stand there.
        for sku, row in own.items():
            if any(map(row.get, _TEXTS)):
                found[sku].translations[view] = _view(row)
            if terms := {n: row[n] for n in _TERMS if row[n] not in ("", rows[sku][n])}:
                changed[sku] = Row(row.line, rows[sku] | terms)
        if changed:
            for sku, there in _catalogue(rows | changed, variants, searched, month_first).items():
                if there.shown_offers() != found[sku].shown_offers():
                    view_offers[sku][view] = there.shown_offers()
    for sku, offers in view_offers.items():
        found[sku].set_view_offers(offers)
    for sku, product in found.items():
        product.description = rows[sku].text(*_DESCRIPTIONS)
    return [product for sku, product in found.items() if product.published or sku not in variants]


def _visibilities(rows: Sequence[Row], variants: set[str]) -> dict[str, bool]:
    """Whether a search shows a product, for each label that its words or the feed explain."""
    labels = [(row["sku"], row["visibility"].lower()) for row in rows]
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
    rows: dict[str, Row], variants: set[str], searched: dict[str, bool], month_first: bool | None
) -> dict[str, Product]:
    """What one store view sells, by SKU."""
    has_websites = any(row["product_websites"] for row in rows.values())
    found, online = {}, {}
    for sku, row in rows.items():
        found[sku] = item = _item(row, month_first)
        if row.is_published("product_online") and (row["product_websites"] or not has_websites):
            online[sku] = item.offers[0]
        label = row["visibility"]
        if label and sku in online and label.lower() not in searched:
            raise InputError(
                f"row {row.line}: the visibility {label!r} is not understood; write 4 if a "
                "search shows such products and 1 if not, or export with the admin in English"
            )
        # A variant is a product too only if its row says that it is visible on its own.
        is_searched = searched.get(label.lower(), False) if label else sku not in variants
        item.published = sku in online and is_searched
    prices = Prices(online.values())
    own = {sku: item.offers[0] for sku, item in found.items()}
    for sku, row in rows.items():
        item = found[sku]
        if variations := _listed_pairs(row, "configurable_variations"):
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
        elif members := row.listed("associated_skus", ","):
            skus = (member.partition("=")[0] for member in members)
            item.offers = group_offers(online[member] for member in skus if member in online)
        elif item.published and (row["bundle_values"] or row["product_type"] == "bundle"):
            item.offers = _bundle_offers(row, own[sku], online, prices)
        if not item.offers or own[sku].fields["availability"] == [OUT_OF_STOCK]:
            for fields in (item.fields, *(offer.fields for offer in item.offers)):
                fields["availability"] = [OUT_OF_STOCK]
    return found


def _by_view(given: Sequence[Row]) -> tuple[dict[str, Row], dict[str, dict[str, Row]]]:
    """Each SKU's row, and those of each store view, which hold only what differs there."""
    rows = {row["sku"]: row for row in given if not row["store_view_code"]}
    views: dict[str, dict[str, Row]] = defaultdict(dict)
    # If every row names a view, a SKU's first is its default. Otherwise only a default row is.
    has_defaults = bool(rows)
    for row in (row for row in given if row["store_view_code"]):
        if has_defaults or row["sku"] in rows:
            rows.setdefault(row["sku"], Row(row.line, row | {"product_online": "0"}))
            views[language_tag(row["store_view_code"])][row["sku"]] = row
        else:
            rows[row["sku"]] = row
    return rows, views


def _view(row: Row) -> Product:
    """A store view's own key leads nowhere in the others, so the link names the view."""
    store = urlencode({"___store": row["store_view_code"]})
    link = row["url_key"] and f"/{row['url_key']}.html?{store}"
    return Product(row["sku"], unescape(row["name"]), row.text(*_DESCRIPTIONS), link)


def _item(row: Row, month_first: bool | None) -> Product:
    # Without a key, Magento makes one of the name.
    key = row["url_key"] or re.sub(r"[^0-9a-z]+", "-", row["name"].lower()).strip("-")
    item = Product(row["sku"], unescape(row["name"]), link=key and f"/{key}.html")
    # A path starts at the store's root category, which says nothing.
    paths = (path.partition("/")[2] for path in row.listed("categories", r"(?<!\\),(?! )"))
    attributes = _pairs(row["additional_attributes"])
    item.fields = {"category": levels(paths, "/")} | attributes
    item.hidden_pictures = _pictures(row, "hide_from_product_page")
    more = (p for p in _pictures(row, "additional_images") if p not in item.hidden_pictures)
    item.pictures = distinct([*_pictures(row, *_ROLES), *more])
    # Magento counts whole days, whatever time it writes.
    start, end = (re.sub(r",?[ T]\d\d?:.*", "", row[column]) for column in _SALE_DATES)
    sale = read_sale(row.line, row["special_price"], start, end, month_first)
    is_endless = row["manage_stock"] == row["use_config_manage_stock"] == "0"
    fields = attributes | {"availability": [IN_STOCK] if is_endless else row.stock("is_in_stock")}
    item.offers = [Offer(item.id, row.line, row["price"], fields, item.pictures, sale=sale)]
    return item


def _bundle_offers(row: Row, own: Offer, online: dict[str, Offer], prices: Prices) -> list[Offer]:
    """The cheapest and the dearest choice, in each period between its own and its parts' sales.

    `own` is the row's offer, whose sale price is the percentage left to pay. `online` has the
    offer of each SKU that is on sale.
    """
    parts = _listed_pairs(row, "bundle_values")
    base = None if row["bundle_price_type"] == "dynamic" else prices.read(own.line, own.price)
    members = [online[sku] for part in parts for sku in part.get("sku", ()) if sku in online]
    offers = []
    for period in periods([own] if base else [own, *members]):
        costs = {m.id: cost for m in members if (cost := prices.during(m, period))}
        percent = prices.read(own.line, sale_price(own, period))
        share = percent.amount / 100 if percent and 0 < percent.amount < 100 else 1
        currency = next((price.currency for price in (base, *costs.values()) if price), None)
        known = {sku: cost.amount for sku, cost in costs.items()}
        amounts = _price_range(base.amount if base else None, parts, known)
        unpriced = replace(own, price="", sale=None, since=period[0], until=period[1])
        choices = [replace(unpriced, payable=Price(round(a * share, 2), currency)) for a in amounts]
        offers += choices or [unpriced]
    return offers


def _price_range(base: float | None, parts: list[Fields], prices: dict[str, float]) -> list[float]:
    """Its lowest and highest price, or none if they are unknown.

    Without a fixed `base`, each part costs what `prices` gives for its SKU. One that `prices`
    lacks is then not on sale.
    """
    costs: dict[tuple[str, str, bool], list[float]] = defaultdict(list)
    for fields in parts:
        part = Row(0, {name: values[0] for name, values in fields.items() if values})
        choice = costs[part["name"], part["type"], part["required"] == "1"]
        if base is None:
            cost = prices.get(part["sku"])
        else:
            cost = as_number(part.get("price", "0"))
            cost *= base / 100 if part["price_type"] == "percent" else 1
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


def _pictures(row: Row, *columns: str) -> list[str]:
    return [p for column in columns for p in row.listed(column, ",") if p != "no_selection"]


def _listed_pairs(row: Row, column: str) -> list[Fields]:
    return list(map(_pairs, row.listed(column, r"\|")))


def _pairs(cell: str) -> Fields:
    """name=value,name=one|two, where a value may hold commas or stand in quotes."""
    pairs = (part.partition("=") for part in re.split(r",(?=\w+=)", cell))
    return {
        field_name(name): distinct(unescape(one.strip('"')) for one in value.split("|"))
        for name, _, value in pairs
        if value
    }
