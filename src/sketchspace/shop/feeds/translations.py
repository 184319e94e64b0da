"""Gives products their other languages, from store views, other feeds or translation tables."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from sketchspace.common.languages import language_tag, nearest_language
from sketchspace.common.tables import find_records, read_text
from sketchspace.errors import InputError
from sketchspace.shop.feeds.items import Offer, Product
from sketchspace.shop.feeds.reading import read_export, settle_offers
from sketchspace.shop.feeds.rows import Row

_SHOPIFY = {"type", "identification", "field", "locale", "default content", "translated content"}

log = logging.getLogger("sketchspace")


def translate(items: Sequence[Product], sources: Mapping[str, str]) -> None:
    """Give the products their texts and offers in each language, from the view or file named.

    Raises InputError if a source is neither, or has none of these products.
    """
    views = store_views(items)
    renamed = {tag: view for tag, s in sources.items() if (view := language_tag(s)) in views}
    files = {tag: source for tag, source in sources.items() if tag not in renamed}
    for language, source in files.items():
        if not Path(source).exists():
            known = f" The store views are {', '.join(sorted(views))}." if views else ""
            raise InputError(
                f"The texts for {language} are to come from {source}, which is no file and no "
                f"store view of the feed.{known} Give every --language again, or --language ''."
            )
    if renamed:
        _rename(items, {view: view for view in views - set(renamed.values())} | renamed)
    for language, source in files.items():
        found = _from_file(Path(source), language, items)
        for item in items:
            if item.id in found:
                item.translations[language] = found[item.id][0]
        _take_offers(items, language, found, Path(source))


def _rename(items: Sequence[Product], views: Mapping[str, str]) -> None:
    """`views` has the store view that each language is to be."""

    def languages(old: frozenset[str]) -> frozenset[str]:
        return frozenset(language for language, view in views.items() if view in old)

    for item in items:
        texts = item.translations
        item.translations = {tag: texts[view] for tag, view in views.items() if view in texts}
        for offer in item.offers:
            offer.views = offer.views and languages(offer.views)
            offer.except_views = languages(offer.except_views)


def _take_offers(
    items: Sequence[Product], language: str, found: Mapping[str, list[Product]], path: Path
) -> None:
    """A file with prices sets them for its language. With pictures too, it lists all on sale."""
    given = [product for products in found.values() for product in products]
    if not any(offer.price or offer.payable for product in given for offer in product.offers):
        return
    settle_offers(given, path)
    is_whole_feed = any(product.all_pictures() for product in given)
    for item in (item for item in items if item.published):
        default = [offer for offer in item.offers if offer.views is None]
        listed = found.get(item.id, ())
        theirs = [o for product in listed for o in product.shown_offers() if o.views is None]
        variants = {offer.id: offer for offer in default if offer.id}
        if is_whole_feed:
            offers = [_on_terms(variants.get(offer.id, offer), offer) for offer in theirs]
        else:  # A row prices the variant that it names, or else the whole product.
            offers = []
            for own in default:
                terms = [o for o in theirs if o.payable and o.id == own.id]
                terms = terms or [o for o in theirs if o.payable and o.id == item.id]
                offers += (
                    [_on_terms(own, o) for o in terms if own.since is None] if terms else [own]
                )
        if offers != default:
            item.set_view_offers({language: [replace(o, except_views=frozenset()) for o in offers]})


def _on_terms(own: Offer, other: Offer) -> Offer:
    """A variant with another feed's price, dates, stock and link. Filters keep their values."""
    stock = {name: values for name, values in other.fields.items() if name == "availability"}
    pictures = own.pictures if own is not other else []
    return replace(other, id=own.id, line=own.line, fields=own.fields | stock, pictures=pictures)


def store_views(items: Iterable[Product]) -> set[str]:
    return {view for item in items for view in item.translations}


def _from_file(path: Path, language: str, items: Sequence[Product]) -> dict[str, list[Product]]:
    """A product is known by its own id, or by one of its variants'."""
    owners = {offer.id: item.id for item in items for offer in item.offers if offer.id}
    owners |= {item.id: item.id for item in items}
    given, found, strangers = _translations(path, language), dict[str, list[Product]](), []
    for texts in given:
        ids = (owners.get(name) for name in (texts.id, *(offer.id for offer in texts.offers)))
        if owner := next(filter(None, ids), None):
            found.setdefault(owner, []).append(texts)
        else:
            strangers.append(texts.id)
    if not found:
        raise InputError(f"{path} has texts in {language} for none of the feed's products.")
    if strangers:
        log.warning("%s: %r is not in the feed (%d such).", path, strangers[0], len(strangers))
    return found


def _translations(path: Path, language: str) -> list[Product]:
    try:
        return read_export(path).products
    except InputError:
        rows = find_records(read_text(path), path, _SHOPIFY.issubset, is_export=True)
        if rows is None:
            raise
    return _from_shopify([Row(*row) for row in rows], language)


def _from_shopify(rows: Sequence[Row], language: str) -> list[Product]:
    """A row is one field in one language. Only the row of its handle says which product it is."""
    locale = nearest_language(language, {language_tag(row["locale"]) for row in rows})
    texts, handles = dict[str, Row](), dict[str, str]()
    for row in rows:
        is_wanted = language_tag(row["locale"]) == locale and not row["market"]
        if is_wanted and row["type"].upper() == "PRODUCT":
            own = texts.setdefault(row["identification"], Row(row.line, {}))
            own[row["field"]] = row["translated content"]
            if row["field"] == "handle":
                handles[row["identification"]] = row["default content"]
    products = []
    for number, handle in handles.items():
        own = texts[number]
        link = f"/{locale}/products/{own['handle'] or handle}"
        fields = {"product_type": own.listed("product_type")}
        products.append(Product(handle, own["title"], own.text("body_html"), link, fields))
    return products
