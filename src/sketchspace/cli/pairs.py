"""`sketchspace pairs`: the pairs collected in an index."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from sketchspace.cli.options import IndexFolder
from sketchspace.cli.output import counted, group, print_table

app = group("Add, list, delete and export collected pairs.")


@app.command()
def add(
    sketch: Annotated[Path, Argument(metavar="SKETCH")],
    photo: Annotated[str, Argument(metavar="PHOTO", help="Its path as search prints it.")],
    folder: IndexFolder,
) -> None:
    """Record that a sketch depicts an indexed photo."""
    from sketchspace.index import Index

    print(f"Saved pair {Index(folder).add_pair(sketch, photo).id}.")


@app.command("list")
def list_pairs(folder: IndexFolder) -> None:
    """List the pairs."""
    from sketchspace.index import Index

    rows = [(str(pair.id), pair.created, pair.path) for pair in Index(folder).pairs()]
    print_table(("Pair", "Saved", "Photo"), rows)


@app.command()
def delete(pair: Annotated[int, Argument(metavar="PAIR")], folder: IndexFolder) -> None:
    """Delete a pair by its number."""
    from sketchspace.index import Index

    Index(folder).delete_pair(pair)
    print(f"Deleted pair {pair}.")


@app.command()
def export(
    output: Annotated[Path, Argument(metavar="FOLDER", help="A new or empty folder.")],
    folder: IndexFolder,
) -> None:
    """Write the pairs as a PAIRS folder."""
    from sketchspace.index import Index

    index = Index(folder)
    index.export_pairs(output)
    print(f"Wrote {counted(len(index.pairs()), 'pair')} to {output}.")
