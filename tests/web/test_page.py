"""The drawing page, with real pointer events."""

import shutil

import pytest
from helpers import add_variations, collect_misleading_pairs, serving, site_of, strokes_of
from pages import (
    SQUARE,
    act,
    best,
    box_of,
    chips,
    choose_colour,
    draw,
    filter_by,
    go,
    placed,
    strokes_in,
)
from playwright.sync_api import expect


def test_draw_save_a_pair_retrain_and_restore(visit, index, demo, sketch):
    page = visit()
    draw(page, strokes_of(sketch))
    best(page).to_have_text("teapot-01.jpg")
    act(page, "teapot-01", "mark")
    expect(page.locator("#pair-count")).to_have_text("1")
    assert [pair.path for pair in index.pairs()] == ["teapots/teapot-01.jpg"]

    page.locator(".open").first.click()
    page.click("#viewer-sketches")
    expect(page.get_by_alt_text("A sketch of teapots/teapot-01.jpg")).to_be_visible()
    page.keyboard.press("Escape")

    page.click("nav >> text=Teach")
    page.click("nav >> text=Pairs")
    page.on("dialog", lambda dialog: dialog.accept())
    page.click("#pair-list button")
    expect(page.locator("#no-pairs a")).to_be_focused()
    collect_misleading_pairs(index, demo)
    page.reload()
    with page.expect_request(lambda request: request.method == "POST"):
        page.click("#retrain")
    expect(page.locator("#retrain")).to_be_disabled()
    page.reload()
    expect(page.locator("#scores")).to_contain_text("After")
    expect(page.locator("#retrain-status")).to_contain_text("is better")
    expect(page.locator("#summary")).to_contain_text("learned from 12 pairs")
    page.click("#restore")
    expect(page.locator("#summary")).to_contain_text("the photos alone")
    page.locator("#models").get_by_role("button").click()
    expect(page.locator("#retrain-status")).to_contain_text("Model 2, learned from 12 pairs")


def test_eraser_undo_redo_and_clear_by_keyboard(look):
    page = look()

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


def test_a_late_answer_never_replaces_a_newer_one(look, demo, sketch):
    page, held = look(), []
    page.route("**/api/search*", lambda route: held.append(route), times=1)
    with page.expect_request("**/api/search*"):
        page.set_input_files("#file", demo / "sketches/lamp-01.ndjson")
    page.set_input_files("#file", sketch)
    best(page).to_have_text("teapot-01.jpg")
    assert "ABORTED" in held[0].request.failure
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
    filter_by(page, "#folder", "mugs")
    expect(page.locator("#results .photo")).to_have_count(4)
    expect(page.locator("#status.weak")).to_contain_text("Nothing here matches well")
    page.evaluate(send, ["drop", "no picture"])
    expect(page.locator("#toast")).to_contain_text("not a picture")
    page.route("**/api/search*", lambda route: route.abort(), times=1)
    page.click("#example")
    expect(page.locator("#status")).to_contain_text("cannot be reached")
    page.click("#retry")
    expect(page.locator("#status:not(.error)")).to_be_visible()


def test_collecting_by_touch_on_a_dense_phone_screen(visit, index):
    page = visit(viewport={"width": 360, "height": 740}, device_scale_factor=3, has_touch=True)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.locator("canvas").evaluate("c => c.width / c.clientWidth") == 3
    page.tap("nav >> text=Teach")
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


@pytest.mark.firefox
def test_history_and_reloads_keep_the_search(look, sketch):
    page = look()
    draw(page, strokes_of(sketch))
    choose_colour(page, "red")
    filter_by(page, "#tags", "teapot")
    expect(page.locator("#results .photo")).to_have_count(4)
    drawn = strokes_in(page)
    page.locator(".open").first.dblclick(delay=30)
    expect(page.locator("#viewer .box")).to_be_visible()
    go(page, -1)
    expect(page.locator("#viewer")).to_be_hidden()
    go(page, 1)
    page.click("#viewer-similar")
    expect(page.locator("#results .photo")).to_have_count(3)
    page.click("nav >> text=Teach")
    assert strokes_in(page) == 0
    page.reload()
    go(page, -1)
    chips(page).to_have_text(["Like teapot-01.jpg", "Tag: teapot"])
    go(page, -1)
    page.reload()
    best(page).to_have_text("teapot-01.jpg")
    assert strokes_in(page) == drawn
    chips(page).to_have_text(["Drawing", "red", "Tag: teapot"])
    filter_by(page, "#tags", "nonsense")
    expect(page.locator("#status")).to_contain_text("No photo has the tag")


