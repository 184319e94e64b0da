"""Describing a study's pictures with each of the features that it compares."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import replace

from sketchspace.common.arrays import shuffled
from sketchspace.common.types import Array, PathLike
from sketchspace.common.work import Progress
from sketchspace.datasets.pairs import Pair, require_files
from sketchspace.errors import InputError
from sketchspace.features.auto import named_or_suited
from sketchspace.features.describe import describing
from sketchspace.features.own import Own
from sketchspace.features.registry import Features, make_extractor, own_extractor
from sketchspace.study.data import FEATURE_VERSIONS, Views, alike, from_pairs, with_unfinished
from sketchspace.study.pictures import gallery_files, stages_of


class Pictures:
    """Where there are several features, a backbone is for those of ours."""

    def __init__(
        self,
        pairs: Sequence[Pair],
        features: Features | Sequence[Features],
        backbone: str | None,
        gallery: PathLike | None,
        executor: Executor | None,
        progress: Progress,
    ) -> None:
        require_files(pairs)
        self._pairs, self._gallery = pairs, gallery_files(gallery, pairs)
        self._executor, self._progress = executor, progress
        if isinstance(features, str):
            features = [name.strip() for name in features.split(",")]
        given = list(features) if isinstance(features, Sequence) else [features]
        self._newest, self._fixed = [], []
        for one in given:
            own, photos = own_extractor(one), shuffled([pair.photo for pair in pairs])
            network = None if own and given[1:] else backbone
            self._newest.append(found := named_or_suited(own or one, network, photos))
            self._fixed.append(
                own or make_extractor(found.name, network, FEATURE_VERSIONS.get(found.name))
            )
        self.titles = [extractor.title for extractor in self._fixed]
        if not given or len(set(self.titles)) < len(given):
            raise InputError("A study needs one or more features, each with a name of its own.")
        named = (e.title + f" (version {e.version})" * isinstance(e, Own) for e in self._fixed)
        self.source = f"{', '.join(named)} features"

    def described(self, partial: bool, unseen: bool) -> list[Views]:
        """All have the same items and groups, so that they are compared on the same splits."""
        for pair in self._pairs if partial else ():
            stages_of(pair.sketch)  # A picture is refused before the long work.
        found, count = [], 2 * len(self._pairs) + len(self._gallery)
        for fixed, newest in zip(self._fixed, self._newest, strict=True):
            with describing(fixed, count, self._executor, self._progress) as describer:
                views = from_pairs(self._pairs, describer, self._gallery)
            more = views.distractors and views.distractors._replace(unseen=unseen)
            found.append(replace(views, extractor=newest, distractors=more))
        return [alike(views, found[0]) for views in found]

    def with_unfinished(self, described: Sequence[Views], tested: Array) -> list[Views]:
        found = []
        for extractor, views in zip(self._fixed, described, strict=True):
            with describing(extractor, 10 * tested.sum(), self._executor, self._progress) as reader:
                found.append(with_unfinished(views, tested, reader))
        return found
