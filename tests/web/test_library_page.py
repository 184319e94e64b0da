"""The page as a photo library, and its wrong turns."""

import zipfile

import pytest
from helpers import add_variations, collect_misleading_pairs, exif, opened, signed_in, wait_until
from pages import SQUARE, asked, best, box_of, chips, draw, filter_by, photos_in, strokes_in
from PIL import Image
from playwright.sync_api import expect

from sketchspace.imaging.sources import only_drawing, pixels_of

PHONE = {"viewport": {"width": 375, "height": 667}, "has_touch": True, "is_mobile": True}


@pytest.fixture
def downloaded(downloads):
    """Presses a button, and returns the file that the browser saves under that name."""

    def press(page, button, name):
        file = downloads / name
        if page.context.browser.browser_type.name == "firefox":  # Its driver misses the event.
            page.click(button)
            wait_until(lambda: file.exists() and file.stat().st_size, 20)
        else:
            with page.expect_download() as download:
                page.click(button)
            download.value.save_as(downloads / download.value.suggested_filename)
        return file.replace(downloads / "latest")

    return press


@pytest.mark.firefox
def test_from_nothing_to_an_exported_board_without_the_terminal(
    browser, downloaded, photos, sketch, tmp_path
):
    disk = (photos / "teapots").rename(tmp_path / "disk")
    with opened("--index", tmp_path / "index") as url, browser.new_page() as page:
        page.goto(signed_in(url))
        for folder, count in ((photos, 16), (disk, 20)):
            page.click("nav >> text=Folders")
            page.click("#add-folder")
            page.fill("#chooser-path", str(folder))
            page.click("#chooser-ok")
            expect(page.locator("#summary")).to_contain_text(f"{count} photos", timeout=90_000)
        (photos / "broken.jpg").write_text("no picture")
        page.click("#skipped summary")
        expect(page.locator("#skipped-list")).to_contain_text("broken.jpg")
        page.click("nav >> text=Search")
        page.set_input_files("#file", sketch)
        best(page).to_have_text("teapot-01.jpg")
        for number in range(10):
            page.locator("#results .pin").nth(number).click()
            expect(page.locator("#results .pin[aria-pressed=true]")).to_have_count(number + 1)
        disk.rename(tmp_path / "unplugged")
        expect(page.locator("#results .photo").first).to_contain_text("not connected")
        page.locator(".open").first.click()
        expect(page.locator("#viewer-status")).to_contain_text("not connected")
        page.click("#viewer-close")
        (tmp_path / "unplugged").rename(disk)
        expect(page.locator("#results .away")).to_have_count(0)
        page.click("nav >> text=Boards")
        page.get_by_label("Move later").first.click()
        expect(page.locator("#board bdi").nth(1)).to_have_text("teapot-01.jpg")
        saved = downloaded(page, "#board-zip", "My board.zip")
    with zipfile.ZipFile(saved) as archive:
        assert (len(archive.namelist()), archive.namelist()[1]) == (10, "teapot-01.jpg")
        assert archive.read("teapot-01.jpg") == (disk / "teapot-01.jpg").read_bytes()


