"""`sketchspace search`."""

import json
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from sketchspace.cli.options import AsJson, IndexFolder
from sketchspace.cli.output import note, print_table, printable
from sketchspace.errors import InputError

if TYPE_CHECKING:
    from sketchspace.imaging.sources import Loaded


def search(
    sketches: Annotated[
        list[str], Argument(metavar="SKETCH...", help="Pictures, SVG or Quick, Draw! ndjson.")
    ],
    folder: IndexFolder,
    k: Annotated[int, Option("-k", min=1, metavar="N", help="Results for each sketch.")] = 10,
    as_json: AsJson = False,
    tags: Annotated[str, Option(metavar="WORDS", help="Raise photos with these tags.")] = "",
    subfolder: Annotated[
        str | None, Option("--folder", metavar="NAME", help="Search only this subfolder.")
    ] = None,
    sheet: Annotated[
        Path | None, Option(metavar="FILE", help="Also write a contact sheet, as PNG or JPEG.")
    ] = None,
) -> None:
    """Find the photos that sketches depict."""
    from sketchspace.cli.sheet import ContactSheet
    from sketchspace.index import Index

    index = Index(folder)
    contact = ContactSheet(sheet, index)
    failed = False
    for name in sketches:
        try:
            for label, drawing in _drawings(name):
                hits = index.search(drawing, k, tags=tags, folder=subfolder)
                contact.add(drawing, hits)
                if as_json:
                    print(json.dumps({**label, "results": [hit.as_record() for hit in hits]}))
                    continue
                print(printable(", drawing ".join(map(str, label.values()))))
                rows = [(str(n), f"{hit.score:.3f}", hit.path) for n, hit in enumerate(hits, 1)]
                print_table(("Rank", "Score", "Photo"), rows)
        except InputError as error:
            note(f"Error: {error}")
            failed = True
    contact.save()
    if failed:
        raise Exit(1)


def _drawings(name: str) -> Iterator[tuple[dict[str, Any], "Loaded"]]:
    """Each drawing in a file, numbered if there are several."""
    from sketchspace.imaging.sources import Loaded, drawings, naming

    with naming(name):
        rest = drawings(name)
        first = list(islice(rest, 2))
        for number, drawing in enumerate(chain(first, rest), start=1):
            label = {"query": name} | ({"drawing": number} if len(first) > 1 else {})
            yield label, Loaded(name, drawing)
