"""`sketchspace index`."""

import time
from contextlib import suppress
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

from sketchspace.cli.options import IndexFolder, Scheduler
from sketchspace.cli.output import counted, note, progress_bars
from sketchspace.errors import BusyError, SketchspaceError
from sketchspace.options import UpdateOptions

if TYPE_CHECKING:
    from sketchspace.index import Changes, FeedReport

_SHOWN, _SECONDS_IF_BUSY = 10, 5


def index(
    options: UpdateOptions,
    folder: IndexFolder,
    photos: Annotated[
        list[Path] | None,
        Argument(metavar="[PHOTOS...]", help="Folders to add to those that it remembers."),
    ] = None,
    watch: Annotated[bool, Option("--watch", help="Go on following the folders.")] = False,
    scheduler: Scheduler = None,
) -> None:
    """Make photo folders searchable, or catch up with them."""
    if not (photos or options.products or options.features or options.model or folder.is_dir()):
        raise BadParameter("name at least one photo folder.", param_hint="PHOTOS...")
    from sketchspace.common.cluster import cluster
    from sketchspace.index import Index

    with cluster(scheduler) as executor, progress_bars() as progress:
        changes = Index(folder).update(
            photos or (), executor=executor, progress=progress, **dict(options)
        )
    _summarise(changes, folder)
    if watch:
        _watch(folder, options.quick, options.max_loss, scheduler)


def _watch(folder: Path, quick: bool, max_loss: float | None, scheduler: str | None) -> None:
    from sketchspace.common.cluster import cluster
    from sketchspace.index import Index
    from sketchspace.index.background import changes

    note("Watching the folders (Ctrl-C stops it).")
    with cluster(scheduler) as executor, suppress(KeyboardInterrupt):
        for _ in changes(folder, Event()):
            while True:
                try:
                    done = Index(folder).update(quick=quick, max_loss=max_loss, executor=executor)
                except BusyError:
                    time.sleep(_SECONDS_IF_BUSY)
                    continue
                except SketchspaceError as error:
                    note(f"Error: {error}")
                else:
                    if done.added or done.removed or done.encoded:
                        _summarise(done, folder)
                break


def _summarise(changes: "Changes", folder: Path) -> None:
    print(
        f"{counted(changes.photos, 'photo')} indexed: {changes.added:,} added, "
        f"{changes.removed:,} removed, {changes.encoded:,} encoded, {changes.skipped:,} skipped.",
        flush=True,
    )
    if changes.skipped:
        note(f"For the skipped files and why, run: sketchspace info --index {folder}")
    if others := changes.passed_over:
        kinds = ", ".join(f"{n:,} {suffix or 'without suffix'}" for suffix, n in others.items())
        note(f"Passed over {counted(sum(others.values()), 'other file')}: {kinds[:200]}.")
    if changes.feed:
        _report(changes.feed)


def _report(feed: "FeedReport") -> None:
    print(
        f"{counted(feed.products, 'product')} with {counted(feed.variants, 'variant')} read from "
        f"the {feed.format} feed: {counted(feed.matched_photos, 'photo')} matched, "
        f"{feed.other_photos:,} in no row, {counted(len(feed.unmatched), 'picture')} not matched."
    )
    if feed.languages:
        counts = (f"{name} for {counted(n, 'product')}" for name, n in feed.languages.items())
        note(f"Texts in other languages: {', '.join(counts)}.")
    if feed.lacks_currency:
        note("The prices name no currency, so they are shown without one; give it with --currency.")
    if feed.unpublished:
        note(f"Left out, with their photos: {counted(feed.unpublished, 'unpublished product')}.")
    for name, reason in list(feed.unmatched.items())[:_SHOWN]:
        note(f"Not matched: {name}: {reason}.")
    if len(feed.unmatched) > _SHOWN:
        note(f"Not matched: {len(feed.unmatched) - _SHOWN:,} more.")
    for lack, ids in (("photo", feed.without_photo), ("price", feed.without_price)):
        if ids:
            names = ", ".join(ids[:_SHOWN]) + ", ..." * (len(ids) > _SHOWN)
            note(f"{counted(len(ids), 'product')} without a {lack}: {names}")
