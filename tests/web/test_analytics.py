"""The numbers for the owner: what is counted, what is kept, and for how long."""

import time

import pytest
from helpers import OWNER, cli, in_process, sql, strokes_of, wait_until

from sketchspace import Index, Notice
from sketchspace.index import Click, Search, SearchLog
from sketchspace.shop import search_log

DAY = 86_400


def search(api, visit="", strokes=None, **query):
    body = {"json": {"strokes": strokes}} if strokes else {}
    answer = api.post("/api/search", params={"visit": visit, **query}, **body)
    assert answer.status_code == 200
    assert "visit" not in str(answer.json()["warnings"])
    return [result["id"] for result in answer.json()["results"]]


def click(api, visit, photos, rank, **query):
    query |= {"visit": visit, "photo": photos[rank - 1], "rank": rank}
    assert api.post("/api/clicks", params=query).status_code == 204


def report(api, **query):
    return api.get("/api/analytics", params=query, headers=OWNER).json()


def counts(rows):
    return {row["name"]: row["searches"] for row in rows}


def stored(home):
    return b"".join(file.read_bytes() for file in home.glob("searches.*"))


def test_nothing_is_counted_unless_asked_for(shop, home):
    with in_process(home) as api:
        photo = search(api, "tab", text="teapot")[0]
        assert api.post(f"/api/clicks?visit=tab&photo={photo}&rank=1").status_code == 404
        assert not api.get("/api/info").json()["analytics"]
    assert not list(home.glob("searches*"))
    assert "need --analytics" in cli("serve", "--index", home, "--keep-drawings", status=1).stderr


def test_searches_clicks_and_words_are_counted_as_a_person_would(shop, home, sketch):
    strokes = strokes_of(sketch)
    with in_process(home, analytics=True) as api:
        api.headers.update({"x-forwarded-for": "192.0.2.77", "user-agent": "Tell-tale"})
        for typed in ("t", "tea", "Teapot"):
            found = search(api, "first-tab", text=typed, search="a")
        for rank in (2, 2, 1):
            click(api, "first-tab", found, rank, search="a")
        search(api, "first-tab", text="Teapot", search="a", k=30)  # Back from the product's page.
        search(api, "first-tab", text="Teapot", search="a", offset=10)
        search(api, "first-tab", text="teapot red", search="a")  # After a click, it is another.
        search(api, "second-tab", text="zzzz\n<b>'")
        search(api, "second-tab", text=" TEAPOT ")
        for count in range(1, len(strokes) + 1):
            drawn = search(api, "third-tab", strokes[:count], search="a")
        click(api, "third-tab", drawn, 7, search="a")
        click(api, "unknown-tab", drawn, 3)
        search(api, where="price<50")
        assert api.get("/api/products/similar?product=mug-01").is_success
        api.post("/api/search?text=mine", headers=OWNER)
        api.get(f"/api/photos/{drawn[0]}/similar")

        numbers = report(api)
        assert [numbers[name] for name in ("searches", "clicked", "empty")] == [6, 2, 1]
        assert counts(numbers["kinds"]) == {"words": 4, "sketch": 1, "similar": 1}
        assert counts(numbers["top_words"]) == {"teapot": 2, "teapot red": 1, "zzzz <b>'": 1}
        assert counts(numbers["empty_words"]) == {"zzzz <b>'": 1}
        assert numbers["ranks"] == [{"rank": rank, "clicks": 1} for rank in (1, 2, 7)]
        assert (len(numbers["days"]), sum(counts(numbers["days"]).values())) == (30, 6)
        assert api.get("/api/analytics/pairs", headers=OWNER).json()["count"] == 0
        for route in ("/analytics", "/api/analytics", "/api/analytics/pairs"):
            assert api.get(route).status_code == 401
    kept = stored(home)
    for private in ("192.0.2.77", "testclient", "Tell-tale", "first-tab", "[[["):
        assert private.encode() not in kept
    assert (b"teapot red" in kept, shop.check()) == (True, [])


def test_words_stay_on_record_when_rubbed_out_or_given_up(shop, home, sketch):
    with in_process(home, analytics=True) as api:
        for end in range(6, 0, -1):
            search(api, "tab", text="teapot"[:end], search="rubbed out")
        search(api, "tab", text="zzzz", search="given up")
        search(api, "tab", strokes_of(sketch), text="zzzz", search="given up")
        search(api, "tab", text="lampqqq", search="mended")
        found = search(api, "tab", text="lamp", search="mended")
        click(api, "tab", found, 1, search="mended", text="lamp")
        assert counts(report(api)["top_words"]) == {"zzzz": 2, "teapot": 1, "lamp": 1}
        assert counts(report(api)["empty_words"]) == {"zzzz": 1}


