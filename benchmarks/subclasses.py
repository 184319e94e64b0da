"""The study's "Subclass scores" row alone: MAP over its 50 splits, for each kind of features."""

import numpy as np

from benchmarks.common import DATA, header, row
from benchmarks.sets import PAPER_SETS
from sketchspace.datasets import read_pairs
from sketchspace.features.describe import Describer
from sketchspace.features.extractors import make_extractor
from sketchspace.study._data import from_pairs, tested_groups
from sketchspace.study._protocol import Protocol
from sketchspace.study._rows import Row


def mean_map(name, features):
    pairs = read_pairs(DATA / name)
    views = from_pairs(pairs, Describer(make_extractor(features)))
    protocol = Protocol(tested_groups(views, pairs, None), seed=0, tune=False)
    splits = (protocol.split(views, repeat) for repeat in range(50))
    return np.mean([split.maps(split.scores(Row("", "subclass"), {})[0])[0] for split in splits])


if __name__ == "__main__":
    header("MAP", *PAPER_SETS)
    for features in ("shape", "deep"):
        row(features, *(f"{mean_map(name, features):.3f}" for name in PAPER_SETS))
