"""What each shipped part is worth, by cross-validation on the three training sets.

Also measures the weight of tags, and accuracy against the share of strokes drawn.
"""

import math
from dataclasses import replace
from unittest.mock import patch

import numpy as np

from benchmarks.common import DATA, header, row
from benchmarks.sets import PAPER_SETS, TRAINING_SETS, described
from sketchspace.common.arrays import cosine, grouped_folds
from sketchspace.datasets.public import SETS
from sketchspace.features.blocks import firsts, taken
from sketchspace.features.poses import POSES_A_SIDE
from sketchspace.features.shape import Shape
from sketchspace.imaging.sources import lines_of, only_drawing
from sketchspace.model import learning
from sketchspace.model.steps import neighbours
from sketchspace.model.tags import TAG_WEIGHT, tag_scores

LINE_FEATURES = 1600


def folds(data, repeats=2):
    """Training and held-out rows, never touching the official test split."""
    usable = np.flatnonzero(~data.official_test)
    for seed in range(repeats):
        for fold in grouped_folds(data.real.groups[usable], 3, seed):
            held_out = np.isin(np.arange(len(data.pairs)), usable[fold])
            yield ~held_out & ~data.official_test, held_out


def variants(data, train, test):
    real, queries = data.real.where(train), data.asked(test)
    full = learning.learn_shared(Shape(), real, None)
    photos = data.real.photos["shape"][data.gallery(test)]
    yield "Everything, trained", data.scores(full, test)
    for name, count in (("the mirrored", POSES_A_SIDE), ("any", 1)):
        yield (
            f"without {name} poses",
            data.scores(full, test, [taken(q, slice(count)) for q in queries]),
        )
    yield "without hubness correction", data.scores(replace(full, steps=full.steps[:-1]), test)
    with patch.object(neighbours, "_KERNEL_WEIGHT", 0.0):
        yield (
            "without kernel ridge regression",
            data.scores(learning.learn_shared(Shape(), real, None), test),
        )
    with patch.object(learning, "_POWER", 1.0):
        yield (
            "without power normalisation",
            data.scores(learning.learn_shared(Shape(), real, None), test),
        )
    keep = np.arange(photos.shape[1]) < LINE_FEATURES
    stages, regions = (
        [{"shape": r["shape"] * keep} for r in s] for s in (real.stages, real.regions)
    )
    lines = replace(real, stages=stages, regions=regions)
    yield "without the outline", data.scores(learning.learn_shared(Shape(), lines, None), test)
    yield (
        "No pairs",
        data.scores(learning.learn_shared(Shape(), None, data.pseudo_sketches(test)), test),
    )
    yield (
        "No learning",
        cosine(firsts(queries)["shape"] - full.steps[0].sketch, photos - full.steps[0].photo),
    )


def ablation():
    table = {}
    for name in TRAINING_SETS:
        data = described(name)
        for train, test in folds(data):
            for variant, scores in variants(data, train, test):
                table.setdefault(variant, {}).setdefault(name, []).append(
                    data.accuracy(scores, test)
                )
    header("acc@1", *TRAINING_SETS)
    for variant, sets in table.items():
        row(variant, *(f"{np.mean(values):.1f}" for values in sets.values()))


def tags():
    weights = (0.1, 0.2, 0.3, 0.4, 0.6, 1.0)
    header("acc@1", "Tags alone", "Sketch alone", *(f"Both, weight {w}" for w in weights))
    for name in PAPER_SETS:
        data = described(name)
        asked = SETS[name].tags(DATA / name / "annotation" / "sketch_label.mat")

        def accuracies(train, test, mixes, data=data, asked=asked):
            held = [data.pairs[r].tags for r in data.gallery(test)]
            words = np.array([tag_scores(asked[r], held) for r in np.flatnonzero(test)])
            drawn = data.scores(learning.learn_shared(Shape(), data.real.where(train), None), test)
            # Tags tie often, so tags alone get a random order within ties, not the worst one.
            jitter = np.random.default_rng(0).random((20, *words.shape)) * 1e-6
            alone = np.mean([data.accuracy(words + noise, test) for noise in jitter])
            return [alone, *(data.accuracy(drawn + w * words, test) for w in (0, *mixes))]

        means = np.mean([accuracies(*fold, weights) for fold in folds(data)], axis=0)
        row(f"{name}, cross-validated", *(f"{value:.1f}" for value in means))
        official = accuracies(~data.official_test, data.official_test, [TAG_WEIGHT])
        row(f"{name}, official, weight {TAG_WEIGHT}", *(f"{value:.1f}" for value in official))


def strokes():
    data, shares = described("chairs-v2-train"), (0.2, 0.4, 0.6, 0.8, 1.0)
    drawings = [only_drawing(pair.sketch) for pair in data.pairs]
    table = {"Learned from finished sketches": [], "Also from unfinished ones (shipped)": []}
    for train, test in folds(data, repeats=1):
        real = data.real.where(train)
        finished = replace(real, stages=[taken(stages, [0]) for stages in real.stages])
        held = [drawings[r] for r in np.flatnonzero(test)]
        begun = [[lines_of(d[: math.ceil(share * len(d))]) for d in held] for share in shares]
        queries = [Shape().poses(stage) for stage in begun]
        for values, examples in zip(table.values(), (finished, real), strict=True):
            projection = learning.learn_shared(Shape(), examples, None)
            scores = [data.scores(projection, test, asked) for asked in queries]
            values.append([[data.accuracy(s, test, k) for k in (1, 10)] for s in scores])
    header("acc@1 / acc@10", *(f"{share:.0%} of strokes" for share in shares))
    for name, values in table.items():
        row(name, *(f"{first:.1f} / {ten:.1f}" for first, ten in np.mean(values, axis=0)))


if __name__ == "__main__":
    tags()
    ablation()
    strokes()
