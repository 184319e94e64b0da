"""The largest solutions of a symmetric eigenproblem, iteratively where that is quicker."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import linalg

from sketchspace.common.types import Array
from sketchspace.subspace.blocks import Blocks

LARGE = 1200
_TOLERANCE = 1e-9
_STEPS_A_SHIFT, _MOST_SHIFTS = 7, 4
_STEPS_A_CHECK = 24


def top_eigenpairs(
    numerator: Array | Blocks, denominator: Array | Blocks | None, count: int
) -> tuple[Array, Array]:
    """The algebraically largest solutions of A v = λ B v, largest first, with V'BV = I."""
    a, b = Blocks.of(numerator), None if denominator is None else Blocks.of(denominator)
    size, found = len(a), None
    if size > max(LARGE, 20 * count):
        found = _lanczos(a, count) if b is None else _davidson(a, b, count)
    if found:
        return found
    wanted = (size - min(count, size), size - 1)
    values, vectors = linalg.eigh(a.dense(), b and b.dense(), subset_by_index=wanted)
    return values[::-1], vectors[:, ::-1]


def _lanczos(a: Blocks, count: int) -> tuple[Array, Array] | None:
    """None if it does not converge, or has missed a repeated value, as one start vector can."""
    rng, most = np.random.default_rng(0), min(len(a) // 2, 600 + 4 * count)
    for values, errors, mix, basis in _ritz_pairs(a, np.empty((0, len(a))), most, rng):
        slack = _TOLERANCE * np.abs(values).max()
        if len(values) >= count and errors[:count].max() <= slack:
            found = mix[:, :count].T @ basis
            *_, (others, *_) = _ritz_pairs(a, found, _STEPS_A_CHECK, rng)
            return (values[:count], found.T) if others[0] <= values[count - 1] + slack else None
    return None


def _ritz_pairs(
    a: Blocks, known: Array, steps: int, rng: np.random.Generator
) -> Iterator[tuple[Array, ...]]:
    """Now and then: values, their errors, and their vectors as a mix of the basis.

    All lie outside the `known` rows.
    """
    basis, small = np.vstack([known, np.empty((steps, len(a)))]), np.zeros((steps, steps))
    fresh, start = rng.normal(size=len(a)), len(known)
    for step in range(steps):
        taken = basis[: start + step]
        for _ in range(2):
            fresh -= (taken @ fresh) @ taken
            fresh /= np.linalg.norm(fresh)
        basis[start + step], own = fresh, basis[start : start + step + 1]
        product = a @ fresh
        small[step, : step + 1] = own @ product
        fresh = product - small[step, : step + 1] @ own
        if (left := np.linalg.norm(fresh)) <= 1e-12 * np.linalg.norm(product):
            fresh = rng.normal(size=len(a))
        if (step + 1) % _STEPS_A_CHECK == 0:
            values, mix = np.linalg.eigh(small[: step + 1, : step + 1])
            yield values[::-1], left * np.abs(mix[-1, ::-1]), mix[:, ::-1], own


def _davidson(a: Blocks, b: Blocks, count: int) -> tuple[Array, Array] | None:
    """Block Davidson, or None if it does not converge.

    The values may crowd together, so once plain steps stall, the residuals are solved against
    A - σB, with σ just above the largest value that is still unsettled.
    """
    size, width, solve = len(a), count + max(8, count // 4), b.diagonal_solver()
    basis = a_basis = b_basis = np.empty((size, 0))
    fresh = solve(a @ np.random.default_rng(0).normal(size=(size, width)))
    for step in range(1, _STEPS_A_SHIFT * (_MOST_SHIFTS + 1)):
        for _ in range(2):
            fresh = np.linalg.qr(fresh - basis @ (basis.T @ fresh))[0]
        basis, a_basis = np.hstack([basis, fresh]), np.hstack([a_basis, a @ fresh])
        b_basis = np.hstack([b_basis, b @ fresh])
        values, mix = linalg.eigh(basis.T @ a_basis, basis.T @ b_basis)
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
            shifted = a.dense() - shift * b.dense()
            factor = linalg.lu_factor(shifted.T, overwrite_a=True, check_finite=False)
            solve = partial(linalg.lu_solve, factor, check_finite=False)
        fresh = solve(residuals[:, unsettled])
    return None
