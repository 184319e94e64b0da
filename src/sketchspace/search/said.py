"""What a query says in words or as a colour, for a whole search or for one thing in it."""

import re
from dataclasses import replace

from sketchspace.common.arguments import as_text
from sketchspace.errors import InputError, LimitError
from sketchspace.features import colour, words
from sketchspace.features.blocks import COLOUR, WORDS
from sketchspace.networks.weights import SIGLIP2
from sketchspace.search import parts, weakness
from sketchspace.search.parts import Term
from sketchspace.search.snapshot import Snapshot

NO_WORDS_YET = (
    "This index cannot be searched with words yet: let sketchspace index finish on its "
    "folders, with --words and without --quick."
)
_UNSPEAKABLE = re.compile("[\0-\x1f\ud800-\udfff]")
_LONGEST_TEXT = 1000


def tidy(text: object, name: str) -> str:
    tidied = " ".join(_UNSPEAKABLE.sub(" ", as_text(text or "", name)).split())
    if len(tidied) > _LONGEST_TEXT:
        raise LimitError(f"The words are over the limit of {_LONGEST_TEXT} characters.")
    return tidied


def shown(snapshot: Snapshot, text: str) -> Term:
    """For what the photos show."""
    if WORDS not in snapshot.spaces:
        raise InputError(NO_WORDS_YET)
    reader = words.reader_for(snapshot.model.extractor)
    term = parts.text(words.of_text(reader, text))
    return replace(term, bar=weakness.for_words) if reader.networks[0].name == SIGLIP2 else term


def coloured(snapshot: Snapshot, name: str) -> Term:
    term = parts.colour(colour.wanted(name.strip()))
    if COLOUR not in snapshot.spaces:
        raise InputError(
            "This index has no colours yet: run sketchspace index on its folders again."
        )
    return term