def test_many_folders_more_results_and_a_moved_photo(visit, index, photos, sketch, tmp_path):
    add_variations(photos, 50)
    for file in list(photos.glob("*.jpg")):
        (photos / file.stem).mkdir()
        file.rename(photos / file.stem / file.name)
    index.update(photos)
    page = visit()
    filter_by(page, "#folder", "mugs")
    expect(page.locator("#results .photo")).to_have_count(4)
    upload = shutil.copy(sketch, tmp_path)
    page.set_input_files("#file", upload)
    best(page).to_contain_text("mug")
    shutil.move(upload, tmp_path / "renamed")
    page.get_by_label("Remove In mugs").click()
    best(page).to_contain_text("teapot")
    page.locator(".open").last.scroll_into_view_if_needed()
    expect(page.locator("#more")).to_be_hidden()
    assert page.locator(".photo").count() > 60
    page.keyboard.press("x")
    expect(page.locator(".photo").first).to_be_in_viewport()
    for file in photos.rglob("*.jpg"):
        file.rename(file.with_suffix(".moved"))
    page.locator(".open").first.click()
    expect(page.locator("#viewer-status")).to_contain_text("has moved or changed")


@pytest.mark.firefox
def test_an_uploaded_photo_is_taken_as_one_and_can_be_boxed_or_switched(look, photos):
    page = look()
    page.set_input_files("#file", photos / "lamps/lamp-03.jpg")
    best(page).to_have_text("lamp-03.jpg")
    page.reload()
    best(page).to_have_text("lamp-03.jpg")
    page.click(".chip[data-kind=photo] .body")
    with page.expect_request(lambda request: "box=0.1" in request.url):
        frame = page.locator("#query-frame")
        side = box_of(frame)["width"]
        frame.drag_to(
            frame,
            source_position={"x": side / 7, "y": 9},
            target_position={"x": side - 9, "y": side - 9},
        )
    with page.expect_response(lambda answer: "/search" in answer.url and "box" not in answer.url):
        page.click("#as-sketch")
    chips(page).to_have_text(["Sketch"])
    expect(page.locator("#results")).to_have_attribute("aria-busy", "false")
    assert "--photo" not in page.inner_text("#status")
    page.click(".chip[data-kind=thing] .body")
    page.click("#as-photo")
    chips(page).to_have_text(["Photo"])
    expect(page.locator("#hint")).to_be_visible()


@pytest.mark.parametrize("size", [(375, 553), (667, 331)])
def test_a_result_is_in_view_while_drawing_on_a_phone(size, look):
    page = look(viewport=dict(zip(("width", "height"), size, strict=True)), has_touch=True)
    draw(page, SQUARE)
    best(page).to_be_attached()
    for part in ("canvas", ".open"):
        expect(page.locator(part).first).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") <= size[0]


def test_a_pen_draws_while_a_palm_rests_and_a_cancelled_touch_leaves_nothing(look):
    page = look(has_touch=True)
    device, (first, *rest) = page.context.new_cdp_session(page), placed(page, SQUARE[0])

    def touch(kind, *points):
        fingers = [{"x": x, "y": y} for x, y in points]
        device.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": fingers})

    touch("Start", rest[0])
    touch("Cancel")
    assert strokes_in(page) == 0
    touch("Start", rest[1])
    for kind, (x, y) in [("Pressed", first), *(("Moved", p) for p in rest), ("Released", first)]:
        pen = {"x": x, "y": y, "pointerType": "pen", "button": "left", "buttons": 1}
        device.send("Input.dispatchMouseEvent", {"type": f"mouse{kind}", **pen})
    touch("End")
    best(page).to_be_attached()
    assert page.evaluate("asked.strokes.map(([xs]) => xs.length)") == [7]


def test_collecting_loses_no_drawing_and_saves_no_dot_or_double(visit, index, demo):
    for path, _ in index.random_photos(20):
        if path != "mugs/mug-02.jpg":
            index.add_pair(demo / "sketches/mug-01.ndjson", path)
    page, held = visit(viewport={"width": 375, "height": 553}), []
    page.click("nav >> text=Teach")
    page.click("#prompt")
    page.locator("canvas").click()
    expect(page.locator("#collect-save")).to_be_disabled()
    draw(page, SQUARE)
    page.keyboard.press("n")
    expect(page.locator("#prompt")).to_be_visible()
    page.keyboard.press("Control+z")
    assert strokes_in(page) == 2
    page.route("**/api/pairs?*", lambda route: held.append(route))
    page.dblclick("#collect-save")
    expect(page.locator("#collect-status")).to_have_text("Saving…")
    (only,) = held
    only.continue_()
    expect(page.locator("#toast")).to_contain_text("Saved")
    page.click("#collect-peek")
    assert [pair.path for pair in index.pairs()[19:]] == ["mugs/mug-02.jpg"]
    page.click("#toast button")
    expect(page.locator("#toast")).to_contain_text("deleted")
    assert (len(index.pairs()), strokes_in(page)) == (19, 2)


