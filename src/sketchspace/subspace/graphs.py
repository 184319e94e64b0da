"""Sparse neighbour graphs, found in blocks so that no n by n array is built."""

import numpy as np
from scipy import sparse
from sklearn.neighbors import NearestNeighbors

from sketchspace.common.types import Array
from sketchspace.subspace.classes import Classes

_BLOCK_ENTRIES = 4_000_000


def heat_graph(view: Array, neighbours: int, width: float) -> sparse.csr_array:
    """Nearest neighbours weighted by exp(-d² / (width · mean d²)), symmetrised by OR."""
    squared, columns = _nearest(view, neighbours)
    weights = np.exp(-squared / (width * squared.mean() or 1.0))
    rows = np.repeat(np.arange(len(view)), columns.shape[1])
    return _symmetric(rows, columns.ravel(), weights.ravel(), len(view))


def within_class_graph(view: Array, classes: Classes, neighbours: int) -> sparse.csr_array:
    """Links from each row to its nearest classmates, symmetrised by OR."""
    rows, columns = [np.empty(0, int)], [np.empty(0, int)]
    for code in np.flatnonzero(classes.sizes > 1):
        members = np.flatnonzero(classes.codes == code)
        nearest = _nearest(view[members], neighbours)[1]
        rows.append(np.repeat(members, nearest.shape[1]))
        columns.append(members[nearest.ravel()])
    sources = np.concatenate(rows)
    return _symmetric(sources, np.concatenate(columns), np.ones(len(sources)), len(view))


def penalty_graph(view: Array, classes: Classes, ordered_pairs: int) -> sparse.csr_array:
    """Links between the closest pairs from different classes, over the whole set."""
    size, wanted = len(view), (ordered_pairs + 1) // 2
    lengths = np.einsum("ij,ij->i", view, view)
    rows, columns, squared, bound = np.empty(0, int), np.empty(0, int), np.empty(0), np.inf
    for code in range(len(classes) - 1):
        members, later = np.flatnonzero(classes.codes == code), np.flatnonzero(classes.codes > code)
        others = -2 * view[later].T
        for block in np.array_split(members, len(members) * len(later) // _BLOCK_ENTRIES + 1):
            distances = view[block] @ others
            distances += lengths[later]
            near, far = np.nonzero(distances < (bound - lengths[block])[:, None])
            rows, columns = np.r_[rows, block[near]], np.r_[columns, later[far]]
            squared = np.r_[squared, distances[near, far] + lengths[block][near]]
            if len(squared) > wanted:
                best = np.argpartition(squared, wanted)[:wanted]
                rows, columns, squared = rows[best], columns[best], squared[best]
                bound = squared.max()
    return _symmetric(rows, columns, np.ones(len(rows)), size)


def laplacian(graph: sparse.csr_array) -> sparse.csr_array:
    """Lap(G) = diag(row sums of G) - G."""
    return sparse.csr_array(sparse.diags_array(graph.sum(axis=1)) - graph)


def graph_scatter(view: Array, graph: sparse.csr_array) -> Array:
    """X' Lap(G) X."""
    if len(linked := np.flatnonzero(graph.sum(axis=1))) < len(view):
        view, graph = view[linked], graph[linked][:, linked]
    scatter = view.T @ (laplacian(graph) @ view)
    # If linked rows are all equal, only rounding error is left, and it may be negative.
    vanishes = np.trace(scatter) <= 1e-13 * np.vdot(view, view)
    return np.zeros_like(scatter) if vanishes else np.asarray(scatter)


def _nearest(view: Array, count: int) -> tuple[Array, Array]:
    """Squared distances to each row's nearest other rows, and their positions."""
    count = min(count, len(view) - 1)
    if len(view) ** 2 > max(_BLOCK_ENTRIES, 2 * view.size):
        distances, columns = NearestNeighbors(n_neighbors=count).fit(view).kneighbors()
        return distances**2, columns
    gram = view @ view.T
    squared = np.maximum(np.diag(gram)[:, None] + np.diag(gram) - 2 * gram, 0)
    np.fill_diagonal(squared, np.inf)
    columns = np.argpartition(squared, count - 1, axis=1)[:, :count]
    return np.take_along_axis(squared, columns, axis=1), columns


def _symmetric(rows: Array, columns: Array, weights: Array, size: int) -> sparse.csr_array:
    graph = sparse.csr_array((weights, (rows, columns)), shape=(size, size))
    return sparse.csr_array(graph.maximum(graph.T))
