"""What a photo must meet to be found. Each condition gives its own SQL over `photos`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from sketchspace.store.paths import under

Clause = tuple[str, Sequence[object]]
"""SQL, and the parameters that it takes."""


class Condition(Protocol):
    def clause(self) -> Clause: ...


@dataclass(frozen=True)
class InFolder:
    """The photo lies in this subfolder, at any depth."""

    name: str

    def clause(self) -> Clause:
        return "photos.path >= ? AND photos.path < ?", under(os.fsencode(self.name))


def all_of(conditions: Sequence[Condition]) -> Clause:
    clauses = [condition.clause() for condition in conditions]
    sql = " AND ".join(f"({text})" for text, _ in clauses) or "TRUE"
    return sql, [value for _, values in clauses for value in values]
