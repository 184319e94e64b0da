"""`sketchspace demo`."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import sketchspace
from sketchspace.cli import search, serve
from sketchspace.cli.options import Force, Port
from sketchspace.cli.output import note, progress_bars
from sketchspace.common.outputs import RECORD, Outputs
from sketchspace.errors import InputError
from sketchspace.options import SearchRequest
from sketchspace.web.settings import Settings


def demo(
    folder: Annotated[
        Path, Option("--dir", metavar="DIR", help="Where to put the catalogue and its index.")
    ] = Path("sketchspace-demo"),
    no_serve: Annotated[bool, Option("--no-serve", help="Stop after the first search.")] = False,
    port: Port = 0,
    force: Force = False,
) -> None:
    """Render a small catalogue, search it, and open the page."""
    from sketchspace.datasets.demo import write_demo

    index, sheet = folder / "index", folder / "result.png"
    # Earlier releases kept no record.
    is_recorded = (folder / RECORD).exists() or (folder / "sketches/vase-01.ndjson").exists()
    is_a_demo = is_recorded and (folder / "photos/vases/vase-01.jpg").exists()
    for used in () if force or is_a_demo else (index, folder / "photos"):
        if any(used.glob("*")):
            raise InputError(f"{used} is not the demo's; choose another --dir, or add --force.")
    if force:
        sheet.unlink(missing_ok=True)
    elif not is_a_demo:
        Outputs().check(sheet)
    with progress_bars() as progress:
        sketch = write_demo(folder, progress=progress, force=force)
        tables: Any = {"tags": folder / "tags.csv", "products": folder / "feed.csv"}
        changes = sketchspace.Index(index).update(folder / "photos", progress=progress, **tables)
    note(f"Indexed {changes.photos} rendered objects in {folder / 'photos'}. Searching with:")
    own_sheet = sheet if Outputs().may_replace(sheet) else None
    search.search(SearchRequest(k=5), index, [str(sketch)], sheet=own_sheet)
    if not no_serve:
        serve.start(Settings(folder=index, port=port or 0, open=sys.stdout.isatty(), widget=True))
