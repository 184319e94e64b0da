"""Run by test_upgrade.py with the first release's code, in a copy of the demo folder."""

import json
import pickle
from contextlib import suppress
from pathlib import Path

import numpy as np
from helpers import collect_misleading_pairs
from sketchspace.catalog import approximate

from sketchspace import Index, train
from sketchspace.study import run_study
from sketchspace.subspace import CCA

SKETCH = "sketches/teapot-01.ndjson"


def scores(index):
    return {hit.path: hit.score for hit in index.search(SKETCH, 20, tags="red")}


def interrupt(task, done, total):
    if (task, done) == ("Splits", 2):
        raise KeyboardInterrupt


index = Index("index")
index.update("photos", tags="tags.csv")
expected = {"unpaired": scores(index)}
collect_misleading_pairs(index, Path())
index.delete_pair(index.add_pair(SKETCH, "vases/vase-01.jpg").id)
assert index.retrain().adopted
index.export_pairs("exported")
expected["retrained"] = scores(index)
expected["similar"] = [hit.path for hit in index.similar("mugs/mug-01.jpg")]

approximate.LARGE = 10
Index("large").update("photos", tags="tags.csv")

model = train(".")
model.save("shape.model")
expected |= {"info": model.info, "sketch": model.embed_sketches([SKETCH]).tolist()}

cca = CCA(2).fit(*np.random.default_rng(0).normal(size=(2, 30, 4)))
Path("cca.pickle").write_bytes(pickle.dumps(cca))
expected["cca"] = cca.transform(np.eye(4)).tolist()

expected["study"] = run_study(".", output="study", repeats=3, features="shape")
with suppress(KeyboardInterrupt):
    run_study(".", output="half-study", repeats=3, features="shape", progress=interrupt)
Path("expected.json").write_text(json.dumps(expected))
