"""The largest solutions of a symmetric eigenproblem, iteratively where that is quicker."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import linalg

from sketchspace.common.types import Array

LARGE = 1200
_TOLERANCE = 1e-9
_STEPS_A_SHIFT, _MOST_SHIFTS = 7, 4


def top_eigenpairs(numerator: Array, denominator: Array | None, count: int) -> tuple[Array, Array]:
    """The algebraically largest solutions of A v = λ B v, largest first, with V'BV = I."""
    size = len(numerator)
    if size > max(LARGE, 20 * count) and (found := _iterated(numerator, denominator, count)):
        return found
    wanted = (size - min(count, size), size - 1)
    values, vectors = linalg.eigh(numerator, denominator, subset_by_index=wanted)
    return values[::-1], vectors[:, ::-1]


def _iterated(a: Array, b: Array | None, count: int) -> tuple[Array, Array] | None:
    """Block Davidson, or None if it does not converge.

    Canonical correlations crowd together, so once plain steps stall, the residuals are solved
    against A - σB, with σ just above the largest value that is still unsettled.
    """
    size, width = len(a), count + max(8, count // 4)
    solve: Callable[[Array], Array] = np.asarray
    if b is not None:
        factor = linalg.cho_factor(b.T, check_finite=False)
        solve = partial(linalg.cho_solve, factor, check_finite=False)
    basis = a_basis = b_basis = np.empty((size, 0))
    fresh = solve(a @ np.random.default_rng(0).normal(size=(size, width)))
    for step in range(1, _STEPS_A_SHIFT * (_MOST_SHIFTS + 1)):
        for _ in range(2):
            fresh = np.linalg.qr(fresh - basis @ (basis.T @ fresh))[0]
        basis, a_basis = np.hstack([basis, fresh]), np.hstack([a_basis, a @ fresh])
        b_basis = basis if b is None else np.hstack([b_basis, b @ fresh])
        values, mix = linalg.eigh(basis.T @ a_basis, None if b is None else basis.T @ b_basis)
        values, mix = values[::-1][:width], mix[:, ::-1]
        weighed = b_basis @ mix[:, :width]
        residuals = a_basis @ mix[:, :width] - weighed * values
        errors = np.linalg.norm(residuals, axis=0) / np.linalg.norm(weighed, axis=0)
        unsettled = errors > _TOLERANCE * np.abs(values).max()
        if not unsettled[:count].any():
            return values[:count], basis @ mix[:, :count]
        if basis.shape[1] > max(600, 3 * width):
            kept = np.linalg.qr(mix[:, : 2 * width])[0]
            basis, a_basis, b_basis = basis @ kept, a_basis @ kept, b_basis @ kept
        if step % _STEPS_A_SHIFT == 0 and errors[:count].max() > 1e-5 * np.abs(values).max():
            first = int(unsettled.argmax())
            shift = values[first] + max(errors[first], 0.1 * (values[first] - values[-1]))
            shifted = a - shift * (np.eye(size) if b is None else b)
            factor = linalg.lu_factor(shifted.T, overwrite_a=True, check_finite=False)
            solve = partial(linalg.lu_solve, factor, check_finite=False)
        fresh = solve(residuals[:, unsettled])
    return None
