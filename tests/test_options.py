"""An option is declared once, and reaches Python, the command line and the API alike."""

import json

import numpy as np
import pytest
from helpers import OWNER, cli, in_process

from sketchspace import Index, SearchRequest
from sketchspace.errors import ArgumentError, InputError, LimitError
from sketchspace.options import flag_of

CASES = {
    "k": (3, ["-k", 3]),
    "offset": (2, ["--offset", 2]),
    "text": ("lamps", ["--text", "lamps"]),
    "color": ("red", ["--colour", "red"]),
    "mirror": (False, ["--no-mirror"]),
    "where": (["tag=mug", "width>0"], ["--where", "tag=mug", "--where", "width>0"]),
    "folder": ("vases", ["--folder", "vases"]),
    "tags": (["red"], ["--tags", "red"]),
    "like": (["mugs/mug-01.jpg"], ["--like", "mugs/mug-01.jpg"]),
    "unlike": (["teapots/teapot-01.jpg"], ["--unlike", "teapots/teapot-01.jpg"]),
    "without": (["teapot", "red"], ["--not", "teapot, red"]),
    "stack": (True, ["--stack"]),
    "explain": (True, ["--explain"]),
}


@pytest.mark.parametrize("name", CASES)
def test_an_option_changes_the_search_alike_everywhere(name, demo, sketch):
    value, flags = CASES[name]
    index = Index(demo / "index")
    expected = index.search(sketch, **{name: value}).as_record()
    assert expected != index.search(sketch).as_record()
    printed = json.loads(cli("search", sketch, "--index", demo / "index", "--json", *flags).stdout)
    with in_process(demo / "index", show_unlisted=True) as api:
        files = {"sketch": sketch.read_bytes()}
        served = api.post("api/search", params={name: value}, files=files, headers=OWNER).json()
    assert printed | {"query": ""} == served | {"query": ""} == expected | {"query": ""}


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"k": "5"}, ArgumentError, "k must be a whole number, not str"),
        ({"k": 0}, InputError, "k must be greater than or equal to 1"),
        ({"text": 5}, ArgumentError, "text must be text, not int"),
        ({"text": "a" * 1001}, LimitError, "text is over the limit of 1,000 characters"),
        ({"where": ["tag=a"] * 33}, LimitError, "where is over the limit of 32"),
        ({"colour": "red"}, ArgumentError, "no option colour"),
        ({"things": [{"size": 1}]}, ArgumentError, "no option size"),
    ],
)
def test_a_slip_gets_a_sentence(options, error, message, demo, sketch):
    with pytest.raises(error, match=message):
        Index(demo / "index").search(sketch, **options)


def test_a_request_takes_numpys_numbers_and_names_that_are_not_unicode():
    request = SearchRequest.of(
        {"k": np.int64(3), "like": "a\udcff.jpg", "box": np.array([0, 0, 1, 1])}
    )
    assert (request.k, request.like, request.box) == (3, ["a\udcff.jpg"], (0, 0, 1, 1))


def test_the_api_describes_every_option_and_response_and_how_to_sign_in(demo):
    with in_process(demo / "index", public=False, analytics=True) as api:
        document = api.get("openapi.json", headers=OWNER).json()
    routes = [route for methods in document["paths"].values() for route in methods.values()]
    names = [route["operationId"] for route in routes]
    assert len(set(names)) == len(names) > 30 and "search" in names
    assert all(name.isidentifier() and len(name) <= 24 for name in names)
    assert all(route["security"] == [{"token": []}] for route in routes)
    assert document["components"]["securitySchemes"]["token"]["scheme"] == "bearer"
    for route in routes:
        status, answer = min(route["responses"].items())
        schemas = [kind.get("schema") for kind in answer.get("content", {}).values()]
        assert status == "204" or (schemas and all(schemas)), route["operationId"]
    parameters = {one["name"] for one in document["paths"]["/api/search"]["post"]["parameters"]}
    assert parameters - {"visit", "search"} == {
        n for n, f in SearchRequest.model_fields.items() if flag_of(f).in_api
    }
