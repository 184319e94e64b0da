"""`sketchspace index`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sketchspace.cli.options import Backbone, IndexFolder, Scheduler, UnpairedFeatures
from sketchspace.cli.output import counted, note, progress_bars


def index(
    photos: Annotated[list[Path], Argument(metavar="PHOTOS...", help="Every photo folder.")],
    folder: IndexFolder,
    model: Annotated[
        Path | None, Option(metavar="FILE", help="A trained model; the index keeps a copy.")
    ] = None,
    features: UnpairedFeatures = None,
    backbone: Backbone = None,
    tags: Annotated[
        Path | None, Option(metavar="CSV", help="A table with the columns photo and tags.")
    ] = None,
    rebuild: Annotated[
        bool, Option("--rebuild", help="Read every photo again, and learn afresh.")
    ] = False,
    scheduler: Scheduler = None,
) -> None:
    """Make photo folders searchable, or catch up with them."""
    from sketchspace.common.work import cluster
    from sketchspace.index import Index

    with cluster(scheduler) as executor, progress_bars() as progress:
        changes = Index(folder).update(
            photos,
            model=model,
            features=features,
            backbone=backbone,
            tags=tags,
            rebuild=rebuild,
            executor=executor,
            progress=progress,
        )
    print(
        f"{counted(changes.photos, 'photo')} indexed: {changes.added:,} added, "
        f"{changes.removed:,} removed, {changes.encoded:,} encoded, {changes.skipped:,} skipped."
    )
    if changes.skipped:
        note(f"For the skipped files and why, run: sketchspace info --index {folder}")
