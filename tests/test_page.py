"""The drawing page, in Chromium, with real pointer events."""

import os
import shutil

import pytest
from helpers import collect_misleading_pairs, serving, strokes_of
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    chromium = os.environ.get("SKETCHSPACE_CHROMIUM") or shutil.which("chromium")
    if not chromium:
        pytest.skip("chromium is not on PATH, and SKETCHSPACE_CHROMIUM is not set")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser, home):
    """Opens the page; afterwards checks that no script failed and nothing came from outside."""
    failures, requests, pages = [], [], []
    with serving(home) as url:

        def opened(**device):
            pages.append(page := browser.new_page(**device))
            page.on("pageerror", lambda error: failures.append(error))
            page.on("request", lambda request: requests.append(request.url))
            page.goto(url)
            expect(page.locator("#results .card").first).to_be_visible()
            return page

        yield opened
        for page in pages:
            page.close()
    assert not failures
    assert all(request.startswith(url) for request in requests)


def placed(page, stroke):
    box = page.locator("canvas").bounding_box()
    points = zip(*stroke, strict=True)
    return [
        (box["x"] + x / 480 * box["width"], box["y"] + y / 480 * box["height"]) for x, y in points
    ]


def draw(page, strokes):
    for stroke in strokes:
        first, *rest = placed(page, stroke)
        page.mouse.move(*first)
        page.mouse.down()
        for point in rest[::3] + rest[-1:]:
            page.mouse.move(*point)
        page.mouse.up()


def best(page):
    return expect(page.locator("#results.ranked[aria-busy=false] bdi").first)


def test_draw_save_a_pair_retrain_and_restore(visit, index, demo, sketch):
    page = visit()
    draw(page, strokes_of(sketch))
    best(page).to_have_text("teapot-01.jpg")
    page.locator("#results").get_by_text("This is it").first.click()
    expect(page.locator("#pair-count")).to_have_text("1")
    assert [pair.path for pair in index.pairs()] == ["teapots/teapot-01.jpg"]

    page.locator(".open").first.click()
    page.click("#viewer-sketches")
    expect(page.get_by_alt_text("A sketch of teapots/teapot-01.jpg")).to_be_visible()

    page.click("nav >> text=Pairs")
    page.on("dialog", lambda dialog: dialog.accept())
    page.click("text=Delete")
    expect(page.locator("#no-pairs")).to_be_visible()
    collect_misleading_pairs(index, demo)
    page.reload()
    page.click("#retrain")
    expect(page.locator("#scores")).to_contain_text("After")
    expect(page.locator("#summary")).to_contain_text("learned from 12 pairs")
    page.click("#restore")
    expect(page.locator("#summary")).to_contain_text("the photos alone")
    page.locator("#models").get_by_role("button").click()
    expect(page.locator("#retrain-status")).to_contain_text("Model 2, learned from 12 pairs")


def test_eraser_undo_redo_and_clear_by_keyboard(visit):
    page = visit()

    def sent_after(action):
        with page.expect_request("**/api/search*") as request:
            action()
        return len(request.value.post_data_json["strokes"])

    assert sent_after(lambda: draw(page, [[[50, 400], [200, 200]]])) == 1
    page.keyboard.press("e")
    assert sent_after(lambda: draw(page, [[[240, 240], [50, 400]]])) == 2
    assert sent_after(lambda: page.keyboard.press("Control+z")) == 1
    assert sent_after(lambda: page.keyboard.press("Control+Shift+z")) == 2
    page.keyboard.press("c")
    expect(page.locator("#hint")).to_be_visible()


def test_a_late_answer_never_replaces_a_newer_one(visit, demo, sketch):
    page, held = visit(), []
    page.route("**/api/search*", lambda route: held.append(route), times=1)
    with page.expect_request("**/api/search*"):
        page.set_input_files("#file", demo / "sketches/lamp-01.ndjson")
    page.set_input_files("#file", sketch)
    best(page).to_have_text("teapot-01.jpg")
    with page.expect_event("requestfinished", lambda request: "api/search" in request.url):
        held[0].continue_()
    page.wait_for_timeout(300)
    assert page.locator("#results bdi").first.text_content() == "teapot-01.jpg"


def test_paste_drop_filter_errors_and_names_that_look_like_markup(visit, index, photos, demo):
    name = "<img src=x onerror=alert(1)>.jpg"
    (photos / "teapots/teapot-01.jpg").rename(photos / name)
    index.update(photos)
    page = visit()
    send = """([type, text]) => {
        const data = new DataTransfer();
        data.items.add(new File([text], "sketch"));
        dispatchEvent(type === "drop" ? new DragEvent(type, {dataTransfer: data})
            : new ClipboardEvent(type, {clipboardData: data}));
    }"""
    page.evaluate(send, ["paste", (demo / "sketches/teapot-01.ndjson").read_text()])
    best(page).to_have_text(name)
    page.evaluate(send, ["drop", (demo / "sketches/lamp-01.ndjson").read_text()])
    best(page).to_have_text("lamp-01.jpg")
    page.select_option("#folder", "mugs")
    expect(page.locator("#results .card")).to_have_count(4)
    page.evaluate(send, ["drop", "no picture"])
    expect(page.locator("#toast")).to_contain_text("not a picture")
    page.route("**/api/search*", lambda route: route.abort())
    page.click("#example")
    expect(page.locator("#status")).to_contain_text("cannot be reached")


def test_collecting_by_touch_on_a_dense_phone_screen(visit, index):
    page = visit(viewport={"width": 360, "height": 740}, device_scale_factor=3, has_touch=True)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.locator("canvas").evaluate("c => c.width / c.clientWidth") == 3
    page.tap("nav >> text=Collect")
    shown = page.locator("#prompt img")
    expect(shown).to_be_visible()
    source = shown.get_attribute("src")
    expect(shown).to_be_hidden()
    touch = page.context.new_cdp_session(page)
    points = [[{"x": x, "y": y}] for x, y in placed(page, [[90, 380, 380], [90, 90, 380]])]
    for kind, fingers in zip(("Start", "Move", "Move", "End"), [*points, []], strict=True):
        touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": fingers})
    page.click("#collect-save")
    expect(page.locator("#pair-count")).to_have_text("1")
    assert index.pairs()[0].photo_id in source
