"""Telling which shop system a feed comes from, and reading it."""

import codecs
from pathlib import Path

from sketchspace.common.tables import find_records, read_text
from sketchspace.errors import InputError
from sketchspace.feeds import google, magento, shopify, woocommerce
from sketchspace.feeds.items import Item
from sketchspace.imaging.limits import check_file

_TABLES = {"Shopify": shopify, "WooCommerce": woocommerce, "Magento": magento, "Google": google}


def read_feed(path: Path) -> tuple[str, list[Item]]:
    """The name of its format, and its products."""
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

    records = (
        google.xml_records(path)
        if is_xml
        else find_records(read_text(path), path, is_header, google.may_repeat)
    )
    if records is None:
        raise InputError(
            f"{path} is no product export of Shopify, WooCommerce (in English) or Magento, and has "
            "no header with Google's columns id, title and image_link."
        )
    try:
        items = _TABLES[kinds[0]].items(records)
    except InputError as error:
        raise type(error)(error if str(path) in str(error) else f"{path}: {error}.") from None
    if not items:
        raise InputError(f"{path} lists no products.")
    return kinds[0], items
