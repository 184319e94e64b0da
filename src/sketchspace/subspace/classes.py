"""Class labels, and the sums over classes that stand in for n by n matrices."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from sketchspace.common.types import Array
from sketchspace.errors import InputError


@dataclass(frozen=True)
class Classes:
    """Sorted class `names`, each row's index into them, and each class's size."""

    names: Array
    codes: Array
    sizes: Array

    @classmethod
    def of(cls, labels: ArrayLike, rows: int) -> "Classes":
        """Check and number labels of any sortable type."""
        given = np.asarray(labels, dtype=object)
        if given.shape not in ((rows,), (rows, 1)):
            raise InputError(f"There must be one label for each of {rows} rows, not {given.shape}.")
        values = given.ravel().tolist()
        for row, label in enumerate(values):
            if label is None or str(label).strip() in ("", "nan", "<NA>"):
                raise InputError(f"The label of row {row} is missing; label it or leave it out.")
        names, codes, sizes = np.unique(values, return_inverse=True, return_counts=True)
        if len(names) < 2:
            raise InputError("The labels name only 1 class; at least two are needed.")
        return cls(names, codes, sizes)

    def __len__(self) -> int:
        return len(self.names)

    def one_hot(self) -> Array:
        """Y, (n, c)."""
        return np.asarray(self.codes[:, None] == np.arange(len(self)), dtype=np.float64)

    def sums(self, view: Array) -> Array:
        """Y'X, (c, d)."""
        rows = np.arange(len(self.codes))
        return np.asarray(sparse.csr_array((np.ones(len(rows)), (self.codes, rows))) @ view)

    def classmates(self) -> Array:
        """The row sums of S = YY': the size of each row's class, as a column."""
        return np.asarray(self.sizes[self.codes][:, None])
