"""The words of names, keywords and captions, in the form in which they are compared."""

import re
import unicodedata

FILLERS = frozenset(("a", "an", "and", "for", "in", "of", "on", "or", "the", "to", "with"))

# Scripts that are written without spaces: Thai, kana and Chinese characters.
_UNSPACED = re.compile("([\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff])")
_ACCENTS = re.compile("[\u0300-\u036f]")
_BREAKS = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=\d)(?=[^\W\d])|(?<=[^\W\d])(?=\d)")
_PLURAL = re.compile(r"(?<=..[^s])s$")
_ENDING = re.compile(r"(?<=..)(?:ie|y|(?<=[sxhz])e)$")


def terms_of(text: str) -> list[str]:
    """Each word without case, accents or a plural's ending. A run without spaces is a phrase.

    >>> terms_of("Cafés/redBoxes_2019")
    ['cafe', 'red', 'box', '2019']
    """
    plain = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
    words = re.findall(r"[^\W_]+", _BREAKS.sub(" ", plain).casefold())
    stems = (_ENDING.sub(_same_ending, _PLURAL.sub("", word)) for word in words)
    return [" ".join(_UNSPACED.sub(r" \1 ", stem).split()) for stem in stems]


def searchable(text: str) -> str:
    """Its terms between spaces. "McQueen" is there both in parts and whole."""
    return f" {' '.join(dict.fromkeys(terms_of(text) + terms_of(text.lower())))} "


def _same_ending(ending: re.Match[str]) -> str:
    return "" if ending[0] == "e" else "y"
