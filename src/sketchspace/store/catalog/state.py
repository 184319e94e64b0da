"""The catalogue's single values, each with its type."""

import json
from typing import Any, Generic, TypeVar

from sketchspace.store.database.rows import Tables

T = TypeVar("T")

# The second look keeps a damaged index page from passing for a value that was never set.
_ROW = "state WHERE key = ?1 UNION ALL SELECT * FROM state NOT INDEXED WHERE key = ?1"


class Value(Generic[T]):
    """An attribute of `Tables` that is a row of `state`, under the attribute's name."""

    def __init__(self, default: T) -> None:
        self._default = self._stored(default)

    def __set_name__(self, owner: type, name: str) -> None:
        self._key = name

    def __get__(self, tables: Tables, owner: type) -> T:
        row = tables._db.row(_ROW, self._key)
        stored = row[1] if row else None
        value: T = self._read(self._default if stored is None else stored)
        return value

    def __set__(self, tables: Tables, value: T) -> None:
        if self._stored(value) != self._stored(self.__get__(tables, Tables)):
            tables._db.put("state", [(self._key, self._stored(value))])

    def _stored(self, value: T) -> Any:
        return int(value) if isinstance(value, bool) else value

    def _read(self, stored: Any) -> Any:
        return stored


class Json(Value[T]):
    """A `Value` that is a list or a dictionary."""

    def _stored(self, value: T) -> str:
        return json.dumps(value)

    def _read(self, stored: str) -> Any:
        return json.loads(stored)


class State(Tables):
    """The core's values. A source keeps its own in a class like this one."""

    # What searches see. The revision changes with any of it, and the generation with all vectors.
    revision = Value[str | None](None)
    generation = Value("")
    photos = Value(0)
    regions = Value(0)
    root = Value[bytes | None](None)

    # Numbers in the history of models.
    model = Value[int | None](None)
    previous = Value[int | None](None)
    # The model was fitted to the first few photos of an update that has not ended.
    provisional = Value(False)
    # Whether `auto` chose the features, and whether it wanted others that could not be had.
    auto = Value(False)
    auto_pending = Value(False)
    words = Value(False)

    # The version and the code of each space's vectors; the FAISS file, and how many it holds.
    spaces = Json[dict[str, int]]({})
    codes = Json[dict[str, Any]]({})
    cache = Value[str | None](None)
    cached = Value(0)

    # The text index's file for each corpus, and what wrote them.
    text_files = Json[dict[str, str]]({})
    text_version = Value("")
    # The language of each set of items' texts, by its key. That of '' may be unknown.
    languages = Json[dict[str, str]]({"": ""})
    synonyms = Json[list[tuple[list[str], list[str]]]]([])
    # The range or the commonest values of the fields that a source has summed up.
    fields = Json[dict[str, dict[str, Any]]]({})

    # The version of reading files by which the skipped ones were tried.
    tried = Value(0)
    progress = Json[dict[str, Any] | None](None)
    # A repair has begun, and no update has finished it.
    repairing = Value(False)
