"""`sketchspace info` and `backup`: describing, verifying and copying an index."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

import sketchspace
from sketchspace.cli.options import AsJson, IndexFolder
from sketchspace.cli.output import counted, in_cloud, note, print_table, printable, progress_line
from sketchspace.errors import DamagedError


def info(
    folder: IndexFolder,
    as_json: AsJson = False,
    check: Annotated[
        bool, Option("--check", help="Verify all that is stored; exit with 1 if any is damaged.")
    ] = False,
) -> None:
    """Describe an index, its models, and the files that it skipped."""
    index = sketchspace.Index(folder)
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
        for line in _described(facts):
            print(printable(line))
        _print_tables(index, facts)
        if check and not problems:
            print("\nEverything that is stored is whole.")
    for problem in problems:
        note(problem)
    if check and problems:
        raise Exit(1)


def backup(
    out: Annotated[Path, Argument(metavar="OUT", help="A new or empty folder.")],
    folder: IndexFolder,
) -> None:
    """Copy an index, even one that is in use, and verify the copy."""
    if problems := sketchspace.Index(folder).backup(out):
        note(f"{out} was written, but the index is damaged, and so is this copy of it.")
        for problem in problems:
            note(problem)
        raise Exit(1)
    print(printable(f"{out} is a whole copy of the index. The photo folders are not in it."))


def _facts(index: "sketchspace.Index") -> dict[str, Any]:
    folders = index.folders()
    places: dict[str, Any] = {"root": str(index.root), "roots": [str(root) for root in index.roots]}
    places |= {"offline": [f["path"] for f in folders["folders"] if f["offline"]]}
    places |= {"excluded": folders["excluded"], "in_cloud": folders["in_cloud"]}
    return {**places, **index.info(), "skipped": index.skipped()}


def _described(facts: dict[str, Any]) -> Iterator[str]:
    model, pairs = facts["model"], facts["pairs"]
    yield f"{counted(facts['photos'], 'photo')} in {', '.join(facts['roots']) or 'the index'}"
    for place in facts["offline"]:
        yield f"Offline: {place} is on a disk that is not connected"
    if facts["in_cloud"]:
        yield in_cloud(facts["in_cloud"])
    if facts["excluded"]:
        yield f"Excluded: {', '.join(facts['excluded'])}"
    if (progress := facts["progress"]) and progress["running"]:
        yield f"Being updated. {progress_line(progress)}"
    elif progress:
        line = progress_line(progress | {"seconds_left": 0})
        yield f"Stopped; run sketchspace index to go on. {line}"
    elif facts["unrefined"]:
        yield f"{counted(facts['unrefined'], 'photo')} not refined yet; sketchspace index does that"
    if facts["advice"]:
        yield facts["advice"]
    yield f"Model: {model['method']} on {model['features']}, {counted(model['pairs'], 'pair')}"
    yield f"Search with: {', '.join(facts['spaces'])}"
    if facts["products"]:
        fields = (name + " (private)" * (not f["shown"]) for name, f in facts["fields"].items())
        yield f"{counted(facts['products'], 'product')}; fields: {', '.join(fields)}"
    if facts["languages"]:
        yield f"Languages: {', '.join(facts['languages'])}"
    yield f"Collected: {'damaged' if pairs is None else counted(pairs, 'pair')}"
    yield ""


def _print_tables(index: "sketchspace.Index", facts: dict[str, Any]) -> None:
    rows = [
        (str(m.number), "in use" if m.in_use else "previous" * m.previous, m.created or "", str(m))
        for m in index.models()
    ]
    print_table(("Model", "", "Made", "What it is"), rows)
    if facts["skipped"]:
        print()
        print_table(("Skipped", "Reason"), facts["skipped"].items())
