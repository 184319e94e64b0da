"""The paper's tables beside ours, from the fetched sets: the figures of docs/paper.md.

Usage: python -m benchmarks.paper [FOLDER] [--repeats N] [--no-tune]

The sets are taken from SKETCHSPACE_DATA, or else fetched. Each study is kept in FOLDER, so the
same command goes on after an interruption.
"""

import argparse
import csv
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.common import DATA, header, row
from sketchspace.common.files import cache_folder
from sketchspace.datasets import fetch
from sketchspace.study import run_study
from sketchspace.study.statistics import corrected_p

# Tables 1 to 4: mean MAP, and the p-value against LCFS, as sketch → photo / photo → sketch.
PUBLISHED = {
    "shoes": {
        "PCA+CCA": ("0.587 / 0.584", "5e-66 / 5e-60"),
        "PCA+PLS": ("0.619 / 0.617", "9e-64 / 4e-56"),
        "PCA+BLM": ("0.629 / 0.627", "3e-61 / 1e-53"),
        "PCA+GMLDA": ("0.771 / 0.754", "1e-8 / 4e-6"),
        "PCA+GMMFA": ("0.773 / 0.758", "3e-8 / 3e-5"),
        "PCA+CDFE": ("0.756 / 0.730", "2e-14 / 5e-15"),
        "PCA+CCA-3V": ("0.693 / 0.684", "1e-44 / 2e-36"),
        "PCA+LCFS": ("0.774 / 0.770", "2e-7 / 0.073"),
        "LCFS": ("0.801 / 0.780", ""),
        "PCA+JFSSL": ("0.775 / 0.770", "2e-7 / 0.058"),
        "JFSSL": ("0.763 / 0.762", "4e-12 / 6e-4"),
    },
    "chairs": {
        "PCA+CCA": ("0.559 / 0.556", "6e-38 / 3e-40"),
        "PCA+PLS": ("0.600 / 0.595", "9e-30 / 1e-33"),
        "PCA+BLM": ("0.599 / 0.594", "2e-31 / 1e-34"),
        "PCA+GMLDA": ("0.708 / 0.711", "0.68 / 0.87"),
        "PCA+GMMFA": ("0.705 / 0.709", "0.95 / 0.7"),
        "PCA+CDFE": ("0.664 / 0.658", "1e-8 / 4e-12"),
        "PCA+CCA-3V": ("0.613 / 0.604", "1e-26 / 1e-31"),
        "PCA+LCFS": ("0.705 / 0.714", "0.96 / 0.8"),
        "LCFS": ("0.705 / 0.712", ""),
        "PCA+JFSSL": ("0.704 / 0.714", "0.93 / 0.81"),
        "JFSSL": ("0.705 / 0.712", "0.95 / 0.98"),
    },
}
TITLES = ("Sketch queries photo", "Photo queries sketch")


def records(file):
    return list(csv.DictReader(file.read_text().splitlines()))


def both(means, method, metric, scale=1, digits=3):
    return " / ".join(f"{scale * side[method][metric]:.{digits}f}" for side in means.values())


def means_table(name, studies):
    """`studies` holds each one's means, under the ending of its columns' headings."""
    header("Row", "Paper's MAP", *(m + ending for m in ("MAP", "acc@1") for ending in studies))
    for method in studies[""]["sketch_to_photo"]:
        maps = (both(means, method, "map") for means in studies.values())
        firsts = (both(means, method, "acc@1", 100, 1) for means in studies.values())
        row(method, PUBLISHED[name].get(method, [""])[0], *maps, *firsts)


def p_text(p):
    return f"{p:.0e}".replace("e-0", "e-") if p < 0.001 else f"{p:.2g}"


def p_table(folder):
    found = {
        name: {line["method"]: line for line in records(folder / name / "tables/p-values-map.csv")}
        for name in PUBLISHED
    }
    header("Row", *(c for n in PUBLISHED for c in (f"{n.title()}: paper", "Ours", "Corrected")))
    for method in (method for method in PUBLISHED["shoes"] if method != "LCFS"):
        cells = []
        for name, lines in found.items():
            cells.append(PUBLISHED[name][method][1])
            for test in ("t-test", "corrected, Holm"):
                cells.append(
                    " / ".join(p_text(float(lines[method][f"{t}: {test}"])) for t in TITLES)
                )
        row(method, *cells)


def leaders(name, study):
    """The best of the paper's rows, and how far ahead of each other one it is, sketch → photo."""
    sides = [line["split"] for line in records(study / "splits.csv")]
    values, ratio = defaultdict(list), sides.count("test") / sides.count("train")
    for line in records(study / "results.csv"):
        if line["direction"] == "sketch_to_photo":
            values[line["metric"], line["method"]].append(float(line["value"]))
    for metric in ("map", "acc@1", "acc@10"):
        found = {method: np.array(values[metric, method]) for method in PUBLISHED[name]}
        best, *others = sorted(found, key=lambda method: -found[method].mean())
        gaps = (
            f"{m} {np.mean(found[best] - found[m]):.3f} "
            f"(p {p_text(corrected_p(found[best], found[m], ratio))})"
            for m in others
        )
        row(name, metric, best, ", ".join(gaps))


def lambda_effects(study):
    """How far each λ moves MAP across its grid, on average over the other λ, sketch → photo."""
    lines = records(study / "tables/jfssl-lambdas.csv")
    grid = np.array([list(line.values())[1:] for line in lines], float).reshape(len(lines), 2, -1)
    return np.ptp(grid[:, 0], axis=0).mean(), np.ptp(grid[:, 0], axis=1).mean()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", type=Path, default=cache_folder() / "paper")
    parser.add_argument("--repeats", type=int, default=50)
    parser.add_argument("--no-tune", action="store_true", help="leave out the slow tuned columns")
    given = parser.parse_args()
    for name in PUBLISHED:
        pairs = DATA / name if (DATA / name).is_dir() else fetch(name)
        options = {"repeats": given.repeats, "baseline": "LCFS"}
        studies = {"": run_study(pairs, output=given.folder / name, **options)}
        if not given.no_tune:
            output = given.folder / f"{name}-tuned"
            studies[", tuned"] = run_study(pairs, output=output, tune=True, sweep=False, **options)
        print(f"\n## {name.title()}")
        means_table(name, studies)
    print("\n## Every row against LCFS")
    p_table(given.folder)
    print("\n## The paper's claims")
    header("Set", "Measure", "Best of the paper's rows", "Its lead over")
    for name in PUBLISHED:
        leaders(name, given.folder / (name if given.no_tune else f"{name}-tuned"))
    header("Set", "λ1 moves MAP by", "λ2 moves MAP by")
    for name in PUBLISHED:
        row(name, *(f"{effect:.3f}" for effect in lambda_effects(given.folder / name)))
