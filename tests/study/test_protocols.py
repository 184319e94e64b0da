"""The protocols that `evaluate` and a study share, against `search` and plain loops."""

import csv
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from encoders import SPEC, Edges
from helpers import paths, strokes_of
from PIL import Image
from sklearn.cross_decomposition import PLSSVD
from sklearn.metrics import average_precision_score
from sklearn.metrics.pairwise import cosine_similarity
from typer.testing import CliRunner

from sketchspace import Index, evaluate, train
from sketchspace.cli import app
from sketchspace.datasets import Pair, read_pairs
from sketchspace.datasets.layout import originals
from sketchspace.errors import InputError
from sketchspace.features import proposals
from sketchspace.features.blocks import firsts
from sketchspace.features.describe import Describer
from sketchspace.features.registry import make_extractor
from sketchspace.imaging.sources import load_sketch
from sketchspace.study import pictures, report, retrievals, run_study

FORWARD = "sketch_to_photo"


def lines_of(file):
    return list(csv.DictReader(file.read_text().splitlines()))


@pytest.fixture
def compare(tmp_path, monkeypatch):
    """A study of pictures, without its figures."""
    monkeypatch.setattr(report, "figures", lambda *_: [])
    monkeypatch.setattr(
        retrievals, "figure", lambda *_: retrievals.Drawn("retrievals", "", b"", b"")
    )
    usual = {"output": tmp_path, "features": Edges(), "methods": "No learning", "split": "official"}
    return lambda pairs, **options: run_study(pairs, **usual | options)


def test_evaluate_gives_the_ranks_that_search_gives(demo, tiny_networks, tmp_path, monkeypatch):
    """Among busy photos, with a model trained among clutter, for sketches of one and two things."""
    monkeypatch.setattr(proposals, "boxes_wanted", lambda *_: 2)
    rng, shown, pairs = np.random.default_rng(0), read_pairs(demo), []
    for number, (left, right) in enumerate(zip(shown, shown[9:17], strict=False)):
        room = Image.fromarray(rng.integers(0, 255, (9, 12, 3), "u1")).resize((600, 450))
        for pair, x in ((left, 30), (right, 330)):
            room.paste(Image.open(pair.photo).resize((220, 220)), (x, 120))
        (folder := tmp_path / ("train" if number < 2 else "test")).mkdir(exist_ok=True)
        room.save(file := folder / f"{number}.jpg")
        beside = [[np.add(xs, 900).tolist(), ys] for xs, ys, *_ in strokes_of(right.sketch)]
        alone = strokes_of(left.sketch)
        pairs += [Pair(sketch, file, split=folder.name) for sketch in (alone, alone + beside)]
    model, index = train(pairs, features="scene"), Index(tmp_path / "index")
    index.update(tmp_path / "test", model=model)
    found = [(index.search(pair.sketch), pair.photo.name) for pair in pairs[4:]]
    assert {len(hits.things) for hits, _ in found} == {1, 2}
    tables, scores = [], pictures.photo_scores
    monkeypatch.setattr(pictures, "photo_scores", lambda *a: tables.append(scores(*a)) or tables[0])
    evaluate(pairs, model, ranks=tmp_path / "ranks.csv")
    expected = [[hit.score for hit in hits] for hits, _ in found]
    np.testing.assert_allclose(-np.sort(-tables[0]), expected, atol=1e-3)
    ranks = [int(line["rank"]) for line in lines_of(tmp_path / "ranks.csv")]
    assert ranks == [paths(hits).index(name) + 1 for hits, name in found]


