"""The HTTP API, on a real server."""

import io
import json
import os
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi.routing import APIRoute
from helpers import (
    OWNER,
    cli,
    client,
    collect_misleading_pairs,
    in_process,
    owner,
    serving,
    strokes_of,
)
from PIL import Image
from pydantic import TypeAdapter

from sketchspace.index.background import BackgroundIndexer
from sketchspace.web import folder_routes


@pytest.fixture(scope="module")
def api(demo):
    with serving(demo / "index") as url, owner(url) as connection:
        yield connection


def test_pictures_and_strokes_rank_as_the_command_line_does(api, demo, sketch):
    options = ("--index", demo / "index", "-k", 5, "--tags", "red", "--json")
    expected = json.loads(cli("search", sketch.name, *options, cwd=sketch.parent).stdout)
    for body in (
        {"files": {"sketch": sketch.open("rb")}},
        {"json": {"strokes": strokes_of(sketch)}},
    ):
        found = api.post("/api/search?k=5&tags=red", **body).json()
        assert found["query"] == (sketch.name if "files" in body else "strokes")
        for hit, other in zip(found["results"], expected["results"], strict=True):
            assert hit == other | {"score": pytest.approx(other["score"], abs=1e-5)}


@pytest.mark.parametrize(
    ("route", "body", "status", "cause"),
    [
        ("search", {}, 400, "multipart field sketch"),
        ("search", {"data": {"sketch": "/etc/hostname"}}, 400, "multipart field sketch"),
        ("search", {"json": {"strokes": "/etc/hostname"}}, 400, "must be JSON"),
        ("search", {"json": {"strokes": []}}, 400, "blank"),
        ("search", {"json": {"strokes": [[[1, 2], [1]]]}}, 400, "as many numbers"),
        ("search", {"json": {"strokes": [[[0] * 200_001] * 2]}}, 413, "points"),
        ("search", {"files": {"sketch": b"words"}}, 400, "not a picture"),
        (
            "search",
            {"content": b"x", "headers": {"content-type": "multipart/form-data; boundary=b"}},
            400,
            "multipart",
        ),
        ("search?k=0", {"json": {"strokes": [[[1], [1]]]}}, 422, "k must be"),
        (f"pairs?photo={'0' * 32}", {"json": {"strokes": [[[1], [1]]]}}, 404, "no longer"),
        ("retrain", {}, 400, "at least 3"),
    ],
)
def test_malformed_requests_name_the_cause(api, route, body, status, cause):
    response = api.post(f"/api/{route}", **body)
    assert response.status_code == status
    assert cause in response.json()["detail"]


@pytest.mark.parametrize("announced", [True, False])
def test_oversized_requests_are_refused(api, announced):
    chunks = [b" " * 2**20] * 65
    content = b"".join(chunks) if announced else iter(chunks)
    response = api.post(
        "/api/search", content=content, headers={"content-type": "application/json"}
    )
    assert (response.status_code, "64 MB" in response.text) == (413, True)


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "https://elsewhere.example"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site"},
    ],
)
def test_other_origins_can_neither_read_nor_change(api, headers):
    for method, route in (
        ("GET", "/api/info"),
        ("POST", "/api/restore"),
        ("DELETE", "/api/pairs/1"),
    ):
        response = api.request(method, route, headers=headers)
        assert (response.status_code, "origin" in response.text) == (403, True)


def test_only_indexed_photos_are_served(api):
    for name in ("0" * 32, "teapots%2Fteapot-01.jpg", "..%2Ftags.csv"):
        assert api.get(f"/api/photos/{name}").status_code in (404, 422)
    assert api.get("/static/%2e%2e/app.py").status_code == 404


def test_openapi_describes_both_bodies(api):
    content = api.get("/openapi.json").json()["paths"]["/api/search"]["post"]["requestBody"][
        "content"
    ]
    assert set(content) == {"multipart/form-data", "application/json"}


