"""A symmetric matrix kept as its blocks, since assembling a large one costs more than using it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg

from sketchspace.common.types import Array


@dataclass(frozen=True)
class Blocks:
    """`parts[i, j]` for i ≤ j. One that is missing is zero or, on the diagonal, the identity."""

    sizes: tuple[int, ...]
    parts: Mapping[tuple[int, int], Array]

    @classmethod
    def of(cls, matrix: "Array | Blocks") -> "Blocks":
        return matrix if isinstance(matrix, Blocks) else cls((len(matrix),), {(0, 0): matrix})

    @classmethod
    def two(cls, first: Array, cross: Array | None, second: Array) -> "Blocks":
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