def test_every_measure_and_file_of_evaluate_follows_from_searches(demo, tmp_path):
    pairs = [pair for pair in read_pairs(demo) if pair.split == "test"]
    (index := Index(tmp_path / "index", Edges())).update(demo / "photos")
    ranks, precisions, aps = [], [], []
    for pair in pairs:
        strokes, own = strokes_of(pair.sketch), pair.photo.relative_to(demo / "photos").as_posix()
        found = [paths(index.search(strokes[: n + 1], 20)) for n in range(len(strokes))]
        ranks.append(np.array([order.index(own) + 1 for order in found]))
        alike = [path.startswith(pair.label) for path in found[-1]]
        precisions.append(np.mean(alike[:3]))
        aps.append(average_precision_score(alike, -np.arange(20)))
    words = f"evaluate {demo} --features {SPEC} --gallery {demo}/photos --partial --json --metrics"
    words += f" acc@5,P@3,MAP@all --ranks {tmp_path}/r.csv --figure {tmp_path}/f.pdf"
    got = json.loads(CliRunner().invoke(app, words.split(), catch_exceptions=False).stdout)
    assert got["results"][FORWARD]["model"] == pytest.approx(
        {
            "acc@5": np.mean([each[-1] <= 5 for each in ranks]),
            "p@3": np.mean(precisions),
            "map": np.mean(aps),
            "m@A": np.mean([np.mean((20 - each) / 19) for each in ranks]),
            "m@B": np.mean([np.mean(1 / each) for each in ranks]),
        }
    )
    curve = [np.mean([1 / r[-(-n * len(r) // 20) - 1] for r in ranks]) for n in range(1, 21)]
    assert got["curves"]["model"]["reciprocal_rank"] == pytest.approx(curve)
    assert "acc@5" not in got["results"]["photo_to_sketch"]["model"]  # There are five sketches.
    assert [list(line.values()) for line in lines_of(tmp_path / "r.csv")] == [
        [*(file.relative_to(demo).as_posix() for file in (p.sketch, p.photo)), str(each[-1])]
        for p, each in zip(pairs, ranks, strict=True)
    ]
    assert (tmp_path / "f.pdf").read_bytes().startswith(b"%PDF")


def test_a_study_compares_encoders_as_evaluate_measures_each(demo, compare, tmp_path):
    options = {"gallery": demo / "photos", "metrics": "map@7,acc@5", "direction": FORWARD}
    options["partial"], coarse = True, Edges(side=4, name="coarse")
    means = compare(demo, features=[Edges(), coarse], methods="Search,No learning,PLS", **options)
    assert list(means) == [FORWARD]
    for encoder in (Edges(), coarse):
        alone = evaluate(demo, split="official", features=encoder, **options)["results"][FORWARD]
        assert alone["model"].items() <= means[FORWARD][f"Search ({encoder.name})"].items()
    assert alone["chance"].items() <= means[FORWARD]["Chance"].items()
    assert r"Method & MAP@7 & acc@5 (\%) & m@A (\%) & m@B (\%) \\" in means.latex()
    assert "Chance & 0.164 & 25.0 & 50.0 & 18.0" in means.latex().replace(r"\textbf", "")
    assert "Photo queries" not in means.latex() and "<td>25.0" in means._repr_html_()
    assert len(lines_of(tmp_path / "tables/on-the-fly.csv")) == 20
    found = [
        int(r["rank"]) for r in lines_of(tmp_path / "ranks.csv") if r["method"] == "PLS (edges)"
    ]
    assert np.mean(np.less_equal(found, 5)) == means[FORWARD]["PLS (edges)"]["acc@5"]
    assert lines_of(tmp_path / "splits.csv")[0]["photo"].startswith("photos/")


def test_a_bare_method_is_measured_among_the_gallery_and_stroke_by_stroke(demo, compare):
    pairs, extractor = read_pairs(demo), make_extractor(Edges())
    photos = firsts(Describer(extractor).photos([pair.photo for pair in pairs])[1])["embedding"]
    trained, ranks = np.array([pair.split != "test" for pair in pairs]), []
    drawn = [
        extractor.sketches([load_sketch(strokes[: n + 1]) for n in range(len(strokes))])[
            "embedding"
        ]
        for strokes in (strokes_of(pair.sketch) for pair in pairs)
    ]
    method = PLSSVD(3).fit(np.array([each[-1] for each in drawn])[trained], photos[trained])
    for row in np.flatnonzero(~trained):
        scores = cosine_similarity(
            method.transform(drawn[row]), method.transform(photos, photos)[1]
        )
        ranks.append((scores >= scores[:, [row]]).sum(axis=1))
    means = compare(pairs, methods=[PLSSVD(3)], gallery=demo / "photos", partial=True)
    assert means[FORWARD]["PLSSVD"]["m@B"] == pytest.approx(
        np.mean([np.mean(1 / r) for r in ranks])
    )
    assert "m@B" not in means["photo_to_sketch"]["PLSSVD"]


def test_a_zero_shot_gallery_holds_the_unseen_classes_alone(demo, compare):
    pairs, gallery = [p for p in read_pairs(demo) if p.split != "test"], demo / "photos"
    means = compare(pairs, split="unseen", repeats=1, gallery=gallery)[FORWARD]
    found = evaluate(pairs, split="unseen", features=Edges(), gallery=gallery)
    assert (found["sketches"], found["photos"]) == (6, 8)
    assert found["results"][FORWARD]["chance"] == pytest.approx(means["Chance"])


def test_a_measure_that_every_ranking_meets_alike_is_left_out(study, tmp_path, caplog):
    means = study(methods="CCA", repeats=2, metrics="p@100,map@200,acc@18,acc@17")
    assert list(means["Chance"]) == ["map", "map@200", "acc@17", "acc@1", "acc@10"]
    assert means["Chance"]["map@200"] == pytest.approx(means["Chance"]["map"])
    assert "P@100 is left out for a to b: only 18 items are searched." in caplog.text
    assert r"Method & MAP@200 & acc@17 (\%) & MAP" in (tmp_path / "tables/main.tex").read_text()
    assert "nan" not in (tmp_path / "results.csv").read_text()


def test_renderings_of_one_photo_never_part(demo, compare, tmp_path, caplog):
    listed = []
    for pair in read_pairs(demo):
        for turn, folder in enumerate(("tx_00", "tx_01")):
            sketch, photo = (
                tmp_path / "tree" / side / folder / pair.label / file.name
                for side, file in (("sketch", pair.sketch), ("photo", pair.photo))
            )
            for file in (sketch, photo):
                file.parent.mkdir(parents=True, exist_ok=True)
            Image.open(pair.photo).rotate(5 * turn).save(photo)
            sketch.write_text(json.dumps(strokes_of(pair.sketch)[turn:]))
            listed.append(Pair(sketch, photo))
    found = read_pairs(tmp_path / "tree")
    assert "40 files" in caplog.text and {p.photo for p in found} == {p.photo for p in listed[::2]}
    assert all(pair.label == pair.photo.parent.name for pair in found)
    compare(listed, split="random", repeats=3)
    sides = [line["split"] for line in lines_of(tmp_path / "splits.csv")]
    assert sides[::2] == sides[1::2] and "20 photos repeat another" in caplog.text
    parted = [replace(p, split="test" if n % 2 or n < 8 else "train") for n, p in enumerate(listed)]
    assert evaluate(parted, split="official", features=Edges())["left_out"] == 16


@pytest.mark.parametrize(
    "photos",
    [
        ["a/photos/cat/1", "b/photos/cat/1"],
        ["a/photos/cat/x", "b/photos/cat/x", "b/photos/dog/x"],
        ["test_set/train/photos/cat/x", "test_set/test/photos/cat/x"],
        ["shoes/photos/x", "chairs/photos/x"],
    ],
)
def test_photos_that_only_share_a_name_all_count(photos):
    files = [Path(f"{name}.png") for name in photos]
    assert list(originals(files).values()) == files


def test_pairs_may_hold_strokes_and_images(demo, compare):
    pairs = read_pairs(demo)
    held = [replace(p, sketch=strokes_of(p.sketch), photo=str(p.photo)) for p in pairs]
    held[3] = replace(held[3], photo=Image.open(pairs[3].photo))
    assert compare(held) == compare(pairs)
    assert evaluate(held, train(held, features=Edges(), method="PLS"))["sketches"] == 5
    with pytest.raises(InputError, match="the sketch of pair 2: the sketch is blank"):
        train([held[0], replace(held[1], sketch=[])])


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"metrics": "ndcg"}, "no metric 'ndcg'"),
        ({"metrics": "m@A"}, "need --partial"),
        ({"direction": "up"}, "direction is sketch_to_photo or"),
        ({"partial": True}, "needs its strokes"),
    ],
)
def test_bad_options_are_refused_before_any_picture_is_described(options, complaint, demo, compare):
    pairs = [replace(pair, sketch=pair.photo) for pair in read_pairs(demo)]
    for measure in (evaluate, compare):
        with pytest.raises(InputError, match=complaint):
            measure(pairs, features=(encoder := Edges(99)), **options)
        assert not encoder.seen


def test_evaluate_replaces_no_file_of_the_users(demo, tmp_path):
    (mine := tmp_path / "mine.png").write_text("mine")
    for options in ({"ranks": mine}, {"figure": mine}, {"figure": tmp_path / "figure.doc"}):
        with pytest.raises(InputError, match=r"--force|\.pdf or a \.png"):
            evaluate(demo, **options)
    assert mine.read_text() == "mine"
