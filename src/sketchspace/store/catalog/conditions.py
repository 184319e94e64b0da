"""What a photo must meet to be found. Each condition gives its own SQL over `photos`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from sketchspace.common.names import spellings
from sketchspace.common.tables import split_tags
from sketchspace.store.catalog.folders import under

Clause = tuple[str, Sequence[object]]
"""SQL, and the parameters that it takes."""

JOINS = """LEFT JOIN tags ON tags.content = photos.content
    LEFT JOIN item_photos AS shown ON shown.path = photos.path"""
"""What a clause may refer to, besides `photos`."""

_MOST_ALTERNATIVES = 256  # SQLite limits the depth of an expression.


class Condition(Protocol):
    def clause(self) -> Clause: ...


@dataclass(frozen=True)
class InFolder:
    """The photo's stored path starts with one of these."""

    prefixes: tuple[bytes, ...]

    def clause(self) -> Clause:
        bounds = list(map(under, self.prefixes[:_MOST_ALTERNATIVES]))
        sql = " OR ".join(["photos.path >= ? AND photos.path < ?"] * len(bounds))
        return sql or "FALSE", [bound for both in bounds for bound in both]


@dataclass(frozen=True)
class HasTag:
    """The photo, or its item, has one of these lower-case tags; or such `keywords`, whole."""

    tags: tuple[str, ...]
    keywords: bool = False

    def clause(self) -> Clause:
        spelled = [f" {spelling} " for tag in self.tags for spelling in spellings(tag)]
        of_photo = " OR ".join(["instr(' ' || tags.words || ' ', ?)"] * len(spelled))
        of_item = f"""shown.item IN (SELECT item FROM fields JOIN variants ON id = variant
            WHERE name = 'tag' AND value IN ({", ".join("?" * len(self.tags))}))"""
        sql, parameters = f"{of_photo} OR {of_item}", [*spelled, *self.tags]
        if self.keywords:
            # Its words come first, since they rule most photos out at little cost.
            test = """instr(d.tags, ?) AND EXISTS
                (SELECT 1 FROM json_each(d.keywords) WHERE caseless(value) = ?)"""
            sql += " OR " + _with_details([test] * len(self.tags))
            parameters += [v for tag in self.tags for v in (" ".join(split_tags(tag)), tag)]
        return sql, parameters


@dataclass(frozen=True)
class HasDetail:
    """The photo's metadata is, or lies above or below, one of the values.

    A date is compared as far as it is given. A camera may be named in part, if none has that name.
    """

    name: str
    operator: str
    values: tuple[str | float, ...]

    def clause(self) -> Clause:
        test = {
            "taken": f"substr(d.taken, 1, length(?)) {self.operator} ?",
            "rating": f"ifnull(d.rating, 0) {self.operator} ?",
            "camera": """CASE WHEN EXISTS (SELECT 1 FROM details WHERE lower(camera) = lower(?))
                THEN lower(d.camera) = lower(?) ELSE instr(lower(d.camera), lower(?)) END""",
        }.get(self.name, f"d.{self.name} {self.operator} ?")
        parameters = [value for value in self.values for _ in range(test.count("?"))]
        return _with_details([test] * len(self.values)), parameters


@dataclass(frozen=True)
class ShowsItem:
    """The photo belongs to an item of that source, or of any."""

    source: str | None = None

    def clause(self) -> Clause:
        sql = "EXISTS (SELECT 1 FROM items WHERE id = shown.item AND source = ifnull(?, source))"
        return sql, (self.source,)


@dataclass(frozen=True)
class Not:
    """The condition does not hold."""

    condition: Condition

    def clause(self) -> Clause:
        sql, parameters = self.condition.clause()
        return f"({sql}) IS NOT TRUE", parameters


def _with_details(tests: Sequence[str]) -> str:
    return f"EXISTS (SELECT 1 FROM details d WHERE d.path = photos.path AND ({' OR '.join(tests)}))"


def all_of(conditions: Sequence[Condition]) -> Clause:
    clauses = [condition.clause() for condition in conditions]
    sql = " AND ".join(f"({text})" for text, _ in clauses) or "TRUE"
    return sql, [value for _, values in clauses for value in values]
