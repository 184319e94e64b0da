"""`sketchspace info`."""

import json

from sketchspace.cli.options import AsJson, IndexFolder
from sketchspace.cli.output import counted, print_table, printable


def info(folder: IndexFolder, as_json: AsJson = False) -> None:
    """Describe an index, and list the files that it skipped."""
    from sketchspace.catalog.index import Index

    index = Index(folder)
    model, skipped, pairs = index.model.info, index.skipped(), len(index.pairs())
    if as_json:
        facts = {"root": str(index.root), "photos": len(index), "pairs": pairs}
        print(json.dumps({**facts, "model": model, "skipped": skipped}))
        return
    print(printable(f"{counted(len(index), 'photo')} in {index.root}"))
    print(f"Model: {model['method']} on {model['features']}, {counted(model['pairs'], 'pair')}")
    print(f"Collected: {counted(pairs, 'pair')}")
    if skipped:
        print()
        print_table(("Skipped", "Reason"), skipped.items())
