"""Condensing very many rows to a few with the same scatter, in blocks so memory stays flat."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from sketchspace.common.types import Array
from sketchspace.subspace.classes import Classes
from sketchspace.subspace.linalg import cholesky_rows

_BLOCK_ROWS = 4096


def is_worth_condensing(views: Sequence[Array]) -> bool:
    return len(views[0]) > max(2 * _BLOCK_ROWS, 4 * sum(view.shape[1] for view in views))


def condensed(
    views: Sequence[Array], means: Sequence[Array], classes: Classes | None, paired: bool
) -> tuple[list[Array], list[Array]]:
    """Short stand-ins for the centred views, and each view's sums over the classes."""
    if not paired:  # Without the scatter between the views, it is half the work.
        each = [condensed([v], [m], classes, True) for v, m in zip(views, means, strict=True)]
        return [short[0] for short, _ in each], [sums[0] for _, sums in each]
    ends = np.cumsum([view.shape[1] for view in views])
    scatter, sums = np.zeros((ends[-1], ends[-1])), np.zeros((len(classes or ()), ends[-1]))
    buffer = np.empty((_BLOCK_ROWS, ends[-1]))
    for start in range(0, len(views[0]), _BLOCK_ROWS):
        rows = slice(start, start + _BLOCK_ROWS)
        block = buffer[: len(views[0][rows])]
        for view, mean, part in zip(views, means, np.hsplit(block, ends[:-1]), strict=True):
            np.subtract(view[rows], mean, out=part)
        scatter += block.T @ block
        if classes:
            members = np.ones(len(block)), (classes.codes[rows], np.arange(len(block)))
            sums += sparse.csr_array(members, (len(classes), len(block))) @ block
    # With columns of equal length, no view's units decide what counts as rounding error.
    lengths = np.sqrt(np.diag(scatter))
    lengths[lengths == 0] = 1
    short = (lengths[:, None] * cholesky_rows(scatter / np.outer(lengths, lengths))[0]).T
    short = np.pad(short, ((0, len(scatter) - len(short)), (0, 0)))
    return np.hsplit(short, ends[:-1]), np.hsplit(sums, ends[:-1])
