"""A PyTorch method beside the paper's nine, on the official split of the Wikipedia set.

Usage: python examples/own_method.py WIKIPEDIA_FOLDER OUTPUT_FOLDER
"""

import sys
from pathlib import Path

import numpy as np
import torch
from scipy.io import loadmat
from sklearn.base import BaseEstimator
from sklearn.preprocessing import StandardScaler
from torch import nn

from sketchspace.study import run_study


class TwoTowers(BaseEstimator):
    """A small network a view learns the classes; its centred probabilities are the embedding."""

    def __init__(self, hidden=64, steps=60):
        self.hidden = hidden
        self.steps = steps

    def fit(self, X, y, labels):
        classes, targets = torch.unique(torch.as_tensor(labels), return_inverse=True)
        self.scalers_ = [StandardScaler().fit(view) for view in (X, y)]
        self.towers_ = [self._trained(rows, targets, len(classes)) for rows in self._scaled(X, y)]
        return self

    @torch.no_grad()
    def transform(self, X, y):
        pairs = zip(self.towers_, self._scaled(X, y), strict=True)
        chances = [tower(rows).softmax(dim=1).numpy() for tower, rows in pairs]
        return [each - each.mean(axis=1, keepdims=True) for each in chances]

    def _scaled(self, *views):
        pairs = zip(self.scalers_, views, strict=True)
        return [torch.as_tensor(scaler.transform(view)).float() for scaler, view in pairs]

    def _trained(self, rows, targets, classes):
        layers = nn.Linear(rows.shape[1], self.hidden), nn.ReLU(), nn.Dropout()
        tower = nn.Sequential(*layers, nn.Linear(self.hidden, classes))
        optimiser = torch.optim.Adam(tower.parameters(), lr=0.01, weight_decay=0.01)
        for _ in range(self.steps):
            optimiser.zero_grad()
            nn.functional.cross_entropy(tower(rows), targets).backward()
            optimiser.step()
        return tower.eval()


folder, output = map(Path, sys.argv[1:])
data = loadmat(folder / "raw_features.mat")
lists = [np.loadtxt(folder / f"{n}set_txt_img_cat.list", usecols=2) for n in ("train", "test")]
run_study(
    views=[np.vstack([data[f"{view}_tr"], data[f"{view}_te"]]) for view in "IT"],
    view_names=("image", "text"),
    labels=np.concatenate(lists),
    split=np.repeat([False, True], [len(part) for part in lists]),
    methods=[TwoTowers(), "nine"],
    baseline="TwoTowers",
    seeds=5,
    sweep=False,
    output=output,
)
(output / "paper.tex").write_text(
    r"\documentclass{article}\usepackage{booktabs,graphicx}"
    r"\begin{document}\input{tables/main}\input{tables/intervals}\end{document}"
)
print((output / "tables/main.tex").read_text())
