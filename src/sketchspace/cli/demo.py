"""`sketchspace demo`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from sketchspace.cli import search, serve
from sketchspace.cli.options import Port
from sketchspace.cli.output import note, progress_bars


def demo(
    folder: Annotated[
        Path, Option("--dir", metavar="DIR", help="Where to put the catalogue and its index.")
    ] = Path("sketchspace-demo"),
    no_serve: Annotated[bool, Option("--no-serve", help="Stop after the first search.")] = False,
    port: Port = 0,
) -> None:
    """Render a small catalogue, search it, and open the page."""
    from sketchspace.datasets.demo import write_demo
    from sketchspace.index import Index

    index = folder / "index"
    with progress_bars() as progress:
        sketch = write_demo(folder, progress=progress)
        changes = Index(index).update(
            folder / "photos",
            tags=folder / "tags.csv",
            products=folder / "feed.csv",
            progress=progress,
        )
    note(f"Indexed {changes.photos} rendered objects in {folder / 'photos'}. Searching with:")
    search.search(index, [str(sketch)], k=5, sheet=folder / "result.png")
    if not no_serve:
        from sketchspace.web.settings import Settings

        settings = Settings(index, widget=True)
        serve.start(settings, "127.0.0.1", port, sys.stdout.isatty())