def test_every_json_answer_has_the_shape_that_its_route_declares(shop, home, sketch, monkeypatch):
    declared, init = {}, APIRoute.__init__

    def noting(route, *arguments, **options):
        init(route, *arguments, **options)
        if route.include_in_schema and route.response_model:
            declared[route.name] = route

    monkeypatch.setattr(APIRoute, "__init__", noting)
    photo, strokes = shop.details("mugs/mug-01.jpg")["id"], strokes_of(sketch)
    query = {"photo": photo, "name": "b", "product": "mug-01", "visit": "tab", "rank": 1}
    bodies = {"put_item": {"files": {"photo": shop.read_photo(photo)}}}
    bodies |= dict.fromkeys(("search", "trace", "add_pair"), {"json": {"strokes": strokes}})  # noqa: RUF024
    shop.boards.add("b", [photo])
    collect_misleading_pairs(shop, sketch.parents[1])
    settings = {"analytics": True, "keep_drawings": True, "indexer": BackgroundIndexer(home)}
    with in_process(home, public=False, **settings) as api:
        api.headers.update(OWNER)
        api.post("/api/search", params=query, **bodies["search"])
        api.post("/api/clicks", params=query)
        monkeypatch.setattr(folder_routes, "is_local", bool)
        for name, route in declared.items():
            path = route.path_format.format(photo=photo, key="mine", number=1)
            body = bodies.get(name, {"json": {"photos": [photo], "path": str(home.parent)}})
            answer = api.request(*route.methods, path, params=query, **body)
            assert answer.is_success, name
            TypeAdapter(route.response_model).validate_json(answer.text, extra="forbid")
        described = api.get("/openapi.json").json()["paths"].values()
    assert declared.keys() == {
        route["operationId"]
        for methods in described
        for route in methods.values()
        if "application/json" in min(route["responses"].items())[1].get("content", ())
    }


def test_a_token_guards_everything(demo):
    with serving(demo / "index", "--token", "sesame") as url, client(url) as api:
        assert "sesame" not in url
        assert "<form" in api.get("/").text
        for route in ("/", "/api/info", "/openapi.json", "/?token=wrong"):
            assert api.get(route).status_code == 401
        assert api.get("/api/info", headers={"authorization": "Bearer sesame"}).status_code == 200
        api.get("/?token=sesame")
        assert api.get("/api/info").status_code == 200


def test_the_server_follows_the_index_and_retrains_while_searching(
    index, home, photos, demo, sketch
):
    body = {"json": {"strokes": strokes_of(sketch)}}
    with serving(home) as url, owner(url) as api, ThreadPoolExecutor(1) as pool:
        odd = os.fsdecode(b"no\xebl/no\xebl.jpg")
        (photos / odd).parent.mkdir()
        shutil.copy(photos / "teapots/teapot-01.jpg", photos / odd)
        index.update(photos)
        first = api.post("/api/search", **body).json()["results"][0]
        assert first["path"] == odd
        assert odd[:4] in api.get("/api/info").json()["folders"]
        picture = api.get(f"/api/photos/{first['id']}?size=64").content
        assert Image.open(io.BytesIO(picture)).size == (64, 64)

        pair = api.post(f"/api/pairs?photo={first['id']}", **body).json()
        assert len(zipfile.ZipFile(io.BytesIO(api.get("/api/pairs.zip").content)).namelist()) == 3
        assert [api.delete(f"/api/pairs/{pair['id']}").status_code for _ in "12"] == [204, 404]

        collect_misleading_pairs(index, demo)
        retraining, searches = pool.submit(api.post, "/api/retrain"), []
        while not retraining.done():
            searches.append(api.post("/api/search", **body).status_code)
        assert set(searches) == {200}
        assert retraining.result().json()["adopted"]
        assert api.get("/api/info").json()["model"]["pairs"] == 12
        assert api.post("/api/restore").status_code == 204
        assert api.post("/api/search", **body).json()["results"][0] == first
        assert [api.post(f"/api/restore?to={n}").status_code for n in (2, 9)] == [204, 404]
        assert [m["in_use"] for m in api.get("/api/info").json()["models"]] == [False, True]
