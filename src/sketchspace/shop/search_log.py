"""What a server's visitors searched for and clicked, with nothing that says who they were."""

import json
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from sketchspace.common.files import digest_of
from sketchspace.common.names import composed
from sketchspace.shop.settings import SOURCE, ShopState
from sketchspace.store.catalog.catalog import Catalog, reading
from sketchspace.store.work.searches import (
    Searches,
    StoredSearch,
    Tally,
    Visit,
)

_DAY, _VISIT_SECONDS = 86_400, 3600
_LONGEST_WORDS, _LONGEST_DRAWING = 100, 32_000
_MOST_KEPT = {"searches": 1_000_000, "visits": 10_000, "possible_pairs": 2000}
_MOST_PHRASES, _MOST_TO_REVIEW = 50, 24
_DOT = 10


@dataclass(frozen=True)
class Search:
    """`kinds` are what it was made of, such as "sketch". `query` is all that it asked.

    `visit` is any text that one tab sends with each of its searches and clicks. Requests with one
    `id` are one search, as a page sends it with every stroke and every pause in typing.
    """

    at: float
    kinds: tuple[str, ...]
    words: str = ""
    is_empty: bool = False
    is_weak: bool = False
    query: bytes = b""
    visit: str = ""
    strokes: Sequence[Any] | None = None
    id: str = ""


class Click(NamedTuple):
    """`words` are those of the search by then, if they are known."""

    visit: str
    search: str
    photo_id: str
    rank: int
    words: str | None = None


class SearchLog:
    """The log of the index in `folder`, which keeps a search for `days`."""

    def __init__(self, folder: Path, days: int) -> None:
        self._folder, self._days = folder, days

    def add(self, search: Search) -> None:
        outcome = "empty" if search.is_empty else "weak" if search.is_weak else "found"
        new = StoredSearch(0, int(search.at), " ".join(search.kinds), _plain(search.words), outcome)
        key, at_ms, query = (
            _key(search.visit, search.id),
            int(1000 * search.at),
            digest_of(search.query),
        )
        with Searches.writing(self._folder) as log:
            number = log.next_id()
            if latest := log.latest(key):
                visit, old = latest
                if query == visit.query or at_ms < visit.at_ms:
                    return  # The page came back to it, or a later one has overtaken it.
                if search.id and not (log.clicked(old.id) or _has_given_up(new, old)):
                    number = old.id
                    # Words that are being rubbed out were not searched for.
                    if old.words.startswith(new.words) and old.words != new.words:
                        new = old
            log.put_search(new._replace(id=number))
            if search.visit:
                log.put_visit(Visit(key, number, at_ms, query, _encoded(search.strokes)))

    def click(self, click: Click) -> None:
        """A second click on a photo is not counted."""
        with Searches.writing(self._folder) as log:
            latest, digest = log.latest(_key(*click[:2])), bytes.fromhex(click.photo_id)
            if latest and digest not in log.clicked(latest[0].search):
                log.add_click(latest[0], digest, click.rank)
                if click.words is not None and _plain(click.words) != latest[1].words:
                    log.put_search(latest[1]._replace(words=_plain(click.words), outcome="found"))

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
        """The `count` of drawings that led to a click and could be accepted, and the newest."""
        with Searches.reading(self._folder) as log, reading(self._folder) as catalog:
            pairs = [
                {"id": pair.id, "photo_id": pair.digest.hex(), "rank": pair.rank}
                | {"words": search.words, "kinds": search.kinds.split()}
                for pair, search in log.possible_pairs()
                if _is_on_offer(catalog, pair.digest) and not _is_dots(json.loads(pair.strokes))
            ]
        return {"count": len(pairs), "pairs": pairs[:_MOST_TO_REVIEW]}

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


def _has_given_up(new: StoredSearch, old: StoredSearch) -> bool:
    """Words that found nothing good stay on record when the visitor turns to drawing."""
    return old.outcome != "found" and old.kinds == "words" != new.kinds


def _is_on_offer(catalog: Catalog, digest: bytes) -> bool:
    copies, has_feed = catalog.photos.with_id(digest.hex()), ShopState.of(catalog).products
    return any(not has_feed or catalog.items.showing(copy.content, SOURCE) for copy in copies)


def _is_dots(strokes: Sequence[Sequence[Sequence[float]]]) -> bool:
    return all(max(axis) - min(axis) < _DOT for stroke in strokes for axis in stroke if axis)


def _key(visit: str, search: str) -> bytes:
    return digest_of((visit + search).encode(errors="replace"))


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
