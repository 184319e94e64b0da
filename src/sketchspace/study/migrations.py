"""Migrating a study's stored results from versions 1 and 2, which had a file for each split."""

import hashlib
import shutil
from collections.abc import Iterator
from typing import Any

import numpy as np

from sketchspace.model.validation import FOLDS
from sketchspace.study.pieces import Pieces, read_piece, short_hash
from sketchspace.study.protocol import LAMBDAS, Study
from sketchspace.study.rows import Row, rows_for

_GRIDS_WIDENED_SINCE_1 = ("LCFS", "JFSSL")


def migrate(pieces: Pieces, study: Study, random: tuple[int, int] | None, *, discard: bool) -> None:
    """Copy into `pieces` the results that a run today would repeat exactly, or `discard` them.

    `random` is the size and seed of random splits, by which version 1 named its folder.
    """
    views, masks = study.views, study.masks
    recipe = "1 Protocol(tested={}, seed={}, tune={}) ".format(*random or (0, 0), study.tune)
    first, second = (pieces.root / short_hash(v + pieces.fingerprint) for v in (recipe, "2 "))
    if discard:
        for folder in (first, second):
            shutil.rmtree(folder, ignore_errors=True)
    # They scored the rows that are now left out.
    if not (first.exists() or second.exists()) or any(map(study.left_out, range(len(masks)))):
        return
    # Their items were each row of the first view, and each group of the second.
    if views.items()[1].shape != (len(views.a), len(np.unique(views.groups))):
        return
    for l1 in (l1 for l1 in LAMBDAS if not pieces.lambdas(l1)):
        files = second / f"lambda-{l1}-0-{_name(masks[0])}.json", first / f"lambda-{l1}.json"
        if values := read_piece(files[0]) or read_piece(files[1]):
            pieces.keep_lambdas(l1, values)
    # They lack the shares that a single split needs, and were tuned for each goal.
    if study.single or study.goal or any(row.views for row in study.rows):
        return
    first_names = {
        _key(row, study): row.name
        for row in (() if study.measures else rows_for(views))
        if not (study.tune and row.name.endswith(_GRIDS_WIDENED_SINCE_1))
    }
    for repeat, mask in enumerate(masks):
        by_name = read_piece(first / f"split-{repeat}.json") or {}
        by_key = read_piece(second / f"split-{repeat}-{_name(mask)}.json") or {}
        for row in (
            row
            for row in study.rows
            if not (row.is_own or row.searches or pieces.result(row, repeat))
        ):
            key = _key(row, study)
            if (found := by_key.get(key) or by_name.get(first_names.get(key))) and "cmc" in found:
                has_two_models = found["settings"]["map"] != found["settings"]["acc"]
                fits = len(row.candidates) * study.tune * FOLDS + 1 + has_two_models
                pieces.keep(row, repeat, {"fits": fits} | found)


def _key(row: Row, study: Study) -> str:
    tuning = [row.candidates, study.unseen] if study.tune and row.candidates else None
    return _name([row.estimator, row.pca, row.compare, tuning, study.measures])


def _name(value: object) -> str:
    """What version 2 called a mask, or one of our estimators with its settings."""
    return short_hash("\n".join(_lines(value)))


def _lines(value: Any) -> Iterator[str]:
    if isinstance(value, np.ndarray):
        yield f"{value.dtype} {value.shape} {hashlib.sha256(value.tobytes()).hexdigest()}"
    elif hasattr(value, "__qualname__"):
        yield f"sketchspace {value.__qualname__} "
    elif isinstance(value, list | tuple | dict) or hasattr(value, "get_params"):
        yield type(value).__name__
        if isinstance(value, dict):
            value = [part for key in sorted(value, key=repr) for part in (key, value[key])]
        for part in value if isinstance(value, list | tuple) else (type(value), vars(value)):
            yield from _lines(part)
    else:
        yield repr(value)
