"""Whether held-out ranks show that one model is better than another."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from sketchspace.common.types import Array

FEWEST_PAIRS = 10
_FEWEST_FOUND = 5
# In standard errors. Scribbles must almost never pass, but a small true gain is worth taking.
_BEYOND_CHANCE = 2.5
_BEYOND_NOISE = 1.0

Verdict = Literal["better", "no better", "too little evidence", "unlearned"]


@dataclass(frozen=True)
class Evidence:
    """Each tested pair's rank among `gallery` photos, before and after, and its photo's group.

    `luck` is the rank that the new model gives the photos of other sketches held out with it.
    """

    before: Array
    after: Array
    luck: Array
    groups: Array
    gallery: int

    @classmethod
    def none(cls, gallery: int) -> "Evidence":
        return cls(np.empty(0), np.empty(0), np.empty(0), np.empty(0), gallery)

    @property
    def finds_photos(self) -> bool:
        """Whether the new model ranks the pairs' photos above luck, and some in the top ten."""
        leads = self._by_photo((self.luck - self.after) / self.gallery)
        # By chance, a rank's share of the gallery is uniform, with a variance of 1/12.
        beyond_chance = leads.mean() * np.sqrt(12 * len(leads)) > _BEYOND_CHANCE
        return bool(beyond_chance and (self.after <= 10).sum() >= _FEWEST_FOUND)

    @property
    def gain(self) -> float:
        """The mean fall in log rank, in standard errors. Sketches of a photo count as one."""
        falls = self._by_photo(np.log(self.before / self.after))
        error = falls.std(ddof=1) / np.sqrt(len(falls)) if len(falls) > 1 else np.inf
        return float(falls.mean() / max(error, 1e-9))

    @property
    def is_worse(self) -> bool:
        return not self.finds_photos or self.gain < -_BEYOND_NOISE

    @property
    def verdict(self) -> Verdict:
        before, after = summary(self.before), summary(self.after)
        if len(self.after) < FEWEST_PAIRS or not self.finds_photos:
            return "too little evidence"
        if after["mrr"] <= before["mrr"] or after["acc@1"] < before["acc@1"]:
            return "no better"
        return "better" if self.gain > _BEYOND_NOISE else "too little evidence"

    def _by_photo(self, values: Array) -> Array:
        photos = np.unique(self.groups, return_inverse=True)[1]
        return np.asarray(np.bincount(photos, values) / np.bincount(photos))


def summary(ranks: Array) -> dict[str, float]:
    shares = {"acc@1": ranks <= 1, "acc@10": ranks <= 10, "mrr": 1 / ranks}
    return {name: float(values.mean()) if len(ranks) else 0.0 for name, values in shares.items()}
