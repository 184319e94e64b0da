"""Solving symmetric eigenproblems for their largest values: dense, Lanczos or Davidson."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy import linalg

from sketchspace.common.types import Array

LARGE = 1200
_TOLERANCE = 1e-9
_STEPS_A_SHIFT, _MOST_SHIFTS = 7, 4
_STEPS_A_CHECK = 24


@dataclass(frozen=True)
class BlockMatrix:
    """A symmetric matrix kept in blocks, since assembling a large one costs more than using it.

    `parts[i, j]` is for i ≤ j. One that is missing is zero or, on the diagonal, the identity.
    """

    sizes: tuple[int, ...]
    parts: Mapping[tuple[int, int], Array]

    @classmethod
    def of(cls, matrix: "Array | BlockMatrix") -> "BlockMatrix":
        return matrix if isinstance(matrix, BlockMatrix) else cls((len(matrix),), {(0, 0): matrix})

    @classmethod
    def two(cls, first: Array, cross: Array | None, second: Array) -> "BlockMatrix":
        parts = {(0, 0): first, (1, 1): second} | ({} if cross is None else {(0, 1): cross})
        return cls((len(first), len(second)), parts)

    def __len__(self) -> int:
        return sum(self.sizes)

    @cached_property
    def _spans(self) -> list[slice]:
        ends = np.cumsum(self.sizes).tolist()
        return [slice(end - size, end) for size, end in zip(self.sizes, ends, strict=True)]

    def __matmul__(self, vectors: Array) -> Array:
        product, spans = vectors.copy(), self._spans
        for i, span in enumerate(spans):
            if (i, i) in self.parts:
                product[span] = self.parts[i, i] @ vectors[span]
        for (i, j), part in self.parts.items():
            if i != j:
                product[spans[i]] += part @ vectors[spans[j]]
                product[spans[j]] += part.T @ vectors[spans[i]]
        return product

    def dense(self) -> Array:
        whole, spans = np.eye(len(self)), self._spans
        for (i, j), part in self.parts.items():
            whole[spans[j], spans[i]] = part.T
            whole[spans[i], spans[j]] = part
        return whole

    def diagonal_solver(self) -> Callable[[Array], Array]:
        """Solves against the diagonal blocks alone, which must all be there."""
        blocks = (self.parts[i, i] for i in range(len(self.sizes)))
        factors = [linalg.cho_factor(block.T, check_finite=False) for block in blocks]
        return lambda vectors: np.vstack(
            [
                linalg.cho_solve(factor, vectors[span], check_finite=False)
                for factor, span in zip(factors, self._spans, strict=True)
            ]
        )


def top_eigenpairs(
    numerator: Array | BlockMatrix, denominator: Array | BlockMatrix | None, count: int
) -> tuple[Array, Array]:
    """The algebraically largest solutions of A v = λ B v, largest first, with V'BV = I."""
    a, b = BlockMatrix.of(numerator), None if denominator is None else BlockMatrix.of(denominator)
    size, found = len(a), None
    if size > max(LARGE, 20 * count):
        found = _lanczos(a, count) if b is None else _davidson(a, b, count)
    if found:
        return found
    wanted = (size - min(count, size), size - 1)
    values, vectors = linalg.eigh(a.dense(), b and b.dense(), subset_by_index=wanted)
    return values[::-1], vectors[:, ::-1]


def _lanczos(a: BlockMatrix, count: int) -> tuple[Array, Array] | None:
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
    a: BlockMatrix, known: Array, steps: int, rng: np.random.Generator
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


def _davidson(a: BlockMatrix, b: BlockMatrix, count: int) -> tuple[Array, Array] | None:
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
