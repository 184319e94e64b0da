"""The terms for words and for a colour, of a whole search or of one object in it."""

from dataclasses import replace

from sketchspace.errors import InputError
from sketchspace.features import colour, words
from sketchspace.features.blocks import COLOUR, WORDS
from sketchspace.networks.weights import SIGLIP2
from sketchspace.search import parts, weak_match
from sketchspace.search.parts import Term
from sketchspace.search.snapshot import Snapshot

NO_WORDS_YET = (
    "This index cannot be searched with words yet: let sketchspace index finish on its "
    "folders, with --words and without --quick."
)


def of_text(snapshot: Snapshot, text: str) -> Term:
    """For what the photos show."""
    if WORDS not in snapshot.spaces:
        raise InputError(NO_WORDS_YET)
    reader = words.reader_for(snapshot.model.extractor)
    term = parts.text(words.of_text(reader, text))
    return replace(term, bar=weak_match.for_words) if reader.networks[0].name == SIGLIP2 else term


def of_colour(snapshot: Snapshot, name: str) -> Term:
    term = parts.colour(colour.wanted(name))
    if COLOUR not in snapshot.spaces:
        raise InputError(
            "This index has no colours yet: run sketchspace index on its folders again."
        )
    return term
