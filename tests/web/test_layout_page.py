"""How the page looks: photos first, sharp, and open to a keyboard and a screen reader."""

import itertools
from pathlib import Path

import pytest
from helpers import add_variations, exif, serving, signed_in
from pages import BOXES, LAPTOP, PHONE, act, asked, best, choose_colour, draw, filter_by, shade
from PIL import Image
from playwright.sync_api import expect

AXE = Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js"
COVERED = """(pictures) => pictures.reduce((sum, picture) => {
    const { top, bottom, width } = picture.getBoundingClientRect();
    const below = document.querySelector("#top").getBoundingClientRect().bottom;
    return sum + width * Math.max(0, Math.min(bottom, innerHeight) - Math.max(top, below));
}, 0) / innerWidth / innerHeight"""
SHAPES = "(all) => all.map((p) => [p.y, p.width, p.height, p.naturalWidth / p.naturalHeight])"


def at_rest(page):
    asked(page)
    page.evaluate("scrollTo(0, 0)")
    page.evaluate("Promise.allSettled(document.getAnimations().map((one) => one.finished))")


def fill_the_query(page):
    draw(page, BOXES)
    page.click("#group")
    draw(page, [[[270, 310], [220, 220]]])
    shade(page, "green", [[320, 400], [220, 230]])
    choose_colour(page, "red")
    page.fill("#words", "lamp")
    filter_by(page, "#without", "vase")
    for name in ("mug-01", "mug-02", "lamp-01", "lamp-02"):
        act(page, name, "like")
        asked(page)


@pytest.mark.firefox
@pytest.mark.parametrize(("size", "least"), [(LAPTOP, 0.5), (PHONE, 0.35)], ids=["laptop", "phone"])
def test_photos_cover_the_window_whatever_is_in_the_query(size, least, look):
    page = look(viewport=size)
    fill_the_query(page)
    at_rest(page)
    assert page.locator("#results img").evaluate_all(COVERED) >= least
    assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]


def test_rows_are_justified_by_date_and_sharp_and_cards_stay(visit, index, photos, sketch):
    add_variations(photos, 6)
    for year, size in ((2021, (2400, 1200)), (2003, (900, 1500))):
        large = Image.open(photos / "mugs/mug-01.jpg").rotate(year).resize(size)
        large.save(photos / f"{year}.jpg", exif=exif(f"{year}:06:30 10:00:00"))
    index.update()
    page = visit(device_scale_factor=2)
    expect(page.locator(".month")).to_have_text(["Jun 2021", "Jun 2003", "No date"])
    first = page.locator("#results img").first
    at_rest(page)
    shapes = page.locator("#results img").evaluate_all(SHAPES)
    rows = [list(row) for _, row in itertools.groupby(shapes, lambda shape: shape[0])]
    assert [w / h for _, w, h, _ in shapes] == pytest.approx([s[3] for s in shapes], rel=0.02)
    widths = [sum(shape[1] + 3 for shape in row) for row in rows[:-1]]
    assert widths == pytest.approx([widths[0]] * len(widths), abs=8)
    page.wait_for_function("(p) => p.naturalWidth >= 2 * p.width", arg=first.element_handle())
    expect(page.locator(".photo .box")).to_have_count(0)

    kept = page.locator(".photo:has-text('teapot-01')").element_handle()
    page.set_input_files("#file", sketch)
    best(page).to_have_text("teapot-01.jpg")
    assert kept.evaluate("card => card === card.parentNode?.firstChild")
    expect(page.locator(".photo .box").first).to_be_visible()
    page.click("#show-boxes")
    expect(page.locator(".photo .box").first).to_be_hidden()


@pytest.mark.firefox
def test_the_keyboard_alone_finds_marks_and_views_a_photo(look):
    page = look()
    page.keyboard.press("x")
    best(page).to_be_attached()
    at_rest(page)
    while not page.evaluate("document.activeElement.matches('.open')"):
        page.keyboard.press("Tab")
    second = page.locator("#results bdi").nth(1).text_content()
    for key in ("ArrowDown", "ArrowUp", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#viewer-name")).to_have_text(second)
    page.keyboard.press("Escape")
    expect(page.locator("#viewer")).to_be_hidden()
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".chip[data-kind=like]")).to_have_text(f"More like {second}")


@pytest.mark.parametrize(("theme", "size"), [("light", LAPTOP), ("dark", PHONE)])
def test_axe_has_no_serious_finding_on_any_screen(theme, size, browser, shop, home):
    if not AXE.exists():
        pytest.skip("axe-core is not installed; run npm install")
    shop.boards.add("Mine", "mugs/mug-01.jpg")
    shop.add_pair(BOXES, "mugs/mug-01.jpg")
    page = browser.new_page(viewport=size, color_scheme=theme, reduced_motion="reduce")

    def check(shown):
        expect(page.locator(shown).first).to_be_visible()
        page.evaluate(f"() => {{ if (!window.axe) {{ {AXE.read_text(encoding='utf-8')} }} }}")
        found = page.evaluate("axe.run({ resultTypes: ['violations'] })")["violations"]
        serious = [one for one in found if one["impact"] in ("serious", "critical")]
        assert not [(one["id"], node["html"]) for one in serious for node in one["nodes"]], shown

    with serving(home, "--analytics", "--public") as url:
        page.goto(f"{url}widget")
        draw(page, BOXES)
        check(".cards[aria-busy=false] .card")
        page.goto(f"{url}analytics")
        check("[name=token]")
    with serving(home, "--analytics") as url:
        page.goto(signed_in(url))
        draw(page, BOXES)
        shade(page, "green", [[320, 400], [220, 230]])
        page.locator(".like").first.click()
        check("#results.ranked[aria-busy=false]")
        for button, shown in (
            ("#show-filters", "#filters"),
            ("#show-filters", "#results"),
            (".chip .body", "#thing-editor"),
            ("#words", "#results"),
            (".open", "#reasons"),
            ("#viewer-close", "#results"),
            ("nav >> text=Boards", "#board .photo"),
            ("nav >> text=Teach", "#collect-save"),
            ("nav >> text=Pairs", "#pair-list .card"),
            ("nav >> text=Numbers", "#totals dd"),
        ):
            page.locator(button).first.click(position={"x": 9, "y": 9})
            check(shown)
