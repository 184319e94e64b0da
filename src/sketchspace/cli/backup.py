"""`sketchspace backup`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit

from sketchspace.cli.options import IndexFolder
from sketchspace.cli.output import note, printable


def backup(
    out: Annotated[Path, Argument(metavar="OUT", help="A new or empty folder.")],
    folder: IndexFolder,
) -> None:
    """Copy an index, even one that is in use, and verify the copy."""
    from sketchspace.index import Index

    if problems := Index(folder).backup(out):
        note(f"{out} was written, but the index is damaged, and so is this copy of it.")
        for problem in problems:
            note(problem)
        raise Exit(1)
    print(printable(f"{out} is a whole copy of the index. The photo folders are not in it."))
