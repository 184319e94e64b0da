"""Run by test_upgrade.py with a release's code, in a copy of the demo folder."""

import json
import pickle
import shutil
import sys
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from helpers import collect_misleading_pairs
from PIL import Image
from tiny_networks import add_busy_photos, tiny_backbone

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

is_first = sys.argv[1] == "b2ef889"
others = {"shop": {"products": "feed.csv"}} if not is_first else {}
if find_spec("transformers"):
    tiny = str(tiny_backbone(Path("tiny").resolve(), "Siglip"))
    others["deep"] = {"features": "deep", "backbone": tiny}
    if not is_first:
        others["scene"] = {"features": "scene", "backbone": tiny}
        others["words"] = {"words": True}
        # A busy photo has many regions.
        tiles = [Image.open(file).resize((200, 200)) for file in sorted(Path().glob("photos/*/*"))]
        Path("few").mkdir()
        Image.fromarray(np.vstack([np.hstack(tiles[n::4]) for n in range(4)])[90:710, 90:910]).save(
            "few/all.jpg"
        )
        for number in (0, 7, 12):
            tiles[number].save(f"few/{number}.jpg")
if not is_first:
    import_module("sketchspace.store.flat").BYTES_WORTH_A_FILE = 1
for name, options in others.items():
    folder = "few" if name in ("scene", "words") else "photos"
    (other := Index(name)).update(folder, **options)
    queries = [{"sketch": SKETCH}, {"photo": "photos/mugs/mug-01.jpg"}, {"color": "red"}]
    queries += [{"sketch": SKETCH, "text": "red", "where": "price<40"}] * (name == "shop")
    asked = queries[: 1 if is_first else None]
    expected[name] = folder, [(q, {h.path: h.score for h in other.search(**q)}) for q in asked]

import_module(f"sketchspace.{'catalog.approximate' if is_first else 'store.shortlist'}").LARGE = 10
Index("large").update("photos", tags="tags.csv")

if sys.argv[1] == "fa148ce":
    for disk, kind in (("a", "mugs"), ("b", "lamps")):
        shutil.copytree(f"photos/{kind}", f"disks/{disk}/{kind}")
    Path("sale.csv").write_text("photo,tags\nmug-02.jpg,sale\nlamp-01.jpg,sale\n")
    library = Index("library")
    library.update(["disks/a/mugs", "disks/b"], tags="sale.csv", exclude=["*-04.jpg"])
    library.boards.add("Finds", ["b/lamps/lamp-02.jpg", "a/mugs/mug-01.jpg"])
    Path("disks/b").rename("unplugged")
    library.update()
    shutil.copy(Path(__file__).with_name("searches-1.sqlite"), "library/searches.sqlite")
    expected["library"] = {
        "folders": library.folders()["folders"],
        "sale": [hit.path for hit in library.search(where="tag=sale")],
        "pins": [(pin.path, pin.problem) for pin in library.boards.photos("Finds")],
        "found": [hit.path for hit in library.search(SKETCH, 99)],
        "words": import_module("sketchspace.index")
        .SearchLog(Path("library"), 36_500)
        .report(36_500)["top_words"],
    }
    networks = (tiny_backbone(Path(family).resolve(), family) for family in ("Siglip", "Dinov2"))
    import_module("sketchspace.features.scene").Scene.default_networks = tuple(map(str, networks))
    import_module("sketchspace.features.things").things_wanted = lambda *_: 5
    add_busy_photos(shutil.copytree("photos/teapots", "busy-photos"))
    (busy := Index("busy")).update("busy-photos", model=train(".", features="scene"))
    expected["busy"] = {hit.path: hit.score for hit in busy.search(SKETCH)}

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
