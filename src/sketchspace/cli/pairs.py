"""`sketchspace pairs`, `retrain` and `restore`: an index's pairs, and learning from them."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import sketchspace
from sketchspace.cli.options import AsJson, Encoder, IndexFolder
from sketchspace.cli.output import counted, group, print_table, progress_bars

app = group("Add, list, delete and export collected pairs.")


@app.command()
def add(
    sketch: Annotated[Path, Argument(metavar="SKETCH")],
    photo: Annotated[str, Argument(metavar="PHOTO", help="Its path as search prints it.")],
    folder: IndexFolder,
) -> None:
    """Record that a sketch depicts an indexed photo."""
    print(f"Saved pair {sketchspace.Index(folder).add_pair(sketch, photo).id}.")


@app.command("list")
def list_pairs(folder: IndexFolder) -> None:
    """List the pairs."""
    rows = [(str(pair.id), pair.created, pair.path) for pair in sketchspace.Index(folder).pairs()]
    print_table(("Pair", "Saved", "Photo"), rows)


@app.command()
def delete(pair: Annotated[int, Argument(metavar="PAIR")], folder: IndexFolder) -> None:
    """Delete a pair by its number."""
    sketchspace.Index(folder).delete_pair(pair)
    print(f"Deleted pair {pair}.")


@app.command()
def export(
    output: Annotated[Path, Argument(metavar="FOLDER", help="A new or empty folder.")],
    folder: IndexFolder,
) -> None:
    """Write the pairs as a PAIRS folder."""
    index = sketchspace.Index(folder)
    index.export_pairs(output)
    print(f"Wrote {counted(len(index.pairs()), 'pair')} to {output}.")


def retrain(folder: IndexFolder, as_json: AsJson = False, features: Encoder = None) -> None:
    """Learn from collected pairs; keep the result if better."""
    with progress_bars() as progress:
        outcome = sketchspace.Index(folder, features).retrain(progress=progress)
    if as_json:
        print(json.dumps(asdict(outcome)))
        return
    if outcome.tested:
        tested = counted(outcome.tested, "held-out pair")
        print(f"Tested on {tested} of {outcome.pairs}, among {counted(outcome.gallery, 'photo')}.")
        rows = [
            (name, f"{scores['acc@1']:.1%}", f"{scores['acc@10']:.1%}", f"{scores['mrr']:.3f}")
            for name, scores in (("Before", outcome.before), ("After", outcome.after))
        ]
        print_table(("", "acc@1", "acc@10", "MRR"), rows)
    print(outcome.message)


def restore(
    folder: IndexFolder,
    to: Annotated[
        int | None, Option(metavar="N", help="A model that info lists, not the previous one.")
    ] = None,
    features: Encoder = None,
) -> None:
    """Go back to an earlier model."""
    index = sketchspace.Index(folder, features)
    with progress_bars() as progress:
        index.restore_model(to, progress=progress)
    (record,) = (record for record in index.models() if record.in_use)
    print(f"Model {record.number} is now in use: {record}.")
