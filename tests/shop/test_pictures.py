"""Which files a feed's products get, which are left out, and what a failing host costs."""

import shutil
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from types import SimpleNamespace

import pytest
from helpers import paths, site
from urllib3.util import retry

from sketchspace.common.work import silent
from sketchspace.shop.feeds.fetching import delete_unused, fetch
from sketchspace.shop.feeds.reading import read_feed
from sketchspace.shop.pictures import FeedPictures

HASH, OTHER = "0a" * 16, "1b" * 16
WOO = "Type,SKU,Name,Published,Regular price,Images,Parent\n"


def sorted_out(tmp_path, files, shown, drafts=()):
    """The names of the files that stay, once a feed has named some. Later files are larger."""
    for size, name in enumerate(files):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(bytes(size))
    rows = [f"simple,{n},P,{int(n in shown)},5,{n},\n" for n in (*shown, *drafts)]
    (tmp_path / "feed").write_text(WOO + "".join(rows))
    pictures = FeedPictures(
        read_feed(tmp_path / "feed").products, [tmp_path], [], SimpleNamespace(withheld=[])
    )
    return [name for name in files if str(tmp_path / name) not in pictures.withheld]


@pytest.mark.parametrize(
    "copies",
    [
        [f"cache/{HASH}/s/h/x.jpg", f"cache/{OTHER}/s/h/x.jpg"],
        [f"cache/1/small_image/135x/{HASH}/s/h/x.jpg"],
        ["s/h/x-150x150.jpg", "s/h/x-scaled.jpg", "s/h/x-e1589000000000-300x200.jpg"],
        ["s/h/x.jpg.webp", "s/h/x-150x150@2x.jpg.webp", "converted/s/h/x.webp"],
        ["s/h/x_925x.jpg", "s/h/x_grande.jpg", "s/h/x_100x100_crop_center.jpg"],
        ["s/h/x-home_default.jpg", "cache/s/h/x-228x228.jpg", "styles/medium/public/x.jpg"],
        ["s/h/Thumbs/X.JPG", "300x300/x.jpg"],
    ],
)
def test_copies_are_left_out_and_a_drafts_go_with_it(copies, tmp_path):
    others = ["a.jpg", "s/h/x-2.jpg", "t/u/x.jpg"]
    files = [*others, "s/h/x.jpg", *copies]
    assert sorted_out(tmp_path, files, ["/s/h/x.jpg"]) == [*others, "s/h/x.jpg"]
    assert sorted_out(tmp_path, files, ["a.jpg"], ["/s/h/x.jpg"]) == others


@pytest.mark.parametrize(
    ("files", "names", "kept"),
    [
        (["s/x.jpg", f"cache/{HASH}/s/x.jpg"], [f"cache/{HASH}/s/x.jpg"], [0]),
        (["x.jpg", "x-150x150.jpg"], ["x-150x150.jpg"], [0]),
        (["x.jpg", "x-150x150.jpg"], ["x_925x.webp"], [0]),
        ([f"cache/{OTHER}/x.jpg", f"cache/{HASH}/x.jpg"], ["x.jpg"], [1]),
        (["r-80x300.jpg", "r-120x180.jpg", "r.jpg"], ["r-80x300.jpg", "r-120x180.jpg"], [0, 1]),
        (["mug.jpg", "mug-large.jpg"], ["mug.jpg", "mug-large.jpg"], [0, 1]),
        (["cache/1/main.jpg", "cache/2/main.jpg"], ["1/main.jpg"], [0, 1]),
    ],
)
def test_a_product_gets_the_original_unless_the_feed_tells_them_apart(files, names, kept, tmp_path):
    assert sorted_out(tmp_path, files, names) == [files[number] for number in kept]


def test_every_file_that_a_draft_could_mean_is_left_out(tmp_path):
    files = ["1/main.jpg", "2/main.jpg", "3/main.jpg"]
    assert sorted_out(tmp_path, files, ["1/main.jpg"], ["main.jpg"]) == files[:1]


