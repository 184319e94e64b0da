"""`sketchspace datasets`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sketchspace.cli.options import Force
from sketchspace.cli.output import group, note, progress_bars

app = group("Download the paper's data sets.")


@app.command()
def fetch(
    name: Annotated[str, Argument(metavar="NAME", help="shoes or chairs.")],
    output: Annotated[
        Path | None, Option("-o", "--output", metavar="DIR", help="By default, the cache folder.")
    ] = None,
    mirror: Annotated[
        str | None, Option(metavar="URL", help="Another copy, holding shoes/ and chairs/.")
    ] = None,
    force: Force = False,
) -> None:
    """Download and verify a set, and print its PAIRS folder."""
    from sketchspace.datasets import public

    with progress_bars() as progress:
        folder = public.fetch(name, output, mirror=mirror, force=force, progress=progress)
    note(public.CREDIT)
    print(folder)
