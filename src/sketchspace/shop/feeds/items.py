"""What every kind of feed is read into, and the small conversions that they share."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from html.parser import HTMLParser

from sketchspace.common.names import composed
from sketchspace.shop.feeds.prices import Price

Fields = dict[str, list[str]]

STOREFRONT_FIELDS = frozenset(
    {"id", "price", "availability", "brand", "product_type", "category", "tag", "color", "size"}
    | {"material", "pattern", "gender", "age_group", "condition"}
)
"""What any storefront shows. Other columns are for the shop's own eyes until it says otherwise."""


@dataclass(slots=True)
class Offer:
    """A variant. Its `price` and any `sale` now on are as written; `payable` is what they mean."""

    id: str
    line: int
    price: str = ""
    fields: Fields = field(default_factory=dict)
    pictures: list[str] = field(default_factory=list)
    link: str = ""
    sale: str = ""
    payable: Price | None = None


@dataclass(slots=True)
class Item:
    """A product. Its `fields` hold for each offer that lacks them; `options` name its choices.

    `hidden_pictures` are those that the shop does not show with it, such as a disabled variant's.
    `translations` hold what differs in each store view or language.
    """

    id: str
    title: str = ""
    description: str = ""
    link: str = ""
    fields: Fields = field(default_factory=dict)
    pictures: list[str] = field(default_factory=list)
    offers: list[Offer] = field(default_factory=list)
    options: set[str] = field(default_factory=set)
    published: bool = True
    hidden_pictures: list[str] = field(default_factory=list)
    other_ids: list[str] = field(default_factory=list)
    translations: dict[str, "Item"] = field(default_factory=dict)

    def all_pictures(self) -> list[str]:
        return distinct([*self.pictures, *(p for offer in self.offers for p in offer.pictures)])


def group_offers(members: Iterable[Offer]) -> list[Offer]:
    """A grouped product has its members' prices and stock; their pictures stay their own."""
    return [replace(offer, fields=dict(offer.fields), pictures=[]) for offer in members]


def field_name(heading: str) -> str:
    name = re.sub(r"\W+", "_", composed(heading).strip().lower().removeprefix("g:")).strip("_")
    return {"colour": "color", "tags": "tag"}.get(name, name)


def distinct(values: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str.strip, values))))


def levels(paths: Iterable[str], separator: str) -> list[str]:
    """Each name in paths of categories, so that a filter can ask for any level."""
    return distinct(name for path in paths for name in path.split(separator))


def plain_text(html: str) -> str:
    if "<" not in html and "&" not in html:
        return " ".join(html.split())
    parser = _Text()
    with suppress(AssertionError):  # What HTMLParser raises for some broken declarations.
        parser.feed(html)
        parser.close()
    return " ".join(" ".join(parser.parts).split())


class _Text(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []

    def handle_data(self, data: str) -> None:
        if self.cdata_elem not in ("script", "style"):
            self.parts.append(data)
