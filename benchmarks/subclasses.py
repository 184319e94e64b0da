"""The study's "Subclass scores" row alone: MAP over its 50 splits, for each kind of features.

Usage: python -m benchmarks.subclasses [BACKBONE...]
"""

import sys

import numpy as np

from benchmarks.common import DATA, header, row
from benchmarks.sets import PAPER_SETS
from sketchspace.datasets import read_pairs
from sketchspace.features.describe import Describer
from sketchspace.features.registry import make_extractor
from sketchspace.study.data import from_pairs, tested_groups
from sketchspace.study.protocol import Protocol
from sketchspace.study.rows import Row


def mean_map(name, features, backbone):
    pairs = read_pairs(DATA / name)
    views = from_pairs(pairs, Describer(make_extractor(features, backbone), caching=True))
    protocol = Protocol(tested_groups(views, pairs, None), seed=0, tune=False)
    splits = (protocol.split(views, repeat) for repeat in range(50))
    return np.mean([split.maps(split.scores(Row("", "subclass"), {})[0])[0] for split in splits])


if __name__ == "__main__":
    header("MAP", *PAPER_SETS)
    for features, backbone in (("shape", None), *(("deep", b) for b in (None, *sys.argv[1:]))):
        maps = (f"{mean_map(name, features, backbone):.3f}" for name in PAPER_SETS)
        row(backbone or features, *maps)
