"""`sketchspace retrain` and `sketchspace restore`."""

import json
from typing import Annotated

from typer import Option

from sketchspace.cli.options import AsJson, IndexFolder
from sketchspace.cli.output import counted, print_table, progress_bars


def retrain(folder: IndexFolder, as_json: AsJson = False) -> None:
    """Learn from collected pairs; keep the result if better."""
    from dataclasses import asdict

    from sketchspace.index import Index

    with progress_bars() as progress:
        outcome = Index(folder).retrain(progress=progress)
    if as_json:
        print(json.dumps(asdict(outcome)))
        return
    if outcome.tested:
        tested, gallery = (
            counted(outcome.tested, "held-out pair"),
            counted(outcome.gallery, "photo"),
        )
        print(f"Tested on {tested} of {outcome.pairs}, among {gallery}.")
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
) -> None:
    """Go back to an earlier model."""
    from sketchspace.index import Index

    index = Index(folder)
    with progress_bars() as progress:
        index.restore_model(to, progress=progress)
    (record,) = (record for record in index.models() if record.in_use)
    print(f"Model {record.number} is now in use: {record}.")