def test_copies_and_disabled_variants_stay_out_of_an_index(index, photos, sketch, tmp_path):
    rows = "variable,mug,Mug,1,,mugs/mug-01.jpg,\nvariation,a,A,1,5,,mug\n"
    rows += 'variation,b,B,0,5,"mug-02.jpg, mug-01.jpg",mug\nsimple,v,V,-1,5,vase-01.jpg,\n'
    (tmp_path / "feed").write_text(WOO + rows)
    every = set(paths(index.search(sketch, 99)))
    shutil.copytree(photos / "mugs", photos / "cache" / HASH / "mugs")
    for number in (3, 4):
        (photos / "cache" / HASH / f"mugs/mug-0{number}.jpg").unlink()
    assert index.update(photos, products=tmp_path / "feed").photos == 18
    assert paths(index.search(where="product")) == ["mugs/mug-01.jpg"]
    for name in ("vases/vase-01", "mugs/mug-01"):
        shutil.copy(photos / f"{name}.jpg", photos / f"{name}-150x150.jpg")
    assert index.update(photos).photos == 18
    assert every - set(paths(index.search(sketch, 99))) == {"mugs/mug-02.jpg", "vases/vase-01.jpg"}


@pytest.fixture
def host(demo, monkeypatch):
    """Its address, the failures to give by path, and the pauses that the client would make."""
    failures, pauses = {}, []

    class Pictures(BaseHTTPRequestHandler):
        def do_GET(self):
            status, pause = (failures.get(self.path) or [(200, "")]).pop()
            self.send_response(status)
            self.send_header("retry-after", pause)
            self.end_headers()
            self.wfile.write((demo / "photos/mugs/mug-01.jpg").read_bytes() * (status == 200))

    class Clock:
        time, sleep = retry.time.time, pauses.append

    monkeypatch.setattr(retry, "time", Clock)
    with site(Pictures) as url:
        yield url, failures, pauses


@pytest.mark.parametrize(("asked", "made"), [("2.0", [2]), ("9999.5", [60]), ("soon", [])])
def test_retry_after_as_servers_write_it(asked, made, host, tmp_path):
    url, failures, pauses = host
    failures["/a.jpg"] = [(429, asked)]
    assert list(fetch([f"{url}/a.jpg"], tmp_path, silent)[0]) == [f"{url}/a.jpg"]
    assert pauses == made


@pytest.mark.parametrize("status", [429, 503])
def test_a_host_that_is_busy_for_ever_is_given_up(status, host, tmp_path):
    url, failures, pauses = host
    failures |= {f"/{number}.jpg": [(status, "60")] * 9 for number in range(60)}
    files, reasons = fetch([url + path for path in failures], tmp_path, silent)
    assert (len(files), len(reasons)) == (0, 60)
    assert 0 < len(pauses) <= 8 * 4


@pytest.mark.parametrize(
    ("statuses", "kept"),
    [((410, 200), "b"), ((404, 200), "b"), ((404, 404), "ab"), ((403, 410), "a")],
)
def test_a_picture_that_is_gone_is_removed(statuses, kept, host, tmp_path):
    url, failures, _ = host
    fetch(addresses := [f"{url}/a.jpg", f"{url}/b.jpg"], tmp_path, silent)
    failures |= {
        f"/{name}.jpg": [(status, "")] for name, status in zip("ab", statuses, strict=True)
    }
    files, _ = fetch(addresses, tmp_path, silent)
    assert "".join(Path(address).stem for address in files) == kept
    delete_unused(tmp_path, files.values())
    assert set(tmp_path.glob("[ab]*")) == set(files.values())


def test_an_address_without_a_scheme_takes_the_shops(host, photos, index, tmp_path):
    address = host[0].removeprefix("http:")
    cells = f'{address}/mug-02.jpg?v=1,"{address}/w_9,h_9/a.jpg,{address}/b.jpg"'
    (tmp_path / "feed").write_text(f"id,image_link,additional_image_link\n1,{cells}\n")
    report = index.update(photos, products=tmp_path / "feed", shop_url=host[0]).feed
    assert (report.matched_photos, report.unmatched) == (3, {})
    assert len(list((tmp_path / "index/downloaded-pictures").glob("[!.]*"))) == 2
