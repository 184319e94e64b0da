"""Reads an owner's synonyms, in the form that Solr, Elasticsearch and Magento take."""

import re
from pathlib import Path

from sketchspace.common.tables import read_text
from sketchspace.errors import InputError, LimitError
from sketchspace.shop.feeds.items import distinct

_MOST_BYTES, _MOST_IN_A_LINE = 2**20, 100


def read_synonyms(path: Path) -> list[tuple[list[str], list[str]]]:
    """For each line, what may be typed, and what that is also to find."""
    if path.is_file() and path.stat().st_size > _MOST_BYTES:
        raise LimitError(f"{path} is over the limit of {_MOST_BYTES >> 20} MB.")
    rules = []
    for number, line in enumerate(read_text(path).splitlines(), start=1):
        if line.strip(' "\t').startswith("#") or not re.search(r"\w", line):
            continue
        sides = list(map(_phrases, line.split("=>")))
        if len(sides) > 2 or not all(sides) or sum(map(len, sides)) < 2:
            raise InputError(
                f"{path}, line {number}, must be like 'sofa, couch' or 'runners => sneakers'."
            )
        if sum(map(len, sides)) > _MOST_IN_A_LINE:
            raise LimitError(
                f"{path}, line {number}, is over the limit of {_MOST_IN_A_LINE} words."
            )
        rules.append((sides[0], sides[-1]))
    return rules


def _phrases(side: str) -> list[str]:
    """A spreadsheet may have saved it, with its own separator and quotes."""
    return distinct(re.split("[,;\t|，、،]", side.replace('"', "")))
