"""What an owner says of a shop besides its feed. The index remembers it for later runs."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from sketchspace.common.arguments import as_path, as_text, as_texts, wrong_type
from sketchspace.common.languages import language_tag
from sketchspace.errors import InputError
from sketchspace.shop.feeds.items import distinct, field_name
from sketchspace.shop.feeds.synonyms import read_synonyms
from sketchspace.store.catalog.catalog import Catalog

_LANGUAGE = re.compile(r"[a-z]{2,3}(-[a-z0-9]{1,8})*")


@dataclass(frozen=True)
class Shop:
    """None leaves a setting as it is. `languages` has the source of each; the feed's own has ''."""

    synonyms: list[tuple[list[str], list[str]]] | None = None
    currency: str | None = None
    languages: dict[str, str] | None = None
    search_fields: list[str] | None = None

    @classmethod
    def given(cls, synonyms: object, currency: object, languages: object, fields: object) -> "Shop":
        rules = None
        if synonyms is not None:
            rules = read_synonyms(as_path(synonyms, "synonyms")) if synonyms else []
        code = None if currency is None else as_text(currency, "currency").strip().upper()
        if code and not re.fullmatch("[A-Z]{3}", code):
            raise InputError(f"A currency is three letters, such as USD, unlike {currency!r}.")
        sources = None if languages is None else _languages(languages)
        names = distinct(map(field_name, as_texts(fields, "search_fields")))
        return cls(rules, code, sources, None if fields is None else names)

    @property
    def needs_feed(self) -> bool:
        return self.languages is not None or self.search_fields is not None

    def publish(self, catalog: Catalog) -> bool:
        """Store what needs no feed, and return whether that changed any of it."""
        synonyms = None if self.synonyms is None else json.dumps(self.synonyms)
        given = {"synonyms": synonyms, "currency": self.currency}
        values = {name: value for name, value in given.items() if value is not None}
        is_changed = any(catalog.state[name] != value for name, value in values.items())
        catalog.state.update(**values)
        return is_changed


def _languages(given: object) -> dict[str, str]:
    if not isinstance(given, Mapping):
        raise wrong_type("languages", "a dictionary", given)
    sources = {}
    for name, source in given.items():
        if not _LANGUAGE.fullmatch(tag := language_tag(as_text(name, "A language"))):
            raise InputError(f"A language is a tag such as de or pt-BR, unlike {name!r}.")
        sources[tag] = "" if source is None else as_text(source, "A language's source")
    if len(own := [tag for tag, source in sources.items() if not source]) > 1:
        raise InputError(
            f"The feed's own texts cannot be in both {own[0]} and {own[1]}; give the other its "
            f"file or store view, as in {own[1]}=feed.xml."
        )
    return sources


def remembered(sources: Mapping[str, str], views: set[str]) -> dict[str, str]:
    """With files as absolute paths, since a later run may start elsewhere."""
    return {
        tag: str(Path(source).absolute())
        if source and language_tag(source) not in views
        else source
        for tag, source in sources.items()
    }
