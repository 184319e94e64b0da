"""Telling which shop system a feed comes from, and reading it."""

import codecs
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sketchspace.common.tables import find_records, read_text
from sketchspace.errors import InputError
from sketchspace.imaging.io.limits import check_file
from sketchspace.shop.feeds import google, magento, shopify, woocommerce
from sketchspace.shop.feeds.items import Product, written_prices
from sketchspace.shop.feeds.prices import Prices
from sketchspace.shop.feeds.sales import priced
from sketchspace.shop.feeds.states import AVAILABILITIES

_TABLES = {"Shopify": shopify, "WooCommerce": woocommerce, "Magento": magento, "Google": google}
_NO_TITLE = re.compile(r"(?i)((grand |sub)?(total[se]?|totaal|sum|summe|gesamt):?)?")

log = logging.getLogger("sketchspace")


def read_feed(path: Path) -> tuple[str, list[Product]]:
    """The name of its format, and its products."""
    kind, items = read_items(path)
    with _naming(path):
        items = _products(items, path)
        _settle_offers([item for item in items if item.published], path)
    if not items:
        raise InputError(f"{path} lists no products.")
    return kind, items


def read_items(path: Path) -> tuple[str, list[Product]]:
    """The same for every row, with its prices as they are written."""
    try:
        check_file(path)
        with path.open("rb") as file:
            start = file.read(1024).removeprefix(codecs.BOM_UTF8).lstrip()
        if start.startswith((b"\x1f\x8b", b"PK\x03\x04")):
            raise InputError('unpack it or, if it is a workbook, save it as "CSV UTF-8"')
    except (OSError, InputError) as error:
        reason = str(error.strerror).lower() if isinstance(error, OSError) else error
        raise InputError(f"Cannot read the feed {path}: {reason}.") from None
    is_xml = start.startswith((b"<", b"\xff\xfe<\0", b"\xfe\xff\0<"))
    kinds = ["Google"] if is_xml else []

    def is_header(header: list[str]) -> bool:
        kinds[:] = [name for name, reader in _TABLES.items() if reader.fits(header)]
        return bool(kinds)

    def may_repeat(heading: str) -> bool:
        return kinds[0] == "Google" and google.may_repeat(heading)

    records = (
        google.xml_records(path)
        if is_xml
        else find_records(read_text(path), path, is_header, may_repeat, must_be_whole=True)
    )
    if records is None:
        raise InputError(
            f"{path} is no product export of Shopify, WooCommerce (in English) or Magento, and has "
            "no header with Google's columns id, title and image_link."
        )
    with _naming(path):
        return kinds[0], _TABLES[kinds[0]].items(records)


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise type(error)(error if str(path) in str(error) else f"{path}: {error}.") from None


def _products(items: list[Product], path: Path) -> list[Product]:
    """What has neither a picture nor a title of its own is a row of totals, or a remark."""
    kept, others = list[Product](), list[Product]()
    for item in items:
        has_pictures = item.hidden_pictures or item.all_pictures()
        (kept if has_pictures or not _NO_TITLE.fullmatch(item.title) else others).append(item)
    if others:
        what = f"{others[0].id!r} has no picture and no title of its own, so it is no product"
        log.warning("%s: %s (%d such).", path, what, len(others))
    return kept


def _settle_offers(items: list[Product], path: Path) -> None:
    offers = [offer for item in items for offer in item.offers]
    prices = Prices(written_prices(offers))
    for item in items:
        item.offers = [part for offer in item.shown_offers() for part in priced(offer, prices)]
    stock = ((offer.line, s) for offer in offers for s in offer.fields.get("availability", ()))
    if odd := [(line, state) for line, state in stock if state not in AVAILABILITIES]:
        what = f"the stock {odd[0][1]!r} is none of {', '.join(AVAILABILITIES)}"
        log.warning("%s, row %d: %s (%d such).", path, odd[0][0], what, len(odd))
