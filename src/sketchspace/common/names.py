"""File names and words as different systems spell them."""

import re
import unicodedata
from itertools import islice, product

from sketchspace.common.spelling import american


def composed(text: str) -> str:
    """With each accent joined to its letter, as keyboards type it and macOS may not store it."""
    return unicodedata.normalize("NFC", text)


def caseless(text: str) -> str:
    return composed(text).casefold()


def spellings(path: str) -> list[str]:
    """The path as given, and then with each of its parts composed or decomposed."""
    parts = (
        dict.fromkeys((part, composed(part), unicodedata.normalize("NFD", part)))
        for part in path.split("/")
    )
    return ["/".join(choice) for choice in islice(product(*parts), 64)]


def folded(text: str) -> str:
    """What is compared of a value: not its case, underscores for spaces, or "grey" for "gray"."""
    return " ".join(american(composed(text).casefold()).replace("_", " ").split())


def as_number(value: str | float) -> float:
    """NaN unless it is one plain number. A comma may mark its decimals, if not three of them."""
    if not isinstance(value, str):
        return value
    is_number = re.fullmatch(r"-?(\d{1,15}(\.\d+|,\d{1,2})?|\.\d+)", value.strip())
    return float(value.replace(",", ".")) if is_number else float("nan")


def field_name(heading: str) -> str:
    """As filters know a column or a field."""
    name = re.sub(r"\W+", "_", composed(heading).strip().lower().removeprefix("g:")).strip("_")
    return {"colour": "color", "tags": "tag"}.get(name, name)
