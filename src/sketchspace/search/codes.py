"""Words that may be part of a SKU or a barcode, as people type those."""

from sketchspace.search.interpretations import Interpreter
from sketchspace.store.caches.text_index import (
    MOST_WORDS,
    Interpretation,
    Kind,
    Words,
    code_of,
    words_of,
)

_SHORTEST_ALONE, _SHORTEST = 3, 4


def read_with_codes(interpreter: Interpreter, index: Words, text: str) -> list[set[Interpretation]]:
    """As `Interpreter.read` gives it. The whole text, or else a piece between spaces, also means
    the codes that it is part of, if it mixes letters with digits or has a word that no text has.
    """

    def as_part(typed: str, shortest: int) -> list[set[Interpretation]]:
        code = code_of(words_of(typed))
        has_letters, part = any(map(str.isalpha, code)), Interpretation((code,), Kind.PART_OF_CODE)
        if len(code) < (shortest if has_letters else _SHORTEST) or not index.has(part):
            return []
        is_mixed = has_letters and not code.isalpha() and len(typed.split()) == 1
        if not is_mixed and all(interpreter.read(typed, guess=False)):
            return []
        return [meanings | {part} for meanings in interpreter.read(typed, guess=True)]

    if whole := as_part(text, _SHORTEST_ALONE):
        return whole
    pieces = text.split()
    parts = {piece: as_part(piece, _SHORTEST) for piece in pieces[:MOST_WORDS] if pieces[1:]}
    rest = interpreter.read(" ".join(p for p in pieces if not parts.get(p)), guess=True)
    return [*rest, *(meanings for some in parts.values() for meanings in some)][:MOST_WORDS]


def patterns_of(whole: tuple[str, ...], parts: tuple[str, ...]) -> tuple[str, ...]:
    """What a variant's code must match. A longer part says more than a shorter whole code."""
    is_whole = max(map(len, whole), default=0) >= max(map(len, parts), default=0)
    return whole if is_whole else tuple(f"*{part}*" for part in parts)
