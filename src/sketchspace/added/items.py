"""Checking an item that a caller gives, and turning it into a record and picture files."""

import io
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime
from typing import Annotated, Any

import numpy as np
from PIL import Image
from pydantic import Field

from sketchspace.common.arguments import one_or_many, plain_value, validated
from sketchspace.common.files import digest_of
from sketchspace.common.names import composed, field_name
from sketchspace.errors import ArgumentError, InputError, LimitError, NotFoundError
from sketchspace.imaging.io.decoding import opened
from sketchspace.imaging.io.limits import MAX_SHOWN_SIDE
from sketchspace.imaging.sources import file_bytes, naming, photo_pixels
from sketchspace.indexing.files import read_file
from sketchspace.search.export import item_of
from sketchspace.search.results import Item
from sketchspace.store.catalog.catalog import Catalog
from sketchspace.store.catalog.items import Label, StoredItem, Variant
from sketchspace.store.catalog.texts import Texts

Record = dict[str, Any]
"""An item's `text` and `fields`, and the names of its `photos`' files."""

SOURCE = "added"
MOST_PHOTOS, MOST_FIELDS = 100, 200
Key = Annotated[str, Field(min_length=1, max_length=1000)]
_Text = Annotated[str, Field(max_length=100_000)]
_Fields = Annotated[dict[Key, Any], Field(max_length=MOST_FIELDS)]
_Values = Annotated[list[Any], Field(max_length=1000)]
_TRIAL_SIDE = 64


def record_of(catalog: Catalog, item: Item) -> tuple[Record, dict[str, bytes]]:
    """Its record, and the content of each file that this names."""
    if not isinstance(item, Item):
        raise ArgumentError(f"Each of items must be an Item, not {type(item).__name__}.")
    key = validated(Key, item.key, "An item's key")
    photos = item.photos if isinstance(item.photos, list | tuple) else [item.photos]
    if not 0 < len(photos) <= MOST_PHOTOS:
        kind = LimitError if photos else InputError
        raise kind(f"An item has 1 to {MOST_PHOTOS} photos, and {key!r} has {len(photos)}.")
    given = dict(item.fields) if isinstance(item.fields, Mapping) else item.fields
    fields = validated(_Fields, {} if given is None else given, f"The fields of {key!r}")
    record = {
        "text": validated(_Text, item.text or "", f"The text of {key!r}"),
        "fields": {name: _checked(name, value) for name, value in fields.items()},
    }
    files = dict(_file_of(catalog, key, photo) for photo in photos)
    return record | {"photos": list(files)}, files


def added_item(catalog: Catalog, key: str) -> Item:
    if (row := catalog.items.with_key(SOURCE, validated(Key, key, "An item's key"))) is None:
        raise NotFoundError(f"There is no item {key[:100]!r}.")
    return item_of(catalog, row, catalog.items.photo_ids(row.number))


def stored_item(key: str, record: Record, photos: list[bytes]) -> StoredItem:
    fields: dict[str, list[Any]] = {}
    for name, given in record["fields"].items():
        values = [value for value in one_or_many(given) if value is not None]
        if (name := field_name(name)) == "tag":  # Tags are alike whatever their source.
            values = [Label(composed(str(tag)).casefold()) for tag in values]
        fields.setdefault(name, []).extend(values)
    texts = [Texts("", record["text"], "", "")]
    return StoredItem(key, {"fields": record["fields"]}, photos, [Variant({}, fields)], texts)


def _checked(name: str, given: object) -> object:
    """One value, or a list of them."""
    if not field_name(name) or re.search("[$<>=!]", name):
        raise InputError(
            f"A field's name has letters or digits, and none of $<>=!, unlike {name!r}."
        )
    is_many = isinstance(given, list | tuple | set | frozenset)
    values = list(
        map(plain_value, validated(_Values, one_or_many(given) if is_many else [given], name))
    )
    for value in values:
        if not isinstance(value, str | int | float | date | datetime | None):
            raise ArgumentError(
                f"The field {name} must hold text, numbers, booleans or dates, "
                f"not {type(value).__name__}."
            )
        if isinstance(value, float) and not np.isfinite(value):
            raise InputError(f"The field {name} must be a finite number, not {value}.")
        if isinstance(value, str):
            validated(_Text, value, f"The field {name}")
    return values if is_many else values[0]


def _file_of(catalog: Catalog, key: str, photo: Any) -> tuple[str, bytes]:
    """A file's name and content. A file's bytes are kept as they are, and an image becomes PNG."""
    with naming(f"a photo of {key!r}"):
        if isinstance(photo, Image.Image | np.ndarray):
            Image.fromarray(photo_pixels(photo, MAX_SHOWN_SIDE)).save(png := io.BytesIO(), "PNG")
            data = png.getvalue()
        elif isinstance(photo, str) and (indexed := catalog.photos.with_id(photo)):
            data = read_file(catalog, indexed[0]) or b""
        else:
            data = file_bytes(photo)
        photo_pixels(data, _TRIAL_SIDE)
    suffix = ""
    with suppress(Exception), opened(io.BytesIO(data)) as image:  # RAW and SVG have none.
        suffix = f".{image.format}".lower()
    return digest_of(data).hex() + suffix, data
