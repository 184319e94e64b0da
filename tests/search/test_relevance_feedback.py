"""Likes, unlikes and unwanted words; things that the user has grouped; and weak matches."""

import json
import shutil

import numpy as np
import pytest
from helpers import OWNER, cli, encoded, in_process, paths, strokes_of

from benchmarks import shading
from sketchspace import Index, train
from sketchspace.datasets import read_pairs
from sketchspace.errors import InputError
from sketchspace.imaging.sketch.strokes import draw_strokes, parse_strokes
from sketchspace.search import snapshot
from sketchspace.store.caches import shortlist

LAMP, TEAPOT = "lamps/lamp-01.jpg", "teapots/teapot-02.jpg"


def mean_rank(hits, kind, but):
    others = [path for path in paths(hits) if path != but]
    return np.mean([rank for rank, path in enumerate(others) if path.startswith(kind)])


@pytest.mark.parametrize("large", [False, True])
def test_a_mark_moves_the_other_photos_like_it(large, index, photos, sketch, monkeypatch):
    if large:
        monkeypatch.setattr(shortlist, "LARGE", 10)
        monkeypatch.setattr(snapshot, "_MOST_READ_WHOLE", 1)
        index.update(photos)
    plain = index.search(sketch, 20)
    liked, unliked = index.search(sketch, 20, like=LAMP), index.search(sketch, 20, unlike=[TEAPOT])
    assert mean_rank(liked, "lamps", LAMP) < mean_rank(plain, "lamps", LAMP)
    assert set(paths(plain)) - set(paths(unliked)) == {TEAPOT}
    assert paths(unliked) != [path for path in paths(plain) if path != TEAPOT]
    by_id = next(hit.id for hit in plain if hit.path == LAMP)
    assert index.search(sketch, 20, like=[by_id, LAMP]) == liked
    assert index.search(sketch, 5, like=LAMP, offset=5) == liked[5:10]
    assert paths(index.search(like=LAMP, k=1)) == [LAMP]
    assert paths(index.search(where="folder=/", unlike=TEAPOT, k=20))[-1].startswith("teapots")


def test_unwanted_words_are_found_in_names_products_and_colours(index, demo, photos, sketch):
    assert {
        p.partition("/")[0] for p in paths(index.search(sketch, 20, without="teapot, mug"))
    } == {folder.name for folder in photos.iterdir()} - {"teapots", "mugs"}
    reddest = index.search(color="red")[0].path
    found = [paths(index.search(photo=photos / reddest, k=20, without=w)) for w in (None, "Red")]
    assert found[0] != found[1]
    assert paths(index.search(where="folder=/", without="Red", k=20))[-1] == reddest
    assert "'zebra'" in index.search(sketch, without="zebra").warnings[0]
    index.update(photos, products=demo / "feed.csv")
    titles = [hit.product["title"].lower() for hit in index.search(where="product", k=99)]
    kept = [h.product["title"].lower() for h in index.search(where="product", k=99, without="mug")]
    assert kept == [title for title in titles if "mug" not in title] != titles


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"like": "nowhere.jpg"}, "no photo nowhere.jpg"),
        ({"like": LAMP, "unlike": LAMP}, "both"),
        ({"like": [LAMP] * 201}, "200 photos"),
        ({"unlike": [7]}, "must be text"),
        ({"without": ",".join("abcdefghi")}, "without is over the limit of 8"),
        ({"things": [{"strokes": [999]}]}, "numbers from 0"),
        ({"things": [{"strokes": "01"}]}, "strokes must be a whole"),
        ({"things": [{"strokes": []}, {}]}, "no lines"),
        ({"things": [{"colour": "red"}]}, "no option colour"),
        ({"things": [{}] * 6}, "things is over the limit of 5"),
        ({"things": [3]}, "a dictionary"),
        ({"things": 3}, "a list"),
        ({"things": [{"text": "red"}]}, "words yet"),
        ({"photo": [b""] * 6}, "5 photos"),
        ({"photo": [b""] * 2, "box": (0, 0, 1, 1)}, "needs one"),
    ],
)
def test_bad_marks_and_things_are_named(demo, sketch, options, cause):
    with pytest.raises((InputError, TypeError), match=cause):
        Index(demo / "index").search(sketch, **options)


