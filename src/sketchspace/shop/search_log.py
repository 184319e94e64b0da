"""What a server's visitors searched for and clicked, with nothing that says who they were."""

import json
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from sketchspace.common.files import digest_of
from sketchspace.common.names import composed
from sketchspace.store.work.searches import (
    Searches,
    StoredSearch,
    Tally,
    Visit,
)

_DAY, _VISIT_SECONDS, _REFINING_SECONDS = 86_400, 3600, 60
_LONGEST_WORDS, _LONGEST_DRAWING = 100, 32_000
_MOST_KEPT = {"searches": 1_000_000, "visits": 10_000, "possible_pairs": 2000}
_MOST_PHRASES, _MOST_TO_REVIEW = 50, 24


@dataclass(frozen=True)
class Search:
    """`kinds` are what it was made of, such as "sketch". `query` is all that it asked.

    `visit` is any text that one tab sends with each of its searches and clicks.
    """

    at: float
    kinds: tuple[str, ...]
    words: str = ""
    is_empty: bool = False
    is_weak: bool = False
    query: bytes = b""
    visit: str = ""
    strokes: Sequence[Any] | None = None


class SearchLog:
    """The log of the index in `folder`, which keeps a search for `days`."""

    def __init__(self, folder: Path, days: int) -> None:
        self._folder, self._days = folder, days

    def add(self, search: Search) -> None:
        """A page searches with every stroke and every pause in typing, and that is one search."""
        outcome = "empty" if search.is_empty else "weak" if search.is_weak else "found"
        new = StoredSearch(0, int(search.at), " ".join(search.kinds), _plain(search.words), outcome)
        key, at_ms, query = _key(search.visit), int(1000 * search.at), digest_of(search.query)
        with Searches.writing(self._folder) as log:
            number = log.next_id()
            if latest := log.latest(key):
                visit, old = latest
                if query == visit.query or at_ms < visit.at_ms:
                    return  # The page came back to it, or a later one has overtaken it.
                if _refines(new, old) and not log.clicked(old.id):
                    number = old.id
            log.put_search(new._replace(id=number))
            if search.visit:
                log.put_visit(Visit(key, number, at_ms, query, _encoded(search.strokes)))

    def click(self, visit: str, photo_id: str, rank: int) -> None:
        """It belongs to the visit's latest search. A second click on a photo is not counted."""
        with Searches.writing(self._folder) as log:
            latest, digest = log.latest(_key(visit)), bytes.fromhex(photo_id)
            if latest and digest not in log.clicked(latest[0].search):
                log.add_click(latest[0], digest, rank)

    def report(self, days: int) -> dict[str, Any]:
        """The numbers for today and the days before it, in UTC."""
        days = min(days, self._days)
        since = (int(time.time()) // _DAY - days + 1) * _DAY
        dates = [f"{datetime.fromtimestamp(since + n * _DAY, UTC):%Y-%m-%d}" for n in range(days)]
        with Searches.reading(self._folder) as log:
            busy_days = log.tallies("day", since)
            return log.total(since)._asdict() | {
                "days": _listed({date: busy_days.get(date, Tally(0, 0, 0, 0)) for date in dates}),
                "kinds": _listed(log.tallies("kinds", since)),
                "ranks": [{"rank": rank, "clicks": n} for rank, n in log.ranks(since).items()],
                "top_words": _phrases(log, since, None),
                "empty_words": _phrases(log, since, "empty"),
                "weak_words": _phrases(log, since, "weak"),
                "retention_days": self._days,
            }

    def possible_pairs(self) -> dict[str, Any]:
        """The `count` of drawings that led to a click and await review, and the newest `pairs`."""
        with Searches.reading(self._folder) as log:
            count, newest = log.possible_pairs(_MOST_TO_REVIEW)
        pairs = [{"id": p.id, "photo_id": p.digest.hex(), "rank": p.rank} for p in newest]
        return {"count": count, "pairs": pairs}

    def possible_pair(self, number: int) -> tuple[list[Any], str]:
        """Its strokes, and its photo's id."""
        with Searches.reading(self._folder) as log:
            pair = log.possible_pair(number)
        return json.loads(pair.strokes), pair.digest.hex()

    def dismiss(self, number: int) -> None:
        with Searches.writing(self._folder) as log:
            log.delete_possible_pair(number)

    def expire(self) -> None:
        """Delete what is too old, and the oldest of what is too much."""
        with Searches.writing(self._folder) as log:
            log.keep_newest(**_MOST_KEPT)
            log.delete_until((now := time.time()) - self._days * _DAY, now - _VISIT_SECONDS)

    def clear(self) -> None:
        with Searches.writing(self._folder) as log:
            log.delete_until(math.inf, math.inf)


def _refines(new: StoredSearch, old: StoredSearch) -> bool:
    adds_to_it = new.words.startswith(old.words) and {*new.kinds.split()} >= {*old.kinds.split()}
    return adds_to_it and new.at - old.at <= _REFINING_SECONDS


def _key(visit: str) -> bytes:
    return digest_of(visit.encode(errors="replace"))


def _plain(words: str) -> str:
    shown = "".join(c if c.isprintable() else " " for c in composed(words).lower())
    return " ".join(shown.split())[:_LONGEST_WORDS]


def _encoded(strokes: Sequence[Any] | None) -> str | None:
    """Without the times that may follow a stroke's x and y."""
    text = json.dumps([stroke[:2] for stroke in strokes or ()], separators=(",", ":"))
    return text if strokes and len(text) <= _LONGEST_DRAWING else None


def _phrases(log: Searches, since: int, outcome: str | None) -> list[dict[str, Any]]:
    return _listed(log.tallies("words", since, _MOST_PHRASES, outcome))


def _listed(tallies: dict[str, Tally]) -> list[dict[str, Any]]:
    return [{"name": name} | tally._asdict() for name, tally in tallies.items()]
