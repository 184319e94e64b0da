"""Cross-modal subspace learning, as scikit-learn estimators.

Examples:
    >>> import numpy as np
    >>> from sketchspace.subspace import CCA
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(50, 8))
    >>> y = X[:, :3] @ rng.normal(size=(3, 5))
    >>> cca = CCA(n_components=3).fit(X, y)
    >>> cca.transform(X).shape, cca.transform_y(y).shape
    ((50, 3), (50, 3))
"""

import sys

from sketchspace.subspace.blm import BLM
from sketchspace.subspace.cca import CCA
from sketchspace.subspace.cca3v import CCA3V
from sketchspace.subspace.cdfe import CDFE
from sketchspace.subspace.gmlda import GMLDA
from sketchspace.subspace.gmmfa import GMMFA
from sketchspace.subspace.jfssl import JFSSL
from sketchspace.subspace.kernel_cca import KernelCCA
from sketchspace.subspace.lcfs import LCFS
from sketchspace.subspace.pls import PLS
from sketchspace.subspace.scoring import map_scorer, retrieval_scorer
from sketchspace.subspace.shared import SharedSubspace

__all__ = [
    "BLM",
    "CCA",
    "CCA3V",
    "CDFE",
    "GMLDA",
    "GMMFA",
    "JFSSL",
    "LCFS",
    "PLS",
    "KernelCCA",
    "SharedSubspace",
    "map_scorer",
    "retrieval_scorer",
]

# Estimators that users pickled with the first release name these modules with a leading underscore.
for _name in __all__:
    _home = globals()[_name].__module__
    sys.modules[f"{__name__}._{_home.rpartition('.')[2]}"] = sys.modules[_home]