@pytest.mark.firefox
def test_facets_filter_products(shop, visit):
    page = visit()
    filter_by(page, "[name='product_type==']", "Mugs")
    filter_by(page, "[name='price<=']", "45")
    expect(page.locator("#results .photo")).to_have_count(2)
    expect(page.locator("#results")).to_contain_text("€36.90")


@pytest.mark.firefox
def test_a_visitor_signs_in_on_a_page(browser, home):
    with serving(home, "--token", "sesame") as url, browser.new_page() as page:
        page.goto(url)
        for token in ("wrong", "sesame"):
            page.get_by_label("Token").fill(token)
            page.keyboard.press("Enter")
            expect(page.locator(".error" if token == "wrong" else ".photo").first).to_be_visible()


@pytest.mark.firefox
def test_the_widget_on_another_origin(browser, index, home, photos, demo, sketch, tmp_path):
    feed = (
        (demo / "feed.csv").read_text().replace("Red teapot no. 1", "<img src=x onerror=alert(1)>")
    )
    header, *rows = feed.splitlines()
    links = [f"{row},{'javascript:alert(1)' if 'teapot-01' in row else '/p'}" for row in rows]
    (tmp_path / "feed.csv").write_text("\n".join([f"{header},link", *links]))
    index.update(photos, products=tmp_path / "feed.csv")
    with site_of(tmp_path) as shop, serving(home, "--public", "--allow-origin", shop) as url:
        (tmp_path / "index.html").write_text(
            "<style>canvas, a, img, div { display: none !important } * { font-size: 70px; "
            "text-transform: uppercase } :root { --sketchspace-accent: rgb(1, 2, 3) }</style>"
            f'<script src="{url}embed.js"></script><sketchspace-search k="4"></sketchspace-search>'
        )
        with browser.new_page() as page:
            page.goto(shop)
            draw(page, strokes_of(sketch))
            first = page.locator(".cards[aria-busy=false] .card").first
            expect(first).to_contain_text("<img src=x", use_inner_text=True)
            expect(first.locator("strong")).to_have_css("color", "rgb(1, 2, 3)")
            expect(first).to_have_css("font-size", "15px")
            expect(first.locator("img")).to_have_js_property("naturalWidth", 320)
            assert first.get_attribute("href") is None
            assert page.locator("a.card").first.get_attribute("href") == f"{shop}/p"
            page.get_by_text("More").click()
            expect(page.locator(".card")).to_have_count(8)
            page.reload()
            expect(first).to_contain_text("<img src=x")


@pytest.mark.parametrize("size", [(1280, 800), (375, 553)])
@pytest.mark.parametrize("layout", ["display: flex", "display: grid; place-items: center"])
def test_the_widget_holds_still_with_a_result_in_view(
    size, layout, browser, shop, home, sketch, tmp_path
):
    with site_of(tmp_path) as site, serving(home, "--public", "--allow-origin", site) as url:
        (tmp_path / "index.html").write_text(
            f'<script src="{url}embed.js"></script><h1>Shop</h1>'
            f'<div style="{layout}"><sketchspace-search></sketchspace-search></div>'
        )
        with browser.new_page(viewport={"width": size[0], "height": size[1]}) as page:
            page.goto(site)
            expect(page.get_by_placeholder("Add words")).to_be_visible()
            before = box_of(page.locator("canvas"))
            draw(page, strokes_of(sketch))
            picture = page.locator(".cards[aria-busy=false] img").first
            expect(picture).to_be_in_viewport(ratio=1)
            assert box_of(page.locator("canvas")) == before
            assert page.evaluate("document.documentElement.scrollWidth") <= size[0]


def test_an_uploaded_photo_ends_more_like_this(look, photos):
    page = look()
    page.locator(".open").first.click()
    page.click("#viewer-similar", delay=600)
    expect(page.locator(".chip[data-kind=similar]")).to_be_visible()
    page.set_input_files("#file", photos / "lamps/lamp-01.jpg")
    best(page).to_have_text("lamp-01.jpg")
    chips(page).to_have_text(["Photo"])


def test_a_drawing_begun_before_the_server_answers_is_kept(look):
    page, held = look(), []
    page.route("**/api/info*", lambda route: held.append(route), times=1)
    page.reload()
    draw(page, SQUARE)
    held[0].continue_()
    best(page).to_be_attached()


def test_a_draft_follows_each_stroke_and_is_refined_when_the_pen_rests(tiny_networks, index, visit):
    index.update(features="scene")
    page, drafts = visit(), []
    page.on("request", lambda r: "api/search" in r.url and drafts.append("draft" in r.url))
    with page.expect_response("**/api/search*"):
        draw(page, SQUARE)
        page.mouse.down()
    page.wait_for_timeout(1000)
    assert drafts == [True]
    with page.expect_response(lambda r: "api/search" in r.url and "draft" not in r.url):
        page.mouse.up()
    best(page).to_be_attached()
    assert drafts == [True, True, False]
