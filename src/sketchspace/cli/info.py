"""`sketchspace info`."""

import json
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

from sketchspace.cli.options import AsJson, IndexFolder
from sketchspace.cli.output import counted, note, print_table, printable, progress_line
from sketchspace.errors import DamagedError

if TYPE_CHECKING:
    from sketchspace.index import Index


def info(
    folder: IndexFolder,
    as_json: AsJson = False,
    check: Annotated[
        bool, Option("--check", help="Verify all that is stored; exit with 1 if any is damaged.")
    ] = False,
) -> None:
    """Describe an index, its models, and the files that it skipped."""
    from sketchspace.index import Index

    index = Index(folder)
    problems = index.check() if check else []
    try:
        facts = _facts(index)
    except DamagedError:
        if not problems:
            raise
        facts = {}
    problems = problems or facts["problems"]
    if as_json:
        print(json.dumps(facts | {"problems": problems}))
    elif facts:
        _describe(index, facts)
        if check and not problems:
            print("\nEverything that is stored is whole.")
    for problem in problems:
        note(problem)
    if check and problems:
        raise Exit(1)


def _facts(index: "Index") -> dict[str, Any]:
    folders = index.folders()
    places = {"root": str(index.root), "roots": [str(root) for root in index.roots]}
    places |= {"offline": [f["path"] for f in folders["folders"] if f["offline"]]}
    places |= {"excluded": folders["excluded"]}
    return {**places, **index.info(), "skipped": index.skipped()}


def _describe(index: "Index", facts: dict[str, Any]) -> None:
    model, pairs = facts["model"], facts["pairs"]
    print(
        printable(
            f"{counted(facts['photos'], 'photo')} in {', '.join(facts['roots']) or 'the index'}"
        )
    )
    for place in facts["offline"]:
        print(printable(f"Offline: {place} is on a disk that is not connected"))
    if facts["excluded"]:
        print(printable(f"Excluded: {', '.join(facts['excluded'])}"))
    if progress := facts["progress"]:
        stopped = "Stopped; run sketchspace index to go on"
        line = progress_line(progress if progress["running"] else progress | {"seconds_left": 0})
        print(f"{'Being updated' if progress['running'] else stopped}. {line}")
    elif facts["unrefined"]:
        print(
            f"{counted(facts['unrefined'], 'photo')} not refined yet; sketchspace index does that"
        )
    if facts["advice"]:
        print(facts["advice"])
    print(f"Model: {model['method']} on {model['features']}, {counted(model['pairs'], 'pair')}")
    print(f"Search with: {', '.join(facts['spaces'])}")
    if facts["products"]:
        fields = (name + " (private)" * (not f["shown"]) for name, f in facts["fields"].items())
        print(printable(f"{counted(facts['products'], 'product')}; fields: {', '.join(fields)}"))
    if facts["languages"]:
        print(printable(f"Languages: {', '.join(facts['languages'])}"))
    print(f"Collected: {'damaged' if pairs is None else counted(pairs, 'pair')}\n")
    rows = [
        (str(m.number), "in use" if m.in_use else "previous" * m.previous, m.created or "", str(m))
        for m in index.models()
    ]
    print_table(("Model", "", "Made", "What it is"), rows)
    if facts["skipped"]:
        print()
        print_table(("Skipped", "Reason"), facts["skipped"].items())
