"""What an index remembers of a shop between feeds."""

from sketchspace.store.catalog.state import Json, Value
from sketchspace.store.database.rows import Tables

SOURCE = "product"
"""The name of a feed's items, as in the condition `product`."""


class ShopState(Tables):
    # How many products the last feed published, and when its file was written. None without one.
    products = Value[int | None](None)
    feed_time = Value[int | None](None)
    shop_url = Value("")
    currency = Value("")
    # Each language's file or store view; the feed's own language has ''.
    language_sources = Json[dict[str, str]]({})
    search_fields = Json[list[str]]([])
    # The whole paths of the files that unpublished products show, and that published ones do.
    withheld = Json[list[str]]([])
    pictured = Json[list[str] | None](None)
