"""`sketchspace board`: an index's boards."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import sketchspace
from sketchspace.cli.options import Force, IndexFolder
from sketchspace.cli.output import counted, group, note, print_table, printable

app = group("Collect photos on boards, and export their originals.")

Name = Annotated[str, Argument(metavar="NAME")]
Paths = Annotated[list[str], Argument(metavar="PATH...", help="As search prints them.")]


@app.command()
def add(name: Name, paths: Paths, folder: IndexFolder) -> None:
    """Put photos on a board, which is made if need be."""
    count = sketchspace.Index(folder).boards.add(name, paths)
    print(printable(f"Added {counted(count, 'photo')} to {name}."))


@app.command()
def remove(name: Name, paths: Paths, folder: IndexFolder) -> None:
    """Take photos off a board."""
    sketchspace.Index(folder).boards.remove(name, paths)
    print(printable(f"Took {counted(len(set(paths)), 'photo')} off {name}."))


@app.command()
def move(
    name: Name,
    paths: Paths,
    folder: IndexFolder,
    to: Annotated[int, Option(min=1, metavar="N", help="The position, from 1.")] = 1,
) -> None:
    """Reorder a board."""
    sketchspace.Index(folder).boards.move(name, paths, to - 1)


@app.command()
def rename(name: Name, to: Annotated[str, Argument(metavar="NEW")], folder: IndexFolder) -> None:
    """Rename a board."""
    sketchspace.Index(folder).boards.rename(name, to)


@app.command()
def delete(name: Name, folder: IndexFolder) -> None:
    """Delete a board, but none of its photos."""
    sketchspace.Index(folder).boards.delete(name)


@app.command("list")
def list_boards(
    folder: IndexFolder, name: Annotated[str | None, Argument(metavar="[NAME]")] = None
) -> None:
    """List the boards, or one board's photos."""
    boards = sketchspace.Index(folder).boards
    if name is None:
        counts = boards.counts().items()
        print_table(("Photos", "Board"), [(str(count), board) for board, count in counts])
        return
    pins = enumerate(boards.photos(name), start=1)
    print_table(("", "Photo", ""), [(str(n), pin.path, pin.problem or "") for n, pin in pins])


@app.command()
def export(
    name: Name,
    output: Annotated[
        Path,
        Argument(metavar="OUT", help="A .zip or a new folder; .png or .jpg for a contact sheet."),
    ],
    folder: IndexFolder,
    skip_missing: Annotated[
        bool, Option("--skip-missing", help="Leave out originals that cannot be had.")
    ] = False,
    force: Force = False,
) -> None:
    """Write a board's untouched originals, or a contact sheet."""
    boards = sketchspace.Index(folder).boards
    count = boards.export(name, output, skip_missing=skip_missing, force=force)
    print(printable(f"Wrote {counted(count, 'photo')} to {output}."))
    if count < len(pins := boards.photos(name)):
        for pin in (pin for pin in pins if pin.problem):
            note(f"Left out: {pin.path} is {pin.problem}.")
