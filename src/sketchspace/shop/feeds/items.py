"""Products and offers, which every kind of feed is read into."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from sketchspace.shop.feeds.prices import Price
from sketchspace.shop.feeds.rows import distinct

Fields = dict[str, list[str]]
Period = tuple[float | None, float | None]

STOREFRONT_FIELDS = frozenset(
    {"id", "price", "availability", "brand", "product_type", "category", "tag", "color", "size"}
    | {"material", "pattern", "gender", "age_group", "condition"}
)
"""What any storefront shows. Other columns are for the shop's own eyes until it says otherwise."""


class Sale(NamedTuple):
    """A sale price as it is written, and when it starts and ends."""

    price: str
    since: float | None = None
    until: float | None = None


@dataclass(slots=True)
class Offer:
    """A variant at one price. `price` and `sale` are as written; `payable` is what a buyer pays.

    It holds from `since` to just before `until`, in seconds since 1970, in the store views `views`
    but not in `except_views`. None sets no bound. A view is a key of the product's `translations`,
    or '' for the feed's default.
    """

    id: str
    line: int = field(compare=False)
    price: str = ""
    fields: Fields = field(default_factory=dict)
    pictures: list[str] = field(default_factory=list)
    link: str = ""
    sale: Sale | None = None
    payable: Price | None = None
    since: float | None = None
    until: float | None = None
    views: frozenset[str] | None = None
    except_views: frozenset[str] = frozenset()

    def holds(self, when: float, view: str = "") -> bool:
        """Whether it is on offer at that time, in that store view."""
        is_begun = self.since is None or self.since <= when
        is_over = self.until is not None and self.until <= when
        is_there = (self.views is None or view in self.views) and view not in self.except_views
        return is_begun and not is_over and is_there


@dataclass(slots=True)
class Product:
    """A product. Its `fields` hold for each offer that lacks them; `options` name its choices.

    `hidden_pictures` are those that the shop does not show with it, such as a disabled variant's.
    `translations` hold what differs in each store view or language. Once read, a published product
    has an offer, if only an empty one, wherever it is shown: where none holds, it is not shown.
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
    translations: dict[str, "Product"] = field(default_factory=dict)

    @property
    def variant_count(self) -> int:
        """How many variants the feed lists, however sales and store views split their offers."""
        counts = Counter(offer.views for offer in self.offers if offer.line and offer.since is None)
        return counts[None] or max(counts.values(), default=0)

    def shown_offers(self) -> list[Offer]:
        """Its offers if it is published, with an empty one if it has no variants."""
        return (self.offers or [Offer("", 0)]) if self.published else []

    def set_view_offers(self, offers: Mapping[str, list[Offer]]) -> None:
        """Give store views offers in place of the default ones; one with none does not show it."""
        views = frozenset(offers)
        default = [replace(o, except_views=o.except_views | views) for o in self.shown_offers()]
        own = [replace(o, views=frozenset([view])) for view in offers for o in offers[view]]
        if default or own:
            self.offers, self.published = default + own, True
            for view in offers:
                self.translations.setdefault(view, Product(self.id))

    def all_pictures(self) -> list[str]:
        return distinct([*self.pictures, *(p for offer in self.offers for p in offer.pictures)])


def group_offers(members: Iterable[Offer]) -> list[Offer]:
    """A grouped product has its members' prices and stock; their pictures stay their own."""
    return [replace(offer, fields=dict(offer.fields), pictures=[]) for offer in members]
