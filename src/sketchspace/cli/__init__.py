"""The command line. Each command imports heavy modules only when it runs."""

import io
import logging
import sys

import typer

from sketchspace import __version__
from sketchspace.cli import (
    board,
    datasets,
    demo,
    evaluate,
    index,
    info,
    pairs,
    search,
    serve,
    study,
    train,
)
from sketchspace.cli.flags import with_flags
from sketchspace.cli.open import open_library
from sketchspace.cli.output import WarningPrinter, group, note
from sketchspace.cli.windows import expanded
from sketchspace.errors import SketchspaceError
from sketchspace.options import SearchRequest, UpdateOptions

__all__: list[str] = []

IS_WINDOWS = sys.platform == "win32"

app = group("Draw a thing, and find it in a folder of photos.")
app.command("open")(open_library)
for command in (
    demo.demo,
    with_flags(UpdateOptions)(index.index),
    with_flags(SearchRequest)(search.search),
    serve.serve,
    train.train,
    evaluate.evaluate,
    study.study,
    pairs.retrain,
    pairs.restore,
    info.info,
    info.backup,
):
    app.command()(command)
app.add_typer(board.app, name="board")
app.add_typer(pairs.app, name="pairs")
app.add_typer(datasets.app, name="datasets")


def _version(wanted: bool) -> None:
    if wanted:
        print(f"sketchspace {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(False, "--version", help="Show the version.", callback=_version),
) -> None:
    pass


def main() -> None:
    """Run a command; an expected failure becomes one sentence and exit status 1."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    logging.getLogger("sketchspace").handlers = [WarningPrinter()]
    logging.getLogger("sketchspace").setLevel(logging.INFO)
    try:
        # Typer's own expansion would turn --exclude "Drafts*" into a pattern and some folders.
        arguments = expanded(app, sys.argv[1:]) if IS_WINDOWS else sys.argv[1:]
        app(args=arguments, prog_name="sketchspace", windows_expand_args=False)
    except (SketchspaceError, OSError) as error:
        note(f"Error: {error}")
        sys.exit(1)
    except MemoryError:
        note("Error: There is not enough memory for this.")
        sys.exit(1)
