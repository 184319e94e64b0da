"""acc@1 on the official test splits, with the sketches or the photos altered."""

import numpy as np

from benchmarks.common import header, row
from benchmarks.distortions import PHOTOS
from benchmarks.distortions import SKETCHES as PENS
from benchmarks.papers import PAPERS
from benchmarks.sets import PAPER_SETS, described
from sketchspace.common.work import local_pool
from sketchspace.features.describe import Describer
from sketchspace.features.shape import Shape
from sketchspace.imaging.raster import flatten
from sketchspace.imaging.sources import photo_pixels
from sketchspace.model.examples import PseudoSketches
from sketchspace.model.learning import learn_shared
from sketchspace.model.scoring import score_table
from sketchspace.model.training import tune

SKETCHES = PENS | PAPERS


def altered_scores(change, pairs, trained):
    """Scores without pairs, and then with the trained projection."""
    rng, describer = np.random.default_rng(0), Describer(Shape())
    sketches, files = [p.sketch for p in pairs], [p.photo for p in pairs]
    if change in SKETCHES:
        sketches = [SKETCHES[change](flatten(photo_pixels(s))[..., 0], rng) for s in sketches]
    else:
        files = [PHOTOS[change](photo_pixels(file), rng) for file in files]
    queries, (digests, photos) = describer.queries(sketches), describer.photos(files)
    unpaired = learn_shared(Shape(), None, PseudoSketches.made(describer, files, digests, photos))
    return [score_table(projection, queries, photos) for projection in (unpaired, trained)]


if __name__ == "__main__":
    sets = []
    for data in (described(name, pseudo=False) for name in PAPER_SETS):
        real = data.real.where(~data.official_test)
        trained = learn_shared(
            Shape(), real, None, **tune(Shape(), "SharedSubspace", real, None)[0]
        )
        sets.append((data, [pair for pair in data.pairs if pair.split == "test"], trained))
    header("acc@1", *(f"{n}, {kind}" for n in PAPER_SETS for kind in ("no pairs", "trained")))
    with local_pool(None, True) as pool:
        jobs = {
            c: [pool.submit(altered_scores, c, *s[1:]) for s in sets] for c in SKETCHES | PHOTOS
        }
        for change, futures in jobs.items():
            found = [(s[0], t) for s, f in zip(sets, futures, strict=True) for t in f.result()]
            row(change, *(f"{data.accuracy(t, data.official_test):.1f}" for data, t in found))
