"""`sketchspace index`."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Event
from typing import Annotated

from typer import BadParameter, Option

import sketchspace
from sketchspace.cli.options import IndexFolder, Photos, Scheduler
from sketchspace.cli.output import counted, in_cloud, note, progress_bars
from sketchspace.errors import BusyError, SketchspaceError
from sketchspace.options import UpdateOptions

_SHOWN, _SECONDS_IF_BUSY = 10, 5


def index(
    options: UpdateOptions,
    folder: IndexFolder,
    photos: Photos = None,
    watch: Annotated[bool, Option("--watch", help="Go on following the folders.")] = False,
    scheduler: Scheduler = None,
) -> None:
    """Make photo folders searchable, or catch up with them."""
    if not (photos or options.products or options.features or options.model or folder.is_dir()):
        raise BadParameter("name at least one photo folder.", param_hint="PHOTOS...")
    from sketchspace.common.cluster import cluster

    with cluster(scheduler) as executor:
        update = partial(sketchspace.Index(folder).update, executor=executor)
        with progress_bars() as progress:
            changes = update(photos or (), progress=progress, **dict(options))
        _summarise(changes, folder)
        if watch:
            note("Watching the folders (Ctrl-C stops it).")
            with suppress(KeyboardInterrupt):
                _watch(folder, partial(update, quick=options.quick, max_loss=options.max_loss))


def _watch(folder: Path, update: Callable[[], "sketchspace.Changes"]) -> None:
    from sketchspace.index.background import changes

    for _ in changes(folder, Event()):
        while True:
            try:
                if (done := update()).added or done.removed or done.encoded:
                    _summarise(done, folder)
            except BusyError:
                time.sleep(_SECONDS_IF_BUSY)
                continue
            except SketchspaceError as error:
                note(f"Error: {error}")
            break


def _summarise(changes: "sketchspace.Changes", folder: Path) -> None:
    print(
        f"{counted(changes.photos, 'photo')} indexed: {changes.added:,} added, "
        f"{changes.removed:,} removed, {changes.encoded:,} encoded, {changes.skipped:,} skipped.",
        flush=True,
    )
    if changes.skipped:
        note(f"For the skipped files and why, run: sketchspace info --index {folder}")
    if changes.in_cloud:
        note(in_cloud(changes.in_cloud))
    if others := changes.passed_over:
        kinds = ", ".join(f"{n:,} {suffix or 'without suffix'}" for suffix, n in others.items())
        note(f"Passed over {counted(sum(others.values()), 'other file')}: {kinds[:200]}.")
    if changes.feed:
        _report(changes.feed)


def _report(feed: "sketchspace.FeedReport") -> None:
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
