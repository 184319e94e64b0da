"""A shop's visitors see its published products, and learn nothing of any other photo or file."""

import csv
import logging
import re
import shutil
from functools import cache

import pytest
from helpers import OWNER, in_process, strokes_of
from PIL import Image

from sketchspace import Index
from sketchspace.common.files import digest_of

NEVER = "f" * 32
# Every photo's path has one of these, and no title, link or field has.
OF_FILES = re.compile(r"\.jpg|shelf|backroom|secret")


@pytest.fixture(scope="module")
def shop(demo, tmp_path_factory):
    """An index, the ids that are published, and the paths and ids of all else in its folder."""
    folder = tmp_path_factory.mktemp("shop")
    photos, sources = folder / "photos", sorted(demo.glob("photos/*/*.jpg"))
    names = ["shelf/a", "shelf/b", "shelf/c", "shelf/draft", "shelf/off", "backroom/in-no-row"]
    for name, source in zip(names, sources[::3], strict=False):
        (photos / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, photos / f"{name}.jpg")
    # The last copy has a name that gives nothing away, so it is in the index.
    copies = ["shelf/draft-150x150", "cache/9f/shelf/draft", "backroom/IMG_7"]
    for side, name in enumerate(copies, 150):
        (photos / name).parent.mkdir(parents=True, exist_ok=True)
        Image.open(photos / "shelf/draft.jpg").resize((side, side)).save(photos / f"{name}.jpg")
    shutil.copy(photos / "shelf/draft.jpg", photos / "backroom/same-bytes.jpg")
    rows = [("sku", "product_type", "name", "price", "product_online", "base_image")]
    rows += [(f"sku{n}", "simple", "Thing", 9, 1, f"/shelf/{n}.jpg") for n in "abc"]
    rows += [(n, "simple", "Thing", 9, 2, f"/shelf/{n}.jpg") for n in ("draft", "off")]
    with (folder / "feed.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    (folder / "tags.csv").write_text("photo,tags\nshelf/a.jpg,new\nbackroom/IMG_7.jpg,secret\n")
    index = Index(folder / "index")
    index.update(photos, products=folder / "feed.csv", tags=folder / "tags.csv", features="shape")
    files = {f.relative_to(photos).as_posix(): f for f in photos.rglob("*.jpg")}
    ids = {path: digest_of(file.read_bytes()).hex() for path, file in files.items()}
    published = {ids.pop(f"shelf/{n}.jpg") for n in "abc"}
    assert (len(index), len(ids)) == (6, 7)
    return folder / "index", published, ids


def routes(api):
    """The method, path and query parameters of each route of the API, whoever it is for."""
    for path, methods in api.app.openapi()["paths"].items():
        for method, route in methods.items():
            given = route.get("parameters", ())
            yield method, path, {p["name"]: p["required"] for p in given if p["in"] == "query"}


def asker(api, method, path, names, shown, sketch):
    """Asks well, but for the changes given. Each part of the path that varies is named `slot`."""
    fine = {"k": 100, "color": "red", "rank": 1, "photo": shown, "visit": "v", "product": "skua"}
    usual = {name: fine.get(name, "1") for name in names if names[name] or name in ("k", "color")}
    needs_sketch = method == "post" and "color" not in names

    def ask(slot=shown, **query):
        body = {"json": {"strokes": strokes_of(sketch)}} if needs_sketch else {}
        return api.request(method, re.sub("{.*?}", slot, path), params=usual | query, **body)

    return ask


def test_no_route_shows_or_admits_to_a_photo_that_is_not_published(shop, sketch):
    home, published, hidden = shop
    found, probes = set(), [(photo, NEVER) for photo in set(hidden.values())]
    # A path is never to be told from a wrong one, not even that of a published photo.
    paths = ("shelf/draft.jpg", "backroom/IMG_7.jpg", "shelf/a.jpg")
    probes += [(path, "shelf/none.jpg") for path in paths]
    probes += [(word, "unheard") for word in ("backroom", "secret", "draft")]
    conditions = [("folder=backroom", "folder=elsewhere"), (" Folder !=shelf", " Folder !=none")]
    conditions += [("tag=secret", "tag=unheard"), ("tag!=secret", "tag!=unheard")]

    def seen(answer, sent):
        text = answer.text.replace(sent, "")
        assert answer.status_code < 500, answer.url
        if answer.headers.get("content-type") == "application/json":
            assert not OF_FILES.search(text), answer.url
            found.update(re.findall("[0-9a-f]{32}", text))
        return answer.status_code, text

    with in_process(home, analytics=True) as api:
        for method, path, names in routes(api):
            ask = asker(api, method, path, names, min(published), sketch)
            if seen(ask(), NEVER)[0] == 401:
                continue
            is_random = names and len({ask().text for _ in range(9)}) > 1
            for name in [*names, *["slot"] * ("{" in path)]:
                answer_to = cache(
                    lambda value, ask=ask, name=name: seen(ask(**{name: value}), value)
                )
                for real, false in conditions if name == "where" else probes:
                    first, second = answer_to(real), answer_to(false)
                    assert first[0] == second[0], (path, name, real)
                    if first[0] == 422:  # It takes no such value at all.
                        break
                    assert first == second or is_random, (path, name, real)
        assert found == published
        info = api.get("/api/info").json()
        assert (info["photos"], info["tags"], info["folders"]) == (3, ["new"], [])


def test_the_example_is_traced_from_a_published_photo(shop, monkeypatch):
    home, published, _ = shop
    read, original = set(), Index.read_photo
    monkeypatch.setattr(Index, "read_photo", lambda i, p: read.add(p) or original(i, p))
    with in_process(home) as api:
        assert all(api.get("/api/example").is_success for _ in range(16))
    assert read and read <= published


def test_the_owner_and_show_unlisted_see_the_rest(shop):
    home, _, hidden = shop
    photo = hidden["backroom/in-no-row.jpg"]
    for settings, headers in (({}, OWNER), ({"show_unlisted": True}, {})):
        with in_process(home, **settings) as api:
            results = api.post("/api/search?folder=backroom", headers=headers).json()["results"]
            assert "backroom/in-no-row.jpg" in [result["path"] for result in results]
            picture = api.get(f"/api/photos/{photo}", headers=headers)
            assert picture.status_code == 200
            assert picture.headers["cache-control"].startswith("private" if headers else "public")


def test_a_feed_that_publishes_nothing_shows_nothing(shop, tmp_path):
    home = shutil.copytree(shop[0], tmp_path / "index")
    feed = (shop[0].parent / "feed.csv").read_text().replace(",9,1,", ",9,2,")
    (tmp_path / "feed.csv").write_text(feed)
    Index(home).update(products=tmp_path / "feed.csv")
    with in_process(home) as api:
        assert api.get("/api/photos", headers=OWNER).json()["photos"]
        assert api.get("/api/photos").json()["photos"] == []
        assert api.post("/api/search?color=red").json()["results"] == []
        assert api.get("/api/example").status_code == 404


def test_nothing_that_a_visitor_sends_reaches_the_log(shop, sketch, caplog):
    home, published, _ = shop
    caplog.set_level(logging.INFO, "sketchspace")
    lines = "\n".join(f"forged{n}" for n in range(5))
    with in_process(home, analytics=True, show_unlisted=True) as api:
        for method, path, names in routes(api):
            ask = asker(api, method, path, names, min(published), sketch)
            ask(slot="forged")
            for name in [*names, "forged"] if ask().status_code != 401 else ():
                ask(**{name: f"tag={lines}"})
        assert not [r for r in caplog.records if r.name.startswith("sketchspace")]
        api.post("/api/search?color=red&tags=mistyped", headers=OWNER)
        assert "mistyped" in caplog.text


def test_an_index_without_a_feed_shows_visitors_nothing(index, home, sketch):
    photo = index.details("mugs/mug-01.jpg")["id"]
    with in_process(home) as api:
        for route in ("info", "photos", "example", f"photos/{photo}", f"photos/{photo}/similar"):
            assert api.get(f"/api/{route}").status_code == 503
            assert api.get(f"/api/{route}", headers=OWNER).status_code == 200
        assert api.post("/api/search", files={"sketch": sketch.read_bytes()}).status_code == 503
