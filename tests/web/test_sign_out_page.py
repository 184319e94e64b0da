"""After Sign out, in a browser that keeps pages for Back as people's browsers do."""

import pytest
from conftest import program
from helpers import encoded, serving, signed_in, wait_until
from pages import best
from PIL import Image
from playwright.sync_api import Error, expect

FILES_KEPT = """() => new Promise((done) => {
    indexedDB.open("sketchspace").onsuccess = ({ target }) => {
        const counting = target.result.transaction("files").objectStore("files").count();
        counting.onsuccess = () => done(counting.result);
    };
})"""
SHOWN = """() => document.readyState === "complete" && [
    document.body.innerText,
    ...[...document.images].filter((image) => image.naturalWidth).map((image) => image.src),
    ...[...document.querySelectorAll("input")].map((input) => input.value),
    JSON.stringify([document.querySelector("#viewer") && history.state, { ...sessionStorage }]),
].join(" ")"""


@pytest.fixture
def context(chromium):
    options = {"executable_path": program("SKETCHSPACE_CHROMIUM", "chromium")}
    options["ignore_default_args"] = ["--disable-back-forward-cache"]
    with chromium.browser_type.launch(**options) as browser:
        yield browser.new_context()


@pytest.mark.parametrize("options", [(), ("--public",)])
def test_neither_back_nor_another_tab_shows_anything(options, context, index, home, photos, demo):
    Image.open(photos / "lamps/lamp-03.jpg").rotate(9, fillcolor="white").save(photos / "hush.jpg")
    index.update(products=demo / "feed.csv")
    secrets = ("hush", index.details("hush.jpg")["id"], "data:image")
    with serving(home, "--analytics", *options) as url:
        page, other = context.new_page(), context.new_page()
        for tab in (page, other):
            tab.goto(signed_in(url) if tab is page else url)
            expect(tab.locator("#sign-out")).to_be_visible()
            tab.set_input_files("#file", photos / "hush.jpg")
            best(tab).to_have_text("hush.jpg")
        page.locator(".open").first.click()
        expect(page.locator("#viewer-name")).to_have_text("hush.jpg")
        page.goto(f"{url}api/photos/{secrets[1]}")
        page.goto(f"{url}analytics")
        assert page.evaluate(FILES_KEPT) > 0
        with other.expect_event("load"), page.expect_event("load"):
            page.get_by_text("Sign out").click()
        assert page.evaluate(FILES_KEPT) == 0
        for tab in (other, page):
            steps = (history := context.new_cdp_session(tab)).send("Page.getNavigationHistory")
            for step in reversed(steps["entries"][1:]):
                history.send("Page.navigateToHistoryEntry", {"entryId": step["id"]})
                shown = settled(history, step["url"])
                assert not [secret for secret in secrets if secret in shown], step["url"]


def settled(history, url):
    """What the tab holds, once it is at `url` and has asked for a token or been answered."""
    script = f"location.href === {url!r} && document.body?.style.display !== 'none' && ({SHOWN})()"
    found = []

    def is_there():
        try:
            answer = history.send("Runtime.evaluate", {"expression": script})
        except Error:  # It is between two documents.
            return False
        found.append(answer["result"].get("value"))
        return found[-1]

    wait_until(is_there, 30)
    return found[-1]


def test_a_visitors_browser_converts_what_the_server_would_refuse(browser, shop, home, photos):
    data = encoded(Image.open(photos / "lamps/lamp-03.jpg"), "BMP")
    with serving(home, "--public") as url, browser.new_page() as page:
        page.goto(url)
        expect(page.locator("body.visitor .photo").first).to_be_visible()
        page.set_input_files("#file", {"name": "a.bmp", "mimeType": "image/bmp", "buffer": data})
        best(page).to_contain_text("lamp no. 3")
