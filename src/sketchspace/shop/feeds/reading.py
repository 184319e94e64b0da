"""Tells which shop system a feed comes from, reads it, and checks that it is whole."""

import codecs
import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from sketchspace.common.tables import Record, find_records, read_text
from sketchspace.errors import InputError
from sketchspace.imaging.io.limits import check_file
from sketchspace.shop.feeds import google, magento, shopify, woocommerce
from sketchspace.shop.feeds.items import Product
from sketchspace.shop.feeds.rows import AVAILABILITIES, Row
from sketchspace.shop.feeds.sales import Prices

_TABLES = {"Shopify": shopify, "WooCommerce": woocommerce, "Magento": magento, "Google": google}
_NO_TITLE = re.compile(r"(?i)((grand |sub)?(total[se]?|totaal|sum|summe|gesamt):?)?")
# What follows a price's whole part, and the suffix of a picture's name.
_PRICE_ENDING, _SUFFIX = re.compile(r"(?<=\d)([.,]\d*)?\D*$"), re.compile(r"\.\w*$")

log = logging.getLogger("sketchspace")


@dataclass
class Feed:
    """A feed's products. A table that `ends_unterminated` lacks its last line end."""

    path: Path
    format: str
    products: list[Product]
    ends_unterminated: bool = False

    def __post_init__(self) -> None:
        # The next export may replace the file while this one is being indexed.
        self.content, self.exported = self.path.read_bytes(), int(self.path.stat().st_mtime)


def read_feed(path: Path) -> Feed:
    """Read a feed, with what each offer of a published product costs.

    Raises InputError, with the row, for a feed that is broken, ambiguous or without products.
    """
    feed = read_export(path)
    feed.products = _without_remarks(feed.products, path)
    if not feed.products:
        raise InputError(f"{path} lists no products.")
    settle_offers(feed.products, path)
    return feed


def read_export(path: Path) -> Feed:
    """Read every row of a feed, with its prices as they are written."""
    try:
        check_file(path)
        with path.open("rb") as file:
            start = file.read(1024).removeprefix(codecs.BOM_UTF8).lstrip()
        if start.startswith((b"\x1f\x8b", b"PK\x03\x04")):
            raise InputError('unpack it or, if it is a workbook, save it as "CSV UTF-8"')
    except (OSError, InputError) as error:
        reason = str(error.strerror).lower() if isinstance(error, OSError) else error
        raise InputError(f"Cannot read the feed {path}: {reason}.") from None
    if start.startswith((b"<", b"\xff\xfe<\0", b"\xfe\xff\0<")):
        with _naming(path):
            return Feed(path, "Google", google.products(google.xml_rows(path)))
    return _read_table(path)


def settle_offers(products: Iterable[Product], path: Path) -> None:
    """Price the offers of the published products, and refuse stock that is not understood."""
    published = [product for product in products if product.published]
    offers = [offer for product in published for offer in product.offers]
    prices = Prices(offers)
    with _naming(path):
        for product in published:
            product.offers = [o for offer in product.shown_offers() for o in prices.priced(offer)]
        for offer in offers:
            if unknown := set(offer.fields.get("availability", ())).difference(AVAILABILITIES):
                raise InputError(
                    f"row {offer.line}: the stock {min(unknown)!r} is not understood; "
                    f"write one of {', '.join(AVAILABILITIES)}"
                )


def _read_table(path: Path) -> Feed:
    kind, blank = "", dict[str, str]()

    def is_header(header: list[str]) -> bool:
        nonlocal kind, blank
        kind = next((name for name, reader in _TABLES.items() if reader.fits(header)), "")
        blank = dict.fromkeys(header, "")
        return bool(kind)

    def may_repeat(heading: str) -> bool:
        return kind == "Google" and google.may_repeat(heading)

    text = read_text(path)
    records = find_records(text, path, is_header, may_repeat, is_export=True)
    if records is None:
        raise InputError(
            f"{path} is no product export of Shopify, WooCommerce (in English) or Magento, and has "
            "no header with Google's columns id, title and image_link."
        )
    is_unterminated = not text.endswith(("\n", "\r"))
    if is_unterminated and not text.endswith('"'):
        _check_last_cell(whole := list(records), path)
        records = iter(whole)
    rows = (Row(line, blank | cells) for line, cells in records)  # It may omit its last cells.
    with _naming(path):
        return Feed(path, kind, _TABLES[kind].products(rows), is_unterminated)


def _check_last_cell(records: list[Record], path: Path) -> None:
    """Refuse a last price or picture that stops short of how all those above it end."""
    if len(records) < 3:
        return
    line, cells = records[-1]
    heading, last = list(cells.items())[-1]
    above = [row.cells.get(heading, "") for row in records[:-1]]
    if heading.endswith("price") and (last or all(above)):
        pattern = _PRICE_ENDING
    elif re.search(r"images?(.link|.src|.url)?$", heading) and last:
        pattern = _SUFFIX
    else:
        return

    def ending(cell: str) -> str:
        found = pattern.search(cell)
        return re.sub(r"\d", "0", found[0] if found else "")

    own, others = ending(last), [ending(cell) for cell in above if cell]
    if len(others) > 1 and all(other.startswith(own) and other != own for other in others):
        raise InputError(
            f"{path} seems cut short: line {line} has no line end, and its {heading} {last!r} ends "
            "unlike the others. Export it again or, if it is whole, end that line."
        )


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise type(error)(error if str(path) in str(error) else f"{path}: {error}.") from None


def _without_remarks(products: list[Product], path: Path) -> list[Product]:
    """What has neither a picture nor a title of its own is a row of totals, or a remark."""
    kept, others = list[Product](), list[Product]()
    for product in products:
        has_pictures = product.hidden_pictures or product.all_pictures()
        (kept if has_pictures or not _NO_TITLE.fullmatch(product.title) else others).append(product)
    if others:
        what = f"{others[0].id!r} has no picture and no title of its own, so it is no product"
        log.warning("%s: %s (%d such).", path, what, len(others))
    return kept
