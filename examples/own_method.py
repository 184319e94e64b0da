"""A new method beside the paper's nine, on the official split of the Wikipedia set.

Usage: python examples/own_method.py WIKIPEDIA_FOLDER OUTPUT_FOLDER
"""

import sys
from pathlib import Path

import numpy as np
from scipy.io import loadmat
from sklearn.base import BaseEstimator
from sklearn.linear_model import RidgeClassifier

from sketchspace.study import run_study


class ClassScores(BaseEstimator):
    """Describe both views by a classifier's scores."""

    def __init__(self, alpha=0.1):
        self.alpha = alpha

    def fit(self, X, y, labels):
        self.models_ = [RidgeClassifier(self.alpha).fit(view, labels) for view in (X, y)]
        return self

    def transform(self, X, y):
        scores = (m.decision_function(view) for m, view in zip(self.models_, (X, y), strict=True))
        return [s - s.mean(axis=1, keepdims=True) for s in scores]


folder, output = map(Path, sys.argv[1:])
data = loadmat(folder / "raw_features.mat")
lists = [np.loadtxt(folder / f"{n}set_txt_img_cat.list", usecols=2) for n in ("train", "test")]
run_study(
    views=[np.vstack([data[f"{view}_tr"], data[f"{view}_te"]]) for view in "IT"],
    labels=np.concatenate(lists),
    split=np.repeat([False, True], [len(part) for part in lists]),
    methods=[ClassScores(), "nine"],
    output=output,
)
print((output / "tables/main.tex").read_text(), output / "figures/precision-recall.pdf")