@pytest.mark.firefox
def test_a_stack_opens_and_the_viewer_steps_zooms_and_gives_the_original(
    visit, downloaded, index, photos, sketch
):
    large = Image.open(photos / "teapots/teapot-01.jpg").resize((2400, 2400))
    large.save(photos / "große Kanne.tif", exif=exif("2012:06:30 10:00:00").tobytes())
    index.update()
    page = visit()
    page.set_input_files("#file", sketch)
    page.locator("#results.ranked .stack").click()
    expect(page.locator("#results .photo")).to_have_count(21)
    page.locator(".open").nth(1).click()
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#viewer-facts")).to_contain_text("2400 × 2400")
    expect(page.locator("#viewer-facts")).to_contain_text(str(photos / "große Kanne.tif"))
    page.click("#viewer-zoom")
    expect(page.locator("#viewer-photo")).to_have_js_property("naturalWidth", 2400)
    expect(page.locator("#viewer-photo")).to_have_js_property("width", 2400)
    saved = downloaded(page, "#viewer-download", "große Kanne.tif")
    assert saved.read_bytes() == (photos / "große Kanne.tif").read_bytes()
    page.click("#viewer-copy")
    expect(page.locator("#viewer-status")).to_have_text("Copied.")
    dragged = """(picture) => {
        const event = new DragEvent("dragstart", {dataTransfer: new DataTransfer()});
        picture.dispatchEvent(event);
        return event.dataTransfer.getData("DownloadURL");
    }"""
    assert ":große Kanne.tif:http" in page.locator("#viewer-photo").evaluate(dragged)
    page.click("#viewer-zoom")
    for kind, x in (("pointerdown", 300), ("pointerup", 100)):
        finger = {"pointerType": "touch", "isPrimary": True, "clientX": x, "clientY": 200}
        page.locator("#viewer .stage").dispatch_event(kind, finger)
    expect(page.locator("#viewer-name")).to_contain_text("teapot")
    page.go_back()
    expect(page.locator("#viewer")).to_be_hidden()


@pytest.mark.firefox
def test_a_scan_survives_a_reload_and_clear_empties_the_query(look, photos, sketch, tmp_path):
    Image.fromarray(pixels_of(only_drawing(sketch))).save(tmp_path / "scan.png")
    page = look()
    page.set_input_files("#file", tmp_path / "scan.png")
    best(page).to_have_text("teapot-01.jpg")
    before = page.locator("#results bdi").all_text_contents()
    page.reload()
    chips(page).to_have_text(["Sketch"])
    expect(page.locator("#results.ranked bdi")).to_have_text(before)
    page.click("#clear")
    page.set_input_files("#file", photos / "lamps/lamp-03.jpg")
    best(page).to_have_text("lamp-03.jpg")
    page.click("#clear")
    chips(page).to_have_count(0)
    assert asked(page)["parts"] == []


def test_pages_and_place_come_back_and_trouble_is_in_view(visit, index, photos, sketch):
    add_variations(photos, 150)
    index.update()
    page = visit()
    page.click("#show-filters")
    page.uncheck("#stack")
    page.set_input_files("#file", sketch)
    best(page).to_be_attached()
    page.locator(".open").last.scroll_into_view_if_needed()
    photos_in(page).to_have_count(120)
    page.locator(".open").nth(75).click()
    top = page.evaluate("scrollY")
    page.click("#viewer-similar", delay=600)
    expect(page.locator(".chip[data-kind=similar]")).to_be_visible()
    for wrong_turn in (page.go_back, page.reload):
        wrong_turn()
        photos_in(page).to_have_count(120)
        assert page.evaluate("scrollY") == top > 1000
    page.locator(".unlike").nth(75).click()
    assert len(asked(page)["unlike"]) == 1
    assert (page.evaluate("scrollY"), page.locator(".photo").count()) == (top, 120)
    page.clock.install()
    page.route("**/api/search*", lambda route: None, times=1)
    with page.expect_request("**/api/search*"):
        page.locator(".open").last.scroll_into_view_if_needed()
    page.clock.fast_forward(15_500)
    expect(page.get_by_text("took too long")).to_be_in_viewport()
    expect(page.locator("#retry")).to_be_in_viewport()
    photos_in(page).to_have_count(169)


