"""From a shopper's click to the owner's page of numbers, in a browser."""

import re

import pytest
from helpers import OWNER, client, serving, signed_in, site_of, strokes_of, wait_until
from pages import RECORDING, SQUARE, asked, draw, go
from playwright.sync_api import expect


def test_clicks_reach_the_owner_who_accepts_a_pair_and_signs_out(
    browser, index, home, demo, sketch, tmp_path
):
    header, *rows = (demo / "feed.csv").read_text().splitlines()
    (tmp_path / "feed.csv").write_text("\n".join([f"{header},link", *(f"{r},/p" for r in rows)]))
    index.update(products=tmp_path / "feed.csv")
    options = ("--public", "--token", "sesame", "--analytics", "--keep-drawings")
    with (
        site_of(tmp_path) as site,
        serving(home, *options, "--allow-origin", site) as url,
        client(url, headers=OWNER) as api,
        browser.new_page() as page,
    ):

        def wait_for(name, count):
            wait_until(lambda: api.get("/api/analytics").json()[name] == count, 20)

        widget = f'<script src="{url}embed.js"></script><sketchspace-search></sketchspace-search>'
        (tmp_path / "index.html").write_text(widget)
        page.goto(site)
        expect(page.get_by_placeholder("Add words")).to_be_visible()
        draw(page, strokes_of(sketch))
        cards = page.locator(".cards[aria-busy=false] .card")
        cards.nth(2).click()
        wait_for("clicked", 1)
        page.go_back()
        expect(cards.first).to_be_visible()

        page.goto(url)
        page.locator("#words").fill("<b>lamp")
        page.locator("#results.ranked[aria-busy=false] .open").first.click()
        expect(page.locator("#viewer-photo")).to_have_attribute("alt", re.compile("lamp"))
        wait_for("clicked", 2)

        page.goto(f"{url}analytics")
        page.get_by_label("Token").fill("sesame")
        page.keyboard.press("Enter")
        page.get_by_role("link", name="Numbers").click()
        expect(page.locator("#totals dd")).to_have_text(["2", "2 100%", "0 0%", re.compile("%")])
        expect(page.locator("#top-words tbody th")).to_have_text("<b>lamp")
        expect(page.locator("#ranks td:nth-child(2)")).to_have_text(list("101000"))
        page.get_by_role("button", name="Accept").dblclick()
        expect(page.locator("#review button")).to_have_text(["Accepted"])
        assert len(index.pairs()) == 1

        page.get_by_text("Sign out").click()
        expect(page.locator("body.visitor #words")).to_have_value("")
        assert page.goto(f"{url}analytics").status == 401


@pytest.mark.firefox
def test_the_page_says_where_each_search_ends(browser, shop, home):
    with serving(home, "--analytics") as url, client(url, headers=OWNER) as api:
        (page := browser.new_page()).add_init_script(RECORDING)
        page.goto(signed_in(url))
        asked(page)
        for _ in range(3):
            for _ in range(2):
                draw(page, SQUARE)
                asked(page)
            page.click("#clear")
        for words in ("teapot", "teap", "t", "", "mug", "lamp"):
            page.fill("#words", words)
            asked(page)
        page.locator(".open").first.click()
        page.click("#viewer-similar", delay=600)
        assert "similar" in asked(page)["route"]
        go(page, -1)
        assert asked(page)["text"] == ["lamp"]
        page.reload()
        asked(page)

        def counts(name):
            return {row["name"]: row["searches"] for row in api.get("/api/analytics").json()[name]}

        assert counts("kinds") == {"sketch": 3, "words": 3, "similar": 1}
        assert counts("top_words") == {"teapot": 1, "mug": 1, "lamp": 1}
