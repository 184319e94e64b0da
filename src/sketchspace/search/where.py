"""Parsing conditions as users write them: FIELD OP VALUE."""

import re
from collections.abc import Collection, Sequence

from sketchspace.common.languages import nearest_language
from sketchspace.common.names import composed, field_name
from sketchspace.common.spelling import either_spelling
from sketchspace.errors import InputError, LimitError
from sketchspace.options import SearchRequest
from sketchspace.search import filtering
from sketchspace.search.hooks import Hooks
from sketchspace.search.query import ORDERS, Comparison, Filter
from sketchspace.search.results import Notice
from sketchspace.search.snapshot import Snapshot
from sketchspace.store.catalog.catalog import Catalog
from sketchspace.store.catalog.conditions import Condition, HasTag, InFolder, Not

_CONDITION = re.compile(r"([^<>=!]+)(<=|>=|!=|==?|<|>)(.+)", re.DOTALL)
_MOST_CHOICES = 32


class Where:
    """A request's `filter`, and the key of the `language` that suits it; '' for the items' own."""

    def __init__(
        self, catalog: Catalog, snapshot: Snapshot, request: SearchRequest, hooks: Sequence[Hooks]
    ) -> None:
        self._catalog, self._hooks, self._details = catalog, hooks, request.details
        fields = snapshot.fields.keys()
        self._of_items = set(fields if request.fields is None else fields & request.fields)
        self._known = [*sorted({*self._of_items, "tag", "folder"})]
        self._known += (name for own in hooks for name in own.fields if name not in self._of_items)
        self._suspects: list[tuple[Condition, Notice]] = []
        keys = {language: key for key, language in catalog.state.languages.items() if language}
        self.language = keys.get(nearest_language(request.lang, keys) or "", "")

        texts, sources = request.where, {own.source for own in hooks}
        asked = [self._condition(text) for text in texts if text.strip() not in sources]
        if request.folder.strip("/"):
            asked.insert(0, self._in_folders([request.folder]))
        self.filter = Filter(
            tuple(one for one in asked if not isinstance(one, Comparison)),
            tuple(one for one in asked if isinstance(one, Comparison)),
            next(filter(sources.__contains__, map(str.strip, texts)), None),
            filtering.lapsed(catalog, snapshot, self.language),
        )

    def unmet(self) -> list[Notice]:
        """About the tags and folders that no photo has."""
        return [n for wanted, n in self._suspects if not self._catalog.photos.any_meets(wanted)]

    def _condition(self, text: str) -> Condition | Comparison:
        asked = _comparison(text, self._known)
        name, is_of_items = asked.field, asked.field in self._of_items
        if name == "tag" or (name == "folder" and not is_of_items):
            if asked.operator in ORDERS:
                raise InputError(f"{name} takes = or !=, unlike {text!r}.")
            wanted = self._tagged(asked.values) if name == "tag" else self._in_folders(asked.values)
            if asked.operator == "=":
                return wanted
            self._suspects.pop()
            return Not(wanted)
        if name not in self._known:
            typed, known = re.split("[<>=!]", text)[0].strip(), ", ".join(self._known)
            raise InputError(f"There is no field {typed!r}; the fields are {known}.")
        for hooks in self._hooks:
            if not isinstance(condition := hooks.filter(asked, is_of_items), Comparison):
                return condition
            asked = condition
        return asked

    def _tagged(self, values: Sequence[str]) -> Condition:
        typed = [composed(tag.encode(errors="replace").decode()).casefold() for tag in values]
        wanted = HasTag(tuple(one for tag in typed for one in either_spelling(tag)), self._details)
        self._suspects.append(
            (wanted, Notice("unknown_tag", f"No photo has the tag {typed[0]!r}."))
        )
        return wanted

    def _in_folders(self, names: Sequence[str]) -> Condition:
        # Trying whole paths would tell a stranger where the folders lie.
        typed = (name if self._details else name.lstrip("/") for name in names)
        each = map(self._catalog.photos.in_folder, typed)
        wanted = InFolder(tuple(prefix for folder in each for prefix in folder.prefixes))
        notice = Notice("unknown_folder", f"No photo is in the folder {names[0]!r}.")
        self._suspects.append((wanted, notice))
        return wanted


def _comparison(text: str, fields: Collection[str]) -> Comparison:
    """After `==` the value is taken just as it stands, so a program can put any text there."""
    parts = _CONDITION.fullmatch(text)
    if parts and parts[2] == "==":
        return Comparison(field_name(parts[1]), "=", (parts[3],), text)
    if not parts or parts[3][0] in "<>=" or parts[3].isspace():
        raise InputError(f"A condition is FIELD OP VALUE, such as price<50, unlike {text!r}.")
    value = parts[3].strip()
    if any(
        field_name(other) in fields for other in re.findall(r"[,;&\s](\w+)\s*(?:[<>=]|!=)", value)
    ):
        raise InputError(f"{text!r} holds several conditions; give each one by itself.")
    values = tuple(dict.fromkeys(filter(None, map(str.strip, [value, *value.split("|")]))))
    if len(values) > _MOST_CHOICES + 1:
        raise LimitError(f"A condition is over the limit of {_MOST_CHOICES} choices.")
    return Comparison(field_name(parts[1]), parts[2], values, text.strip())
