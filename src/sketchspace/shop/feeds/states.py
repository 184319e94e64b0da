"""Yes, no and stock, as shop systems, spreadsheets and people write them."""

import re

from sketchspace.errors import InputError

IN_STOCK, OUT_OF_STOCK, BACKORDER, PREORDER = "in_stock", "out_of_stock", "backorder", "preorder"
AVAILABILITIES = (IN_STOCK, OUT_OF_STOCK, BACKORDER, PREORDER)

# A spreadsheet saves TRUE and FALSE in its own language.
YES = {"1", "true", "yes", "y", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"}
_NO = {"0", "false", "no", "n", "falsch", "faux", "falso", "onwaar"}
_STOCK = {
    word: state
    for state, words in {
        IN_STOCK: {*YES, "instock", "available", "limitedavailability", "lowstock"},
        OUT_OF_STOCK: {*_NO, "outofstock", "soldout", "unavailable", "notavailable", "notinstock"}
        | {"discontinued"},
        BACKORDER: {"backorder", "onbackorder", "backordered", "availablefororder"},
        PREORDER: {"preorder", "presale"},
    }.items()
    for word in words
}


def availability(text: str) -> str:
    """One of `AVAILABILITIES`, or else the text's own letters."""
    word = re.sub(r"^https?://schema.org/|[\W_]", "", _plain(text))
    return _STOCK.get(word, word)


def is_on(line: int, column: str, text: str) -> bool:
    """Shop systems number the states other than published as they please."""
    if (word := _plain(text)) in YES or word in ("enabled", "published"):
        return True
    if word in _NO or re.fullmatch(r"-?\d+|disabled|draft|private|pending", word):
        return False
    raise InputError(f"row {line}: {column} must be TRUE or FALSE, or 1 or 0, not {text!r}")


def _plain(text: str) -> str:
    return re.sub(r"(?<=\d)[.,]0+$", "", text.lower())
