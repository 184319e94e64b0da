"""The tables of the search log. They have a database of their own, which may be deleted."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from sketchspace.errors import NotFoundError
from sketchspace.store.catalog.catalog import require_index
from sketchspace.store.catalog.state import Tables
from sketchspace.store.database import access
from sketchspace.store.database.connection import locked
from sketchspace.store.database.formats import SEARCHES
from sketchspace.store.database.rows import next_id, put, transaction, verified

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
    """A tab's latest search. `query` is a hash of all that it asked."""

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


class Searches(Tables):
    def next_id(self) -> int:
        return next_id(self._db, "searches")

    def put_search(self, search: StoredSearch) -> None:
        put(self._db, "searches", [search])

    def put_visit(self, visit: Visit) -> None:
        put(self._db, "visits", [visit])

    def latest(self, key: bytes) -> tuple[Visit, StoredSearch] | None:
        query = "SELECT v.*, s.* FROM visits v JOIN searches s ON id = search WHERE key = ?"
        row, split = self._db.execute(query, (key,)).fetchone(), len(Visit._fields) + 1
        if row is None:
            return None
        return Visit(*verified(row[:split])), StoredSearch(*verified(row[split:]))

    def clicked(self, search: int) -> set[bytes]:
        rows = self._db.execute("SELECT * FROM clicks WHERE search = ?", (search,))
        return {verified(row)[1] for row in rows}

    def add_click(self, visit: Visit, digest: bytes, rank: int) -> None:
        put(self._db, "clicks", [click := (visit.search, digest, rank)])
        if visit.strokes:
            number = next_id(self._db, "possible_pairs")
            put(self._db, "possible_pairs", [(number, *click, visit.strokes)])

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

    def possible_pairs(self, most: int) -> tuple[int, list[PossiblePair]]:
        """How many there are, and the newest."""
        rows = self._db.execute("SELECT * FROM possible_pairs ORDER BY id DESC LIMIT ?", (most,))
        newest = [PossiblePair(*verified(row)) for row in rows]
        return int(self._value("SELECT count(*) FROM possible_pairs")), newest

    def possible_pair(self, number: int) -> PossiblePair:
        row = self._db.execute("SELECT * FROM possible_pairs WHERE id = ?", (number,)).fetchone()
        if row is None:
            raise NotFoundError("That drawing has been reviewed already, or has expired.")
        return PossiblePair(*verified(row))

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


@contextmanager
def reading_searches(folder: Path) -> Iterator[Searches]:
    with access.reading(folder, SEARCHES) as db:
        yield Searches(db)


@contextmanager
def writing_searches(folder: Path) -> Iterator[Searches]:
    """The log, in one transaction."""
    # Making the folder would take the place of an index that is away.
    require_index(folder)
    with locked(folder, SEARCHES), access.writing(folder, SEARCHES) as db:
        db.executescript("PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON")
        with transaction(db):
            yield Searches(db)
