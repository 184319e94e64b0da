"""acc@1 on the official splits through train, index and search, and over random splits.

Usage: python -m benchmarks.accuracy [shape|deep|scene [BACKBONE]]
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy.stats import binomtest

from benchmarks.common import DATA, header, row, sketchspace
from benchmarks.sets import PAPER_SETS, described
from sketchspace.datasets import read_pairs
from sketchspace.model.learning import learn_shared

SPLITS = 50


def official(name, index, *options):
    pairs = [pair for pair in read_pairs(DATA / name) if pair.split == "test"]
    sketchspace("index", pairs[0].photo.parent, "--index", index, *options)
    found = sketchspace("search", *(p.sketch for p in pairs), "--index", index, "--json").output
    lists = [[hit["path"] for hit in json.loads(line)["results"]] for line in found.splitlines()]
    first = sum(paths[0] == pair.photo.name for paths, pair in zip(lists, pairs, strict=True))
    top_ten = np.mean([pair.photo.name in paths for paths, pair in zip(lists, pairs, strict=True)])
    low, high = binomtest(first, len(pairs)).proportion_ci(method="wilson")
    return (
        f"{100 * first / len(pairs):.1f} ({100 * low:.0f}-{100 * high:.0f})",
        f"{100 * top_ten:.1f}",
    )


def random_splits(data, learn):
    """The mean, with a 95% interval that allows for the splits' overlap (Nadeau and Bengio)."""
    tested, values = data.official_test, []
    for seed in range(SPLITS):
        rows = np.random.default_rng(seed).permutation(tested)
        values.append(data.accuracy(data.scores(learn(rows), rows), rows))
    spread = np.sqrt((1 / SPLITS + tested.sum() / (~tested).sum()) * np.var(values, ddof=1))
    return f"{np.mean(values):.1f} ± {2.01 * spread:.1f}"


def measure(name, folder, features="shape", backbone=None):
    options = ["--features", features, *(["--backbone", backbone] if backbone else [])]
    sketchspace("train", DATA / name, "-o", folder / "model", *options)
    data = described(name, features, backbone)
    unpaired = official(name, folder / "unpaired", *options)
    mean = random_splits(
        data, lambda rows: learn_shared(data.extractor, None, data.pseudo_sketches(rows))
    )
    row(name, f"{features}, no pairs", *unpaired, mean)
    paired = official(name, folder / "paired", "--model", folder / "model")
    mean = random_splits(
        data, lambda rows: learn_shared(data.extractor, data.real.where(~rows), None)
    )
    row(name, f"{features}, trained", *paired, mean)


if __name__ == "__main__":
    header("Set", "Model", "acc@1 (95% CI)", "acc@10", f"acc@1, {SPLITS} splits")
    for name in PAPER_SETS:
        with tempfile.TemporaryDirectory() as scratch:
            measure(name, Path(scratch), *sys.argv[1:])