def test_on_a_phone_a_long_press_shows_the_actions_and_a_box_has_room(visit, index, photos):
    page = visit(**PHONE)
    for kind, x in (("pointerdown", 30), ("pointermove", 150), ("pointerup", 150)):
        finger = {"pointerType": "touch", "width": 130, "height": 130, "clientX": x, "clientY": 200}
        page.locator("canvas").dispatch_event(kind, finger)
    assert strokes_in(page) == 1
    card = page.locator("#results.ranked[aria-busy=false] .photo").first
    expect(mark := card.locator(".mark")).to_have_css("pointer-events", "none")
    page.evaluate("Promise.allSettled(document.getAnimations().map((one) => one.finished))")
    touch, box = page.context.new_cdp_session(page), box_of(card)
    finger = {"x": box["x"] + 20, "y": box["y"] + box["height"] - 20}
    touch.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [finger]})
    expect(mark).to_have_css("opacity", "1")
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    mark.tap()
    expect(page.locator("#pair-count")).to_have_text("1")
    expect(page.locator("#viewer")).to_be_hidden()
    page.tap("#toast button")
    expect(page.locator(".mark[aria-pressed=true]")).to_have_count(0)
    assert index.pairs() == []
    page.set_input_files("#file", photos / "lamps/lamp-03.jpg")
    page.tap(".chip[data-kind=photo] .body")
    expect(page.locator("#query-frame")).to_be_in_viewport(ratio=0.99)
    assert box_of(page.locator("#query-frame"))["width"] > 200


@pytest.mark.firefox
def test_a_deleted_photo_goes_back_on_its_board_by_undo(visit, index, photos):
    index.boards.add("Mine", ["mugs/mug-01.jpg", "lamps/lamp-01.jpg"])
    (photos / "mugs/mug-01.jpg").unlink()
    index.update()
    page = visit()
    page.click("nav >> text=Boards")
    page.get_by_label("Take off the board").first.click()
    expect(page.locator("#board bdi")).to_have_text(["lamp-01.jpg"])
    page.click("#toast button")
    expect(page.locator("#board bdi")).to_have_text(["mug-01.jpg", "lamp-01.jpg"])
    assert index.boards.thumbnail(index.boards.photos("Mine")[0].id).startswith(b"\xff\xd8")


@pytest.mark.firefox
def test_undo_after_saving_cannot_reach_another_photo_and_an_error_goes(visit, index, tmp_path):
    page, shown = visit(), []
    page.click("nav >> text=Teach")
    for count in (1, 2):
        expect(page.locator("#prompt")).to_be_visible()
        shown.append(page.locator("#prompt img").get_attribute("src"))
        page.click("#prompt")
        for _ in range(4):
            page.keyboard.press("Control+z")
        draw(page, SQUARE)
        page.click("#collect-save")
        expect(page.locator("#pair-count")).to_have_text(str(count))
    assert [pair.photo_id for pair in index.pairs()] == [url[11:43] for url in shown]
    (tmp_path / "words.png").write_text("no picture")
    page.set_input_files("#file", tmp_path / "words.png")
    expect(page.locator("#toast")).to_contain_text("not a picture")
    page.click("#collect-skip")
    assert page.locator("#toast").text_content() == ""


def test_a_restored_model_that_knows_a_deleted_pair_is_told_of(visit, index, demo, caplog):
    collect_misleading_pairs(index, demo)
    index.retrain()
    index.delete_pair(1)
    page = visit()
    page.click("nav >> text=Teach")
    page.click("nav >> text=Pairs")
    page.click("#retrain")
    expect(page.locator("#retrain-status")).to_contain_text("deleted pair")
    expect(page.locator("#knows-deleted")).to_be_empty()
    page.on("dialog", lambda dialog: dialog.accept())
    page.locator("#pair-list button").first.click()
    expect(page.locator("#retrain-status")).to_be_empty()
    page.click("#restore")
    expect(page.locator("#knows-deleted")).to_contain_text("2 pairs that you have deleted")
    index.restore_model(2)
    assert "2 pairs that you have deleted" in caplog.text


def test_a_shop_has_one_control_for_colour(shop, visit):
    page = visit()
    expect(page.locator("#show-colours")).to_be_hidden()
    colour = shop.info()["fields"]["color"]["values"][0]
    filter_by(page, "[name='color==']", colour)
    photos_in(page).to_have_count(len(shop.search(k=30, where=f"color={colour}")))
    page.click("#show-filters")
    page.click("#reset-filters")
    photos_in(page).to_have_count(20)
