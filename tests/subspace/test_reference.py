"""The Wikipedia set, against the output of the methods' authors' MATLAB code.

There is no such code for CDFE or JFSSL. Their MAPs here come from a prototype of our own, so they
only guard against change; test_objectives.py checks those two against a general solver.
"""

import numpy as np
import pytest
from scipy.io import loadmat

from sketchspace import subspace
from sketchspace.common.arrays import cosine
from sketchspace.metrics import mean_average_precision, relevance

AS_THE_AUTHORS = {
    "CCA": {"n_components": 9, "ridge": 2e-6 / 2172},  # Their 1e-6 acts as 2e-6 added to X'X.
    "PLS": {"n_components": 9},
    "BLM": {"n_components": 9, "coupling": 100},
    "GMLDA": {"n_components": 9, "coupling": 100, "ridge": 1e-6},
    "GMMFA": {"n_components": 9, "coupling": 100, "ridge": 2e-6},
    "CCA3V": {"n_components": 9, "power": 0, "ridge": 1e-4},
    "LCFS": {"l1": 0.1, "l2": 0.001, "n_iter": 5},
}
REFERENCE_MAP = {
    "CCA": 0.2417,
    "PLS": 0.2637,
    "BLM": 0.2353,
    "GMLDA": 0.2545,
    "GMMFA": 0.2580,
    "CDFE": 0.2492,
    "CCA3V": 0.2741,
    "LCFS": 0.2700,
    "JFSSL": 0.2733,
}


@pytest.fixture(scope="module")
def wikipedia(data):
    arrays = loadmat(data / "wikipedia" / "raw_features.mat")
    return [
        (
            arrays[f"I_{split[:2]}"],
            arrays[f"T_{split[:2]}"],
            np.loadtxt(data / "wikipedia" / f"{split}set_txt_img_cat.list", usecols=2),
        )
        for split in ("train", "test")
    ]


@pytest.mark.parametrize("name", AS_THE_AUTHORS)
def test_projections_match_the_authors_code(name, wikipedia, data):
    fitted = getattr(subspace, name)(scale=False, **AS_THE_AUTHORS[name]).fit(*wikipedia[0])
    ours = np.vstack([fitted.x_weights_, fitted.y_weights_])
    theirs = np.load(data / "wikipedia" / "reference_projections.npz")[name]
    # Each view's rows sum to 1, so weight along the all-ones direction is arbitrary.
    for weights in (ours, theirs):
        for view in (weights[:128], weights[128:]):
            view -= view.mean(axis=0)
    ours *= np.sign((ours * theirs).sum(axis=0)) * np.linalg.norm(theirs) / np.linalg.norm(ours)
    assert np.linalg.norm(ours - theirs) < 1e-4 * np.linalg.norm(theirs)


@pytest.mark.parametrize("name", REFERENCE_MAP)
def test_defaults_come_close_to_the_reference_map(name, wikipedia):
    fitted = getattr(subspace, name)().fit(*wikipedia[0])
    images, texts, labels = wikipedia[1]
    scores = cosine(fitted.transform(images), fitted.transform_y(texts))
    reached = mean_average_precision(scores, relevance(labels, labels))
    assert reached >= REFERENCE_MAP[name] - 0.02
