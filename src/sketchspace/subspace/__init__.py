"""Cross-modal subspace learning, as scikit-learn estimators.

>>> import numpy as np
>>> from sketchspace.subspace import CCA
>>> rng = np.random.default_rng(0)
>>> X = rng.normal(size=(50, 8))
>>> y = X[:, :3] @ rng.normal(size=(3, 5))
>>> cca = CCA(n_components=3).fit(X, y)
>>> cca.transform(X).shape, cca.transform_y(y).shape
((50, 3), (50, 3))
"""

from sketchspace.subspace._blm import BLM
from sketchspace.subspace._cca import CCA
from sketchspace.subspace._cca3v import CCA3V
from sketchspace.subspace._cdfe import CDFE
from sketchspace.subspace._gmlda import GMLDA
from sketchspace.subspace._gmmfa import GMMFA
from sketchspace.subspace._jfssl import JFSSL
from sketchspace.subspace._lcfs import LCFS
from sketchspace.subspace._pls import PLS
from sketchspace.subspace._scoring import retrieval_scorer
from sketchspace.subspace._shared import SharedSubspace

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
    "SharedSubspace",
    "retrieval_scorer",
]
