"""The tables of the search log. They have a database of their own, which may be deleted."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, Self

from sketchspace.errors import NotFoundError
from sketchspace.store.catalog.catalog import require_index
from sketchspace.store.database import access
from sketchspace.store.database.access import WholeFile
from sketchspace.store.database.connection import locked
from sketchspace.store.database.formats import SEARCHES

_TALLY = """count(*), count(*) FILTER (WHERE id IN (SELECT search FROM clicks)),
    count(*) FILTER (WHERE outcome = 'empty'), count(*) FILTER (WHERE outcome = 'weak')"""
_GROUPS = {"day": "date(at, 'unixepoch')", "kinds": "kinds", "words": "nullif(words, '')"}


class StoredSearch(NamedTuple):
    """`outcome` is "found", "weak" or "empty"."""

    id: int
    at: int
    kinds: str
    words: str
    outcome: str


class Visit(NamedTuple):
    """The latest request of a tab's search. `query` is a hash of all that it asked."""

    key: bytes
    search: int
    at_ms: int
    query: bytes
    strokes: str | None


class PossiblePair(NamedTuple):
    id: int
    search: int
    digest: bytes
    rank: int
    strokes: str


class Tally(NamedTuple):
    """How many searches, and how many of them had a click, no result, or a weak one."""

    searches: int
    clicked: int
    empty: int
    weak: int


class Searches(WholeFile):
    kind = SEARCHES

    @classmethod
    @contextmanager
    def writing(cls, home: Path) -> Iterator[Self]:
        require_index(home)  # Making the folder would take the place of an index that is away.
        with locked(home, SEARCHES), access.writing(home, SEARCHES) as db:
            db.run("PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON")
            with db.transaction():
                yield cls(db)

    def next_id(self) -> int:
        return self._db.next_id("searches")

    def put_search(self, search: StoredSearch) -> None:
        self._db.put("searches", [search])

    def put_visit(self, visit: Visit) -> None:
        self._db.put("visits", [visit])

    def latest(self, key: bytes) -> tuple[Visit, StoredSearch] | None:
        visit = self._db.row("visits WHERE key = ?", key)
        search = visit and self._db.row("searches WHERE id = ?", visit[1])
        return (Visit(*visit), StoredSearch(*search)) if visit and search else None

    def clicked(self, search: int) -> set[bytes]:
        return {digest for _, digest, _ in self._db.rows("clicks WHERE search = ?", search)}

    def add_click(self, visit: Visit, digest: bytes, rank: int) -> None:
        self._db.put("clicks", [click := (visit.search, digest, rank)])
        if visit.strokes:
            number = self._db.next_id("possible_pairs")
            self._db.put("possible_pairs", [(number, *click, visit.strokes)])

    def total(self, since: int) -> Tally:
        query = f"SELECT {_TALLY} FROM searches WHERE at >= ?"
        return Tally(*self._db.execute(query, (since,)).fetchone())

    def tallies(
        self, group: str, since: int, most: int = -1, outcome: str | None = None
    ) -> dict[str, Tally]:
        """For each day, mix of kinds, or phrase; the commonest first."""
        query = f"""SELECT {_GROUPS[group]} AS name, {_TALLY} FROM searches
            WHERE at >= ? AND name IS NOT NULL AND outcome = ifnull(?, outcome)
            GROUP BY name ORDER BY count(*) DESC, name LIMIT ?"""
        rows = self._db.execute(query, (since, outcome, most))
        return {name: Tally(*counts) for name, *counts in rows}

    def ranks(self, since: int) -> dict[int, int]:
        """How many clicks each rank had."""
        query = """SELECT rank, count(*) FROM clicks JOIN searches ON id = search
            WHERE at >= ? GROUP BY rank ORDER BY rank"""
        return dict(self._db.execute(query, (since,)))

    def possible_pairs(self) -> list[tuple[PossiblePair, StoredSearch]]:
        """Each with its search, newest first."""
        rows = self._db.rows("searches WHERE id IN (SELECT search FROM possible_pairs)")
        searches = {row[0]: StoredSearch(*row) for row in rows}
        pairs = map(PossiblePair._make, self._db.rows("possible_pairs ORDER BY id DESC"))
        return [(pair, searches[pair.search]) for pair in pairs if pair.search in searches]

    def possible_pair(self, number: int) -> PossiblePair:
        if row := self._db.row("possible_pairs WHERE id = ?", number):
            return PossiblePair(*row)
        raise NotFoundError("That drawing has been reviewed already, or has expired.")

    def delete_possible_pair(self, number: int) -> None:
        self._db.execute("DELETE FROM possible_pairs WHERE id = ?", (number,))

    def delete_until(self, searches: float, visits: float) -> None:
        """Each is a time. What belongs to a search goes with it."""
        self._db.execute("DELETE FROM searches WHERE at <= ?", (searches,))
        self._db.execute("DELETE FROM visits WHERE at_ms <= ?", (1000 * visits,))
        for table in ("clicks", "visits", "possible_pairs"):
            self._db.execute(f"DELETE FROM {table} WHERE search NOT IN (SELECT id FROM searches)")

    def keep_newest(self, **most: int) -> None:
        """That many rows of each table named."""
        for table, count in most.items():
            beyond = f"SELECT rowid FROM {table} ORDER BY rowid DESC LIMIT 1 OFFSET ?"
            self._db.execute(f"DELETE FROM {table} WHERE rowid <= ({beyond})", (count,))
