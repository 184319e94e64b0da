import os
import shlex
import shutil
import sys
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import pytest
from helpers import serving, signed_in
from hypothesis import settings
from tiny_networks import tiny_backbone

from sketchspace import Index
from sketchspace.datasets.demo import write_demo
from sketchspace.features import deep, detection, scene, words
from sketchspace.networks.weights import Backbone

# Only the tests that need the deep extra download networks; this makes sure of it.
if not find_spec("transformers"):
    os.environ["HF_HUB_OFFLINE"] = "1"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("SKETCHSPACE_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"A skip is a failure here: {report.longrepr}"
    return report


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SKETCHSPACE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("SKETCHSPACE_DATA"):
        pytest.skip("SKETCHSPACE_DATA does not name the folder of real data")
    return Path(os.environ["SKETCHSPACE_DATA"])


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """Twenty rendered photos, a sketch of each, a pairs.csv and an index. Do not change them."""
    folder = tmp_path_factory.mktemp("demo")
    write_demo(folder, per_kind=4)
    rows = ["sketch,photo,label,split"]
    for photo in sorted(folder.glob("photos/*/*.jpg")):
        kind, split = photo.parent.name, "test" if photo.stem.endswith("4") else "train"
        rows.append(f"sketches/{photo.stem}.ndjson,photos/{kind}/{photo.name},{kind},{split}")
    (folder / "pairs.csv").write_text("\n".join(rows) + "\n")
    Index(folder / "index").update(folder / "photos", tags=folder / "tags.csv")
    return folder


@pytest.fixture(scope="session")
def tiny_weights(tmp_path_factory):
    folder = tmp_path_factory.mktemp("networks")
    families = "Siglip", "Dinov2", "OwlViT"
    return tuple(str(tiny_backbone(folder / family, family)) for family in families)


@pytest.fixture
def tiny_networks(tiny_weights, monkeypatch):
    """In this process, `scene`, `deep` and text search run on tiny random networks."""
    monkeypatch.setattr(scene.Scene, "default_networks", tiny_weights[:2])
    monkeypatch.setattr(deep.Deep, "default_networks", tiny_weights[1:2])
    monkeypatch.setattr(detection, "DETECTOR", Backbone.named(tiny_weights[2]))
    monkeypatch.setattr(words, "SIGLIP2", tiny_weights[0])


@pytest.fixture
def sketch(demo):
    return demo / "sketches" / "teapot-01.ndjson"


@pytest.fixture
def photos(demo, tmp_path):
    """A copy of the photos that a test may change."""
    return Path(shutil.copytree(demo / "photos", tmp_path / "photos"))


@pytest.fixture
def home(demo, photos, tmp_path):
    """The folder of an index of `photos`."""
    served = shutil.ignore_patterns("token", "searches.*")  # Some tests serve the demo's own index.
    folder = Path(shutil.copytree(demo / "index", tmp_path / "index", ignore=served))
    Index(folder).update(photos, forget=demo / "photos")
    return folder


@pytest.fixture
def index(home):
    return Index(home)


@pytest.fixture
def shop(home, demo, photos):
    """The same index, with the demo's feed."""
    Index(home).update(photos, products=demo / "feed.csv")
    return Index(home)


def pytest_generate_tests(metafunc):
    if "browser" in metafunc.fixturenames and metafunc.definition.get_closest_marker("firefox"):
        metafunc.parametrize("browser", ["chromium", "firefox"], indirect=True)


def program(variable, *names):
    given = os.environ.get(variable)
    if found := next(filter(None, map(shutil.which, [given] if given else names)), None):
        return found
    pytest.skip(f"neither {variable} nor PATH leads to {names[-1]}")


@pytest.fixture(scope="session")
def driver():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture(scope="session")
def chromium(request):
    path = program("SKETCHSPACE_CHROMIUM", "chromium")
    return request.getfixturevalue("driver").chromium.launch(executable_path=path)


@pytest.fixture(scope="session")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="session")
def firefox(request, tmp_path_factory, downloads):
    path = program("SKETCHSPACE_FIREFOX", "firefox-esr", "firefox")
    command = shlex.join([sys.executable, str(Path(__file__).with_name("firefox.py")), path])
    (starter := tmp_path_factory.mktemp("firefox") / "start").write_text(
        f'#!/bin/sh\nexec {command} "$@"'
    )
    starter.chmod(0o755)
    kind = request.getfixturevalue("driver").firefox
    return kind.launch(channel="moz-firefox", executable_path=starter, downloads_path=downloads)


@pytest.fixture
def browser(request, monkeypatch):
    """A script's error in any of its pages fails the test."""
    browser, failures, pages = (
        request.getfixturevalue(getattr(request, "param", "chromium")),
        [],
        [],
    )

    def new_page(opening=browser.new_page, **device):
        pages.append(page := opening(**device))
        page.on("pageerror", lambda error: failures.append(error))
        return page

    monkeypatch.setattr(browser, "new_page", new_page)
    yield browser
    for page in pages:
        page.close()
    assert not failures


@contextmanager
def visiting(browser, url):
    """Opens the page; afterwards checks that nothing came from outside."""
    from pages import RECORDING
    from playwright.sync_api import expect

    requests = []

    def opened(**device):
        page = browser.new_page(**device)
        page.on("request", lambda request: requests.append(request.url))
        page.add_init_script(RECORDING)
        page.goto(signed_in(url))
        expect(page.locator("#results[aria-busy=false] .photo").first).to_be_visible()
        return page

    yield opened
    assert all(request.removeprefix("blob:").startswith((url, "data:")) for request in requests)


@pytest.fixture
def visit(browser, home):
    with serving(home) as url, visiting(browser, url) as opened:
        yield opened


@pytest.fixture(scope="session")
def shared_server(demo, tmp_path_factory):
    with serving(shutil.copytree(demo / "index", tmp_path_factory.mktemp("shared") / "x")) as url:
        yield url


@pytest.fixture
def look(browser, shared_server):
    """`visit`, for a test that changes nothing in the index."""
    with visiting(browser, shared_server) as opened:
        yield opened
