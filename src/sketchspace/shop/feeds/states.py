"""Reads yes, no and stock, as shop systems, spreadsheets and people write them."""

import re
from collections.abc import Mapping

from sketchspace.common.names import composed
from sketchspace.errors import InputError

IN_STOCK, OUT_OF_STOCK, BACKORDER, PREORDER = "in_stock", "out_of_stock", "backorder", "preorder"
AVAILABILITIES = (IN_STOCK, OUT_OF_STOCK, BACKORDER, PREORDER)

# A spreadsheet saves TRUE and FALSE in its own language.
YES = {"1", "true", "yes", "y", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"}
_NO = {"0", "false", "no", "n", "falsch", "faux", "falso", "onwaar"}
_STOCK_WORDS = {
    IN_STOCK: """in stock, available, limited availability, low stock, ja, oui, sí, sì, sim,
        auf Lager, lieferbar, sofort lieferbar, verfügbar, vorrätig, en stock, disponible,
        en existencia, disponibile, em estoque, em stock, disponível, op voorraad, leverbaar,
        i lager, på lager, varastossa, dostępny, w magazynie, skladem, skladom, raktáron, în stoc,
        stokta, в наличии, 在庫あり, 有货""",
    OUT_OF_STOCK: """out of stock, sold out, unavailable, not available, not in stock, discontinued,
        nein, non, nee, nej, não, nicht auf Lager, nicht lieferbar, nicht verfügbar, nicht vorrätig,
        ausverkauft, rupture de stock, en rupture de stock, épuisé, indisponible, agotado,
        sin stock, no disponible, esaurito, non disponibile, esgotado, fora de estoque,
        indisponível, niet op voorraad, uitverkocht, slut i lager, ikke på lager, udsolgt, utsolgt,
        niedostępny, vyprodáno, není skladem, stoc epuizat, stokta yok, tükendi, нет в наличии,
        在庫切れ, 缺货""",
    BACKORDER: """backorder, on backorder, backordered, available for order, Lieferrückstand,
        nachbestellt, sur commande, bajo pedido, под заказ""",
    PREORDER: "preorder, presale, Vorbestellung, vorbestellbar, précommande, preventa, preordine",
}


def _letters(text: str) -> str:
    return re.sub(r"^https?://schema.org/|[\W_]", "", composed(text).casefold())


_STOCK = dict.fromkeys(YES, IN_STOCK) | dict.fromkeys(_NO, OUT_OF_STOCK)
_STOCK |= {_letters(w): state for state, words in _STOCK_WORDS.items() for w in words.split(",")}


def availability(text: str) -> str:
    """One of `AVAILABILITIES` for a word or a quantity, or else the text itself."""
    if re.fullmatch(r"-?\d+", word := _plain(text)):
        return OUT_OF_STOCK if re.fullmatch("-.*|0+", word) else IN_STOCK
    return _STOCK.get(_letters(word), text)


def is_on(line: int, cells: Mapping[str, str], column: str) -> bool:
    """Whether a row is published by that column, as it is if the feed has no such column.

    A blank cell does not publish it. Raises InputError for a word that is not known.
    """
    text = cells.get(column, "1")
    if (word := _plain(text)) in YES or word in ("enabled", "published"):
        return True
    # Shop systems number the states other than published as they please.
    if word in _NO or re.fullmatch(r"-?\d+|disabled|draft|private|pending|", word):
        return False
    raise InputError(f"row {line}: {column} must be TRUE or FALSE, or 1 or 0, not {text!r}")


def _plain(text: str) -> str:
    return re.sub(r"(?<=\d)[.,]0+$", "", text.lower())
