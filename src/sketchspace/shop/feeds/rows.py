"""A feed's rows, and the lists, texts, yes and no, and stock in their cells."""

import re
from collections.abc import Iterable, Mapping

from sketchspace.common.names import composed
from sketchspace.errors import InputError
from sketchspace.shop.feeds.markup import plain_text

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


class Row(dict[str, str]):
    """A row's cells by heading. A column that the feed lacks reads as ''."""

    def __init__(self, line: int, cells: Mapping[str, str]) -> None:
        super().__init__(cells)
        self.line = line

    def __missing__(self, column: str) -> str:
        return ""

    def listed(self, column: str, separator: str = "") -> list[str]:
        """A cell's values, which the pattern `separator` parts. Without one, it is one value."""
        return distinct(re.split(separator, self[column]) if separator else [self[column]])

    def text(self, *columns: str) -> str:
        return plain_text(" ".join(self[column] for column in columns))

    def stock(self, column: str) -> list[str]:
        """One of `AVAILABILITIES` for a word, a quantity or a blank; or else the cell itself."""
        if re.fullmatch(r"-?\d+", word := _plain(self[column] or IN_STOCK)):
            return [OUT_OF_STOCK if re.fullmatch("-.*|0+", word) else IN_STOCK]
        return [_STOCK.get(_letters(word), self[column])]

    def is_published(self, column: str) -> bool:
        """It is if the feed has no such column, but not if the cell is blank."""
        text = self.get(column, "1")
        if (word := _plain(text)) in YES or word in ("enabled", "published"):
            return True
        # Shop systems number the states other than published as they please.
        if word in _NO or re.fullmatch(r"-?\d+|disabled|draft|private|pending|", word):
            return False
        raise InputError(f"row {self.line}: {column} must be TRUE or FALSE, 1 or 0, not {text!r}")


def _plain(text: str) -> str:
    return re.sub(r"(?<=\d)[.,]0+$", "", text.lower())


def distinct(values: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str.strip, values))))


def levels(paths: Iterable[str], separator: str) -> list[str]:
    """Each name in paths of categories, so that a filter can ask for any level."""
    return distinct(name for path in paths for name in path.split(separator))
