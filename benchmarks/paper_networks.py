"""Whether the paper's claims hold with network features: its rows, untuned, over a few splits."""

import numpy as np

from benchmarks.common import DATA, header, row, workplace
from sketchspace.study import run_study

UNSUPERVISED = ("PCA+CCA", "PCA+PLS", "PCA+BLM")
OURS = ("No learning", "SharedSubspace", "Subclass scores", "Chance")


def best(means, names, metric, scale=1, digits=3):
    name = max(names, key=lambda method: means[method][metric])
    return f"{name} {scale * means[name][metric]:.{digits}f}"


if __name__ == "__main__":
    header(
        "Set",
        "Features",
        "Best MAP",
        "LCFS",
        "Best unsupervised",
        "Best acc@1",
        "CCA-3V",
        "No learning",
        "SharedSubspace",
    )
    with workplace() as place:
        for name, repeats in (("shoes", 10), ("chairs", 10), ("sketchy", 2)):
            for features in ("deep", "scene"):
                options = {
                    "features": features,
                    "repeats": repeats,
                    "sweep": False,
                    "methods": "paper,No learning,SharedSubspace",
                }
                means = run_study(DATA / name, output=place / f"{name}-{features}", **options)[
                    "sketch_to_photo"
                ]
                theirs = [method for method in means if method not in OURS]
                firsts = np.array([means[m]["acc@1"] for m in ("PCA+CCA-3V", *OURS[:2])])
                maps = (
                    best(means, theirs, "map"),
                    f"{means['LCFS']['map']:.3f}",
                    best(means, UNSUPERVISED, "map"),
                )
                row(
                    name,
                    features,
                    *maps,
                    best(means, theirs, "acc@1", 100, 1),
                    *(f"{100 * v:.1f}" for v in firsts),
                )