def test_one_group_of_strokes_is_searched_as_if_it_were_alone(demo, sketch):
    index, teapot = Index(demo / "index"), strokes_of(sketch)
    lamp = strokes_of(demo / "sketches/lamp-01.ndjson")
    both = teapot + [[[x + 300 for x in stroke[0]], stroke[1]] for stroke in lamp]
    numbers = [list(range(len(teapot))), list(range(len(teapot), len(both)))]
    for kind, own, box in zip(
        ("teapots", "lamps"), numbers, ("0,0,.5,1", ".5,0,.5,1"), strict=True
    ):
        for wish in ({"strokes": own}, {"box": box}):
            hits = index.search(both, things=[wish])
            assert (hits[0].path.startswith(kind), hits.things[0]["strokes"]) == (True, own)
    hits = index.search(both, things=[{"strokes": numbers[1]}, {"color": "red"}])
    assert [thing["strokes"] for thing in hits.things] == numbers[::-1]
    assert {len(hit.boxes) for hit in hits} == {2}


def test_the_command_line_and_the_api_take_the_same_names(home, demo, photos, sketch, tmp_path):
    index, files = Index(home), [photos / LAMP, photos / TEAPOT]
    marks = {"like": "mugs/mug-01.jpg", "unlike": "lamps/lamp-02.jpg", "without": "bottle"}
    expected = index.search(photo=files, **marks)
    assert (len(expected[0].boxes), expected != index.search(photo=files)) == (2, True)
    flags = zip(
        ("--like", "--unlike", "--not", "--photo", "--photo"),
        (*marks.values(), *files),
        strict=True,
    )
    done = cli("search", "--index", home, "--json", *(word for flag in flags for word in flag))
    with in_process(home) as api:
        uploads = [("photo", file.read_bytes()) for file in files]
        answer = api.post("/api/search", params=marks, files=uploads, headers=OWNER).json()
        bad = api.post("/api/search?things=[", json={"strokes": strokes_of(sketch)}, headers=OWNER)
    for found in (json.loads(done.stdout), answer):
        assert [(hit["path"], len(hit["boxes"])) for hit in found["results"]] == [
            (path, 2) for path in paths(expected)
        ]
    assert (bad.status_code, "JSON" in bad.json()["detail"]) == (422, True)


def test_a_wash_is_offered_and_not_applied(demo, sketch, tmp_path):
    grey = draw_strokes(parse_strokes(strokes_of(sketch)))[..., 0]
    picture = shading.shaded(grey, shading.fill, (255, 240, 40), None)
    (file := tmp_path / "shaded.png").write_bytes(encoded(picture))
    hits = Index(demo / "index").search(file)
    assert (hits[0].path, hits.wash) == ("teapots/teapot-01.jpg", "#fff028")
    assert "--color '#fff028'" in cli("search", file, "--index", demo / "index").stderr


def test_it_says_when_nothing_matches(data, tmp_path):
    for file in sorted((data / "chairs/train/images").iterdir())[:60]:
        shutil.copy(file, tmp_path)
    (index := Index(tmp_path / "index")).update(tmp_path, features="shape")
    chairs = [data / f"chairs/train/sketches/{file.stem}.png" for file in tmp_path.glob("*.jpg")]
    assert np.mean([index.search(chair).weak for chair in chairs]) <= 0.1
    others = sorted((data / "sketchy/train/sketches").rglob("*.png"))[::25]
    told = [hits for hits in map(index.search, others) if hits.weak]
    assert len(told) > 0.1 * len(others)
    assert (len(told[0]), "Nothing" in told[0].warnings[0]) == (10, True)
    index.update(model=train(read_pairs(data / "chairs")[:60]))
    assert not any(index.search(sketch).weak for sketch in others)
