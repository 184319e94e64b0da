"""`sketchspace retrain` and `sketchspace restore`."""

import json

from sketchspace.cli.options import AsJson, IndexFolder
from sketchspace.cli.output import counted, print_table, progress_bars


def retrain(folder: IndexFolder, as_json: AsJson = False) -> None:
    """Learn from collected pairs; keep the result if better."""
    from dataclasses import asdict

    from sketchspace.catalog.index import Index

    with progress_bars() as progress:
        outcome = Index(folder).retrain(progress=progress)
    if as_json:
        print(json.dumps(asdict(outcome)))
        return
    print(f"Cross-validated on {outcome.pairs} pairs, among {outcome.gallery} photos.")
    stages = (("Before", outcome.before), ("After", outcome.after))
    rows = [(n, f"{s['acc@1']:.1%}", f"{s['acc@10']:.1%}", f"{s['mrr']:.3f}") for n, s in stages]
    print_table(("", "acc@1", "acc@10", "MRR"), rows)
    print("The new model is in use." if outcome.adopted else "It is no better, so nothing changed.")


def restore(folder: IndexFolder) -> None:
    """Go back to an index's previous model."""
    from sketchspace.catalog.index import Index

    index = Index(folder)
    with progress_bars() as progress:
        index.restore_model(progress=progress)
    print(f"Restored the model learned from {counted(index.model.info['pairs'], 'pair')}.")
