"""`sketchspace index`."""

import time
from contextlib import suppress
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

from sketchspace.cli.options import Backbone, IndexFolder, Scheduler, UnpairedFeatures
from sketchspace.cli.output import counted, note, progress_bars
from sketchspace.errors import BusyError, SketchspaceError

if TYPE_CHECKING:
    from sketchspace.index import Changes, FeedReport

_SHOWN, _SECONDS_IF_BUSY = 10, 5


def index(
    folder: IndexFolder,
    photos: Annotated[
        list[Path] | None,
        Argument(metavar="PHOTOS...", help="Every photo folder, if not those it remembers."),
    ] = None,
    model: Annotated[
        Path | None, Option(metavar="FILE", help="A trained model; the index keeps a copy.")
    ] = None,
    features: UnpairedFeatures = None,
    backbone: Backbone = None,
    tags: Annotated[
        Path | None, Option(metavar="CSV", help="A table with the columns photo and tags.")
    ] = None,
    words: Annotated[bool, Option("--words", help="Make it searchable with words too.")] = False,
    products: Annotated[
        Path | None,
        Option(metavar="FEED", help="A Shopify, WooCommerce, Magento or Google Merchant export."),
    ] = None,
    shop_url: Annotated[
        str | None, Option(metavar="URL", help="Where the feed's relative links start from.")
    ] = None,
    currency: Annotated[
        str | None, Option(metavar="CODE", help="Such as USD, for prices that name none.")
    ] = None,
    synonyms: Annotated[
        str | None, Option(metavar="FILE", help="A shop's synonyms, in lines like: sofa, couch.")
    ] = None,
    language: Annotated[
        list[str] | None,
        Option(metavar="TAG[=SOURCE]", help="A language, and the file or store view of its texts."),
    ] = None,
    search_field: Annotated[
        list[str] | None, Option(metavar="NAME", help="Let words match this field of the feed too.")
    ] = None,
    rebuild: Annotated[
        bool, Option("--rebuild", help="Read every photo again, and learn afresh.")
    ] = False,
    quick: Annotated[
        bool, Option("--quick", help="Stop after the first stage; a later run refines the photos.")
    ] = False,
    scheduler: Scheduler = None,
    watch: Annotated[bool, Option("--watch", help="Go on following the folders.")] = False,
    exclude: Annotated[
        list[str] | None, Option(metavar="GLOB", help="Leave these out, from now on.")
    ] = None,
    include: Annotated[
        list[str] | None, Option(metavar="GLOB", help="Take back an --exclude.")
    ] = None,
    forget: Annotated[
        list[Path] | None, Option(metavar="FOLDER", help="Take a folder out of the index.")
    ] = None,
    max_loss: Annotated[
        float | None,
        Option(min=0, max=100, metavar="PERCENT", help="Refuse to lose more of what it holds."),
    ] = None,
) -> None:
    """Make photo folders searchable, or catch up with them."""
    if not (photos or products or folder.is_dir()):
        raise BadParameter("name at least one photo folder.", param_hint="PHOTOS...")
    from sketchspace.common.cluster import cluster
    from sketchspace.index import Index

    sources = dict(text.partition("=")[::2] for text in language or () if text)
    with cluster(scheduler) as executor, progress_bars() as progress:
        changes = Index(folder).update(
            photos or (),
            model=model,
            features=features,
            backbone=backbone,
            tags=tags,
            words=words,
            products=products,
            shop_url=shop_url,
            currency=currency,
            synonyms=synonyms,
            languages=sources if language else None,
            search_fields=search_field or None,
            rebuild=rebuild,
            quick=quick,
            forget=forget or (),
            exclude=exclude or (),
            include=include or (),
            max_loss=max_loss,
            executor=executor,
            progress=progress,
        )
    _summarise(changes, folder)
    if watch:
        _watch(folder, quick, max_loss, scheduler)


def _watch(folder: Path, quick: bool, max_loss: float | None, scheduler: str | None) -> None:
    from sketchspace.common.cluster import cluster
    from sketchspace.index import Index
    from sketchspace.keeping.watching import changes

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