def test_the_review_has_only_what_can_be_accepted_and_tells_of_words(shop, home, demo, sketch):
    with in_process(home, analytics=True, keep_drawings=True) as api:
        click(api, "dot", search(api, "dot", [[[5, 6], [5, 5]]]), 1)
        for words in ("teapot", "mug"):
            click(api, words, search(api, words, strokes_of(sketch), text=words), 1)
        rows = (demo / "feed.csv").read_text().splitlines(keepends=True)
        (feed := home.parent / "feed.csv").write_text("".join(r for r in rows if "mug" not in r))
        shop.update(products=feed)
        review = api.get("/api/analytics/pairs", headers=OWNER).json()
    assert [(p["words"], p["kinds"]) for p in review["pairs"]] == [("teapot", ["sketch", "words"])]
    assert review["count"] == 1


def test_a_weak_result_is_counted_apart(shop, home, monkeypatch):
    def weakly(index, *arguments, found=Index.search, **options):
        hits = found(index, *arguments, **options)
        hits.notices += [Notice("weak_match", "")] * (options["request"].text == "mug")
        return hits

    monkeypatch.setattr(Index, "search", weakly)
    with in_process(home, analytics=True) as api:
        assert search(api, text="mug") and search(api, text="lamp")
        assert (report(api)["weak"], counts(report(api)["weak_words"])) == (1, {"mug": 1})


def test_a_clicked_drawing_becomes_a_pair_only_when_the_owner_accepts_it(shop, home, sketch):
    with in_process(home, analytics=True, keep_drawings=True) as api:
        found = search(api, "tab", strokes_of(sketch))
        for rank in (1, 2):
            click(api, "tab", found, rank)
        search(api, "unclicked", strokes_of(sketch))
        api.post("/api/search?visit=upload", files={"sketch": sketch.read_bytes()})
        click(api, "upload", found, 3)
        api.headers.update(OWNER)
        wrong, right = api.get("/api/analytics/pairs").json()["pairs"]
        assert ([right["photo_id"], wrong["photo_id"]], shop.pairs()) == (found[:2], [])
        route = "/api/analytics/pairs/{id}".format
        assert api.get(f"{route(**right)}/sketch").headers["content-type"] == "image/jpeg"
        assert [api.post(route(**right)).status_code for _ in range(2)] == [201, 404]
        assert api.delete(route(**wrong)).status_code == 204
        assert api.get("/api/analytics/pairs").json() == {"count": 0, "pairs": []}
        assert api.delete("/api/analytics").status_code == 204
        assert (report(api)["searches"], b"[[[" in stored(home)) == (0, False)
    (pair,) = shop.pairs()
    assert pair.photo_id == found[0]
    assert (shop.lines(shop.pair_sketch(pair.id)) == shop.lines(sketch)).all()


def test_what_is_too_old_or_too_much_is_deleted_with_no_visitor(home, monkeypatch):
    log, now = SearchLog(home, 7), time.time()
    photo = Index(home).details("mugs/mug-01.jpg")["id"]
    for age, words in ((8 * DAY, "ancient"), (6 * DAY, "recent"), (0, "current")):
        log.add(Search(now - age, ("sketch",), words, visit=words, strokes=[[[0, 90], [2, 3]]]))
        log.click(Click(words, "", photo, 1))
    with in_process(home, analytics=True, analytics_days=7) as api:
        wait_until(lambda: log.possible_pairs()["count"] == 2, 20)
        assert counts(report(api, days=90)["top_words"]) == {"recent": 1, "current": 1}
        assert counts(report(api, days=2)["top_words"]) == {"current": 1}
    assert b"ancient" not in stored(home)
    assert sql(home / "searches.sqlite", "SELECT count(*) FROM visits") == [(1,)]
    monkeypatch.setitem(search_log._MOST_KEPT, "searches", 1)
    log.expire()
    assert counts(log.report(7)["top_words"]) == {"current": 1}


def test_a_search_that_was_overtaken_does_not_replace_the_later_one(home):
    log, now = SearchLog(home, 7), time.time()
    for age, words in ((0, "sofa"), (1, "so")):
        log.add(Search(now - age, ("words",), words, query=words.encode(), visit="tab"))
    assert counts(log.report(7)["top_words"]) == {"sofa": 1}


@pytest.mark.parametrize("fault", ["damaged", "newer"])
def test_a_log_that_cannot_be_written_stops_no_search(fault, shop, home, caplog):
    SearchLog(home, 7).clear()
    if fault == "damaged":
        (home / "searches.sqlite").write_bytes(b"broken")
        assert "searches.sqlite is damaged" in shop.check()[0]
    else:
        sql(home / "searches.sqlite", "PRAGMA user_version = 99")
    with in_process(home, analytics=True) as api:
        assert search(api, text="mug") and search(api, text="lamp")
        assert fault in report(api)["detail"]
    assert caplog.text.count("not being counted") == 1
