"""Learning from collected pairs, and swapping the model in only if the evidence is for it."""

import logging
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from sketchspace.common.types import Array
from sketchspace.common.work import Progress, blas_threads_for
from sketchspace.errors import DamagedError, InputError
from sketchspace.features.describe import Describer
from sketchspace.feedback.collection import Collection
from sketchspace.feedback.evidence import FEWEST_PAIRS, Evidence, Verdict, summary
from sketchspace.indexing.choice import Choice, fitted, in_use, photos_only
from sketchspace.indexing.history import restore, switch_to
from sketchspace.model.model import Model
from sketchspace.model.validation import FOLDS
from sketchspace.store.catalog.catalog import Catalog

if TYPE_CHECKING:
    from sketchspace.feedback.trial import Learner, Trial

log = logging.getLogger("sketchspace")


@dataclass(frozen=True)
class Retraining:
    """`acc@1`, `acc@10` and `mrr` of the old and new model, on `tested` pairs that neither saw.

    `adopted` says whether the model changed. `verdict` is "better", "no better", "too little
    evidence" or "unlearned", and `message` explains it.
    """

    pairs: int
    gallery: int
    before: dict[str, float]
    after: dict[str, float]
    adopted: bool
    tested: int = 0
    verdict: str = ""
    message: str = ""


@dataclass(frozen=True)
class _Past:
    """What the model in use learned from: pairs still collected, deleted ones, and others."""

    seen: Array
    deleted: int
    foreign: int

    @classmethod
    def of(cls, model: Model, trial: "Trial") -> "_Past":
        if "collected" in model.training and model.seen is None:  # Version 1 has only numbers.
            seen = np.isin(trial.numbers, model.training["collected"])
            return cls(seen, len(model.training["collected"]) - int(seen.sum()), 0)
        keys = model.seen or frozenset()
        gone = keys - set(trial.keys)
        seen = np.array([key in keys for key in trial.keys], bool)
        return cls(seen, len(gone & trial.withdrawn), len(gone - trial.withdrawn))


def retrain(catalog: Catalog, progress: Progress) -> Retraining:
    """Compare the model in use with one that learns from every collected pair."""
    with blas_threads_for(Collection(catalog.home).count()):
        return _retrain(catalog, progress)


def restore_model(catalog: Catalog, number: int | None, progress: Progress) -> None:
    """Use an earlier model, and say if it has learned from pairs that were deleted since."""
    restore(catalog, number, progress)
    with suppress(DamagedError):
        model = (used := in_use(catalog)) and used.model
        if model and (count := Collection(catalog.home).deleted_but_known_to(model)):
            log.warning(
                "This model learned from %s that you have deleted; retrain to unlearn %s.",
                *(("a pair", "it") if count == 1 else (f"{count} pairs", "them")),
            )


def _retrain(catalog: Catalog, progress: Progress) -> Retraining:
    from sketchspace.feedback.trial import Trial  # scikit-learn is slow to import.

    current = in_use(catalog)
    if current is None or current.model is None:
        raise InputError("The index has no photos yet.")
    model, describer = current.model, Describer(current.extractor, None, progress, caching=True)
    trial = Trial(catalog, model.extractor, describer)
    past = _Past.of(model, trial)
    if past.deleted and not past.foreign:
        return _unlearn(catalog, trial, describer, past.deleted)
    if len(np.unique(trial.real.groups)) < FOLDS:
        raise InputError(f"Retraining needs pairs for at least {FOLDS} different photos.")
    if past.seen.all():
        evidence = trial.compare(_relearning(model, trial), past.seen)
        verdict = "no better" if "collected" in model.training else evidence.verdict
        verdict = "too little evidence" if past.foreign else verdict
        note = " The model in use has seen every pair, so it was scored by learning it again."
    else:
        evidence = trial.compare(lambda rows: model.projection, ~past.seen)
        verdict, note = evidence.verdict, ""
    if model.seen is None and "collected" not in model.training:
        note += " The model in use does not record its pairs: if it saw these, it is flattered."
    if verdict == "better":
        _adopt(catalog, trial, describer)
    elif past.deleted:
        note += " It learned from deleted pairs too; only training it again can unlearn those."
    return _outcome(trial, evidence, verdict, _explained(verdict, evidence, past) + note)


def _unlearn(catalog: Catalog, trial: "Trial", describer: Describer, deleted: int) -> Retraining:
    """The model in use has to go, so the new one need only be no worse than none at all."""
    choice = fitted(photos_only(catalog, trial.extractor), trial.sample, describer)
    assert choice.model is not None
    unpaired, evidence = choice.model.projection, Evidence.none(trial.gallery)
    if len(np.unique(trial.real.groups)) >= FOLDS:
        evidence = trial.compare(lambda rows: unpaired, np.ones(len(trial.real), bool))
    message = f"The model in use had learned from {deleted} deleted pair{'s' * (deleted > 1)}. "
    if len(evidence.after) < FEWEST_PAIRS or evidence.is_worse:
        switch_to(catalog, choice, describer.progress)
        message += "The other pairs do not beat the photos alone, so that model is now in use."
    else:
        _adopt(catalog, trial, describer)
        message += "One learned from the other pairs is now in use."
    if len(evidence.after):
        message += " Before is the model of the photos alone."
    return _outcome(trial, evidence, "unlearned", message)


def _relearning(model: Model, trial: "Trial") -> "Learner":
    """The model's own method and settings, unless its code or its labels are not at hand."""
    from sketchspace.subspace.methods import METHODS

    method = model.training["method"]
    if model.training.get("own") or METHODS[method].needs_labels:
        return trial.learn
    return partial(trial.learn, method=method, settings=model.training.get("settings"))


def _adopt(catalog: Catalog, trial: "Trial", describer: Describer) -> None:
    facts = {"method": "SharedSubspace", "pairs": len(trial.real), "collected": trial.numbers}
    projection = trial.learn(np.ones(len(trial.real), bool))
    model = Model(trial.extractor, projection, facts, frozenset(trial.keys))
    switch_to(catalog, Choice(model.extractor, model), describer.progress)


def _explained(verdict: Verdict, evidence: Evidence, past: _Past) -> str:
    if verdict == "better":
        return "The new model is better, and is now in use."
    if verdict == "no better":
        return "The new model is no better, so nothing changed."
    reason = "the gain is small enough to be luck. Collect more pairs"
    if past.seen.all() and past.foreign:
        reason = "no pair is new to the model in use. Collect more pairs"
    elif len(evidence.after) < FEWEST_PAIRS:
        reason = f"it takes {FEWEST_PAIRS} pairs that are new to the model in use"
    elif not evidence.finds_photos:
        reason = "the new model hardly finds these sketches' photos"
    return f"Too little evidence, so nothing changed: {reason}."


def _outcome(trial: "Trial", evidence: Evidence, verdict: Verdict, message: str) -> Retraining:
    before, after = summary(evidence.before), summary(evidence.after)
    adopted = verdict in ("better", "unlearned")
    sizes = len(trial.real), trial.gallery
    return Retraining(*sizes, before, after, adopted, len(evidence.after), verdict, message)
