"""Reads two views and their labels, from files or arrays, with the rows paired as their ids say."""

import logging
import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from sketchspace.common.types import Array, PathLike
from sketchspace.datasets.feature_files import (
    AmbiguousHeaderError,
    Columns,
    checked_features,
    checked_labels,
    read_label_columns,
    read_view,
)
from sketchspace.datasets.pairs import listing
from sketchspace.datasets.sheets import Ids, is_number, matched_order
from sketchspace.errors import InputError

Source: TypeAlias = PathLike | ArrayLike

log = logging.getLogger("sketchspace")


def name_of(source: Source, otherwise: str) -> str:
    return Path(source).name if isinstance(source, str | os.PathLike) else otherwise


def read_views(
    views: tuple[Source, Source], labels: Source | None
) -> tuple[Columns, Columns, Array | None]:
    """Both views and the labels, in the first view's order. It logs what it understood."""
    names = [name_of(view, f"view {side}") for view, side in zip(views, "ab", strict=True)]
    label_spec = os.fspath(labels) if isinstance(labels, str | os.PathLike) else None
    count = None
    with suppress(AmbiguousHeaderError):
        a = _view(views[0], names[0], None, label_spec)
        count = len(a.values)
    b = _view(views[1], names[1], count, label_spec)
    a = _view(views[0], names[0], len(b.values), label_spec) if count is None else a
    if len(a.values) != len(b.values):
        transposed = a.values.shape[1] == b.values.shape[1]
        hint = "; if samples are columns, transpose them" if transposed else ""
        raise InputError(
            f"The views have {len(a.values)} and {len(b.values)} rows, but must be paired{hint}."
        )
    b = _in_order_of(a.ids, b, *names)
    classes = None
    if label_spec is not None:
        read = read_label_columns(label_spec, len(a.values))
        classes = _in_order_of(b.ids | a.ids, read, names[0], Path(label_spec).name).values
    elif labels is not None:
        classes = checked_labels(labels, len(a.values), "labels")  # type: ignore[arg-type]
    a, b = (view.without(_copies(view, classes)) for view in (a, b))
    for name, view in zip(names, (a, b), strict=True):
        rows, width = view.values.shape
        span = f" ({view.names[0]} to {view.names[-1]})" if view.names else ""
        aside = f"; set aside: {listing(view.aside)}" if view.aside else ""
        log.info("%s: %d rows, %d feature columns%s%s.", name, rows, width, span, aside)
    if classes is not None:
        kinds = classes.shape[1] if classes.ndim == 2 else len(set(classes))
        log.info("Labels: %d classes%s.", kinds, ", several to a row" * (classes.ndim == 2))
    return a, b, classes


def _view(source: Source, name: str, count: int | None, labels: str | None) -> Columns:
    if isinstance(source, str | os.PathLike):
        return read_view(os.fspath(source), count, labels)
    return Columns(checked_features(source, name))


def _in_order_of(first: Ids, second: Columns, first_name: str, second_name: str) -> Columns:
    order = matched_order(first, second.ids, f"{first_name} and {second_name}")
    if order is None:
        return second
    log.info("The rows of %s were matched to those of %s by their ids.", second_name, first_name)
    ids = {name: [cells[row] for row in order] for name, cells in second.ids.items()}
    return replace(second, values=second.values[order], ids=ids)


def _copies(view: Columns, labels: Array | None) -> list[int]:
    """A table's columns that hold the labels themselves: as they are, as codes, or one-hot."""
    if labels is None or labels.ndim == 2 or len(view.names) < 2:
        return []
    names, first, codes = np.unique(labels, return_index=True, return_inverse=True)
    by_class = view.values[first]
    follows = (view.values == by_class[codes]).all(axis=0)
    copies = np.zeros(len(follows), bool)
    if all(map(is_number, names)):
        numbers = np.char.replace(names, ",", ".").astype(float)
        copies = follows & (by_class == numbers[:, None]).all(axis=0)
    # A view may consist of the classes' attributes, and a few rows may agree by chance.
    if not follows.all() and len(labels) >= 3 * len(names):
        differs = np.diff(np.sort(by_class, axis=0), axis=0).all(axis=0)
        is_code = differs & (by_class % 1 == 0).all(axis=0)
        marks_one = follows & np.isin(by_class, (0, 1)).all(axis=0) & (by_class.sum(axis=0) == 1)
        is_one_hot = by_class[:, marks_one].any(axis=1).sum() >= len(names) - 1
        copies |= (follows & is_code) | (marks_one & is_one_hot)
    return np.flatnonzero(copies).tolist()
