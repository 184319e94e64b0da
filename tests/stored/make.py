"""Write an example of today's stored formats: python tests/stored/make.py NAME.zip.

Run it once for each new format or feature version. Never replace a released example.
"""

import json
import shutil
import sys
import tempfile
from datetime import date
from pathlib import Path

from sketchspace import Index, Item, train
from sketchspace.datasets import Pair
from sketchspace.datasets.demo import write_demo
from sketchspace.model import learning

MODELS = {"shape": "SharedSubspace", "hog": "subclass", "deep": "CCA", "scene": "SharedSubspace"}
learning._MANY_PAIRS = 3  # So that the example holds the kernel step too.


with tempfile.TemporaryDirectory() as scratch:
    folder = Path(scratch)
    sketch = write_demo(folder, per_kind=1)
    index = Index(folder / "index")
    (folder / "synonyms.txt").write_text("mug, beaker\n")
    (folder / "de.csv").write_text("id,title\nmug-01,Becher\n")
    shop = {"synonyms": folder / "synonyms.txt", "languages": {"de": folder / "de.csv"}}
    index.update(folder / "photos", tags=folder / "tags.csv", products=folder / "feed.csv", **shop)
    photos = sorted(folder.glob("photos/*/*"))
    pairs = [Pair(folder / f"sketches/{p.stem}.ndjson", p, label=p.parent.name) for p in photos]
    for pair in pairs[:2]:
        index.add_pair(pair.sketch, pair.photo.relative_to(folder / "photos").as_posix())
    index.boards.add("Finds", [photos[0].relative_to(folder / "photos").as_posix()])
    expected = {"board": [pin.path for pin in index.boards.photos("Finds")]}
    expected |= {"index": {hit.path: hit.score for hit in index.search(sketch, tags="red")}}
    expected["words"] = index.search(text="beaker", lang="de")[0].product["title"]
    Index(folder / "added").add([Item("u7/1", photos[:1], "oak", {"made": date(2030, 5, 1)})])
    for features, method in MODELS.items():
        model = train(pairs[-3:], features=features, method=method)
        model.save(folder / f"{features}.model")
        scores = model.embed_photos(photos) @ model.embed_sketches([sketch])[0]
        expected[features] = scores.tolist()
    (scene := Index(folder / "scene-index")).update(folder / "photos", features="scene", quick=True)
    expected["scene-index"] = {hit.path: hit.score for hit in scene.search(sketch)}
    (folder / "expected.json").write_text(json.dumps(expected))
    shutil.make_archive(sys.argv[1].removesuffix(".zip"), "zip", folder)
