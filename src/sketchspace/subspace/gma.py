"""Generalised multiview analysis: the one solver behind BLM, GMLDA and GMMFA (equation 4)."""

from typing import NamedTuple

import numpy as np

from sketchspace.common.types import Array
from sketchspace.subspace.base import PreprocessingEstimator
from sketchspace.subspace.eigen import BlockMatrix, top_eigenpairs
from sketchspace.subspace.linalg import with_ridge

_AUTOMATIC_COUPLING = 200.0


class ViewTerms(NamedTuple):
    """One view's part: A to maximise, B to hold fixed, and the exemplars Z that couple."""

    gain: Array
    constraint: Array | None
    exemplars: Array


class GMA(PreprocessingEstimator):
    """The leading eigenvectors of [Aa, a Za'Zb; a Zb'Za, mu Ab] against diag(Ba, g Bb)."""

    coupling: float | None
    mu: float
    balance: float | None
    ridge: float | None

    def _solve_terms(self, a: ViewTerms, b: ViewTerms, count: int, rows: int) -> list[Array]:
        cross, coupling = a.exemplars.T @ b.exemplars, self.coupling
        if coupling is None:
            # A and Z'Z grow differently with n, so only their ratio carries over between data sets.
            gains = np.sqrt(np.linalg.norm(a.gain) * np.linalg.norm(b.gain))
            coupling = float(_AUTOMATIC_COUPLING * gains / (np.linalg.norm(cross) or 1.0)) or 1.0
        numerator, denominator = BlockMatrix.two(a.gain, coupling * cross, self.mu * b.gain), None
        if a.constraint is not None and b.constraint is not None:
            if (balance := self.balance) is None:
                traces = np.trace(a.constraint), np.trace(b.constraint)
                balance = traces[0] / traces[1] if min(traces) > 0 else 1.0
            first = with_ridge(a.constraint, self.ridge, rows)
            second = with_ridge(balance * b.constraint, self.ridge, rows)
            denominator = BlockMatrix.two(first, None, second)
        return np.split(top_eigenpairs(numerator, denominator, count)[1], [len(a.gain)])
