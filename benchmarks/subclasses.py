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
from sketchspace.study.data import FEATURE_VERSIONS, from_pairs
from sketchspace.study.protocol import Study, run_split
from sketchspace.study.rows import rows_for
from sketchspace.study.splits import held_out_rows, tested_groups


def mean_map(name, features, backbone):
    pairs, extractor = (
        read_pairs(DATA / name),
        make_extractor(features, backbone, FEATURE_VERSIONS.get(features)),
    )
    views = from_pairs(pairs, Describer(extractor, caching=True))
    rows, count = rows_for(views, "subclass"), tested_groups(views, pairs, None)
    study = Study(views, rows, [held_out_rows(views, count, 0, repeat) for repeat in range(50)])
    return np.mean([run_split(study, repeat, {})[0]["map"][0] for repeat in range(50)])


if __name__ == "__main__":
    header("MAP", *PAPER_SETS)
    for features, backbone in (("shape", None), *(("deep", b) for b in (None, *sys.argv[1:]))):
        maps = (f"{mean_map(name, features, backbone):.3f}" for name in PAPER_SETS)
        row(backbone or features, *maps)
