"""Reads an owner's synonyms, in the form that Solr, Elasticsearch and Magento take."""

import re
from pathlib import Path

from sketchspace.common.tables import read_text
from sketchspace.errors import InputError, LimitError
from sketchspace.shop.feeds.rows import distinct

_MOST_BYTES, _MOST_IN_A_LINE = 2**20, 100
_BETWEEN = "[,;\t|，、،]"


def read_synonyms(path: Path) -> list[tuple[list[str], list[str]]]:
    """For each line, what may be typed, and what that is also to find."""
    if path.is_file() and path.stat().st_size > _MOST_BYTES:
        raise LimitError(f"{path} is over the limit of {_MOST_BYTES >> 20} MB.")
    rules = []
    for number, line in enumerate(read_text(path).splitlines(), start=1):
        if line.strip(' "\t').startswith("#") or not re.search(r"\w", line):
            continue
        # A spreadsheet may have saved it, with its own separator and quotes.
        sides = [distinct(re.split(_BETWEEN, side)) for side in line.replace('"', "").split("=>")]
        place, count = f"{path}, line {number},", sum(map(len, sides))
        if len(sides) > 2 or not all(sides) or count < 2:
            raise InputError(f"{place} must be like 'sofa, couch' or 'runners => sneakers'.")
        if count > _MOST_IN_A_LINE:
            raise LimitError(f"{place} is over the limit of {_MOST_IN_A_LINE} words.")
        rules.append((sides[0], sides[-1]))
    return rules
