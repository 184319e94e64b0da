"""The widget on a storefront, and a shop's public page, as shoppers use them."""

import shutil

import pytest
from helpers import serving, site_of
from pages import SQUARE, box_of, draw
from playwright.sync_api import expect

from sketchspace import Index

KINDS = ("bottle", "lamp", "mug", "teapot", "vase")


@pytest.fixture(scope="module")
def storefront(demo, tmp_path_factory):
    """Its folder, its address, the server's, and the index. One product has three photos."""
    folder = tmp_path_factory.mktemp("storefront")
    names = [f"{kind}-0{n}" for kind in KINDS for n in range(1, 5)][2:]
    rows = [f"{name},Thing {name},{name}.jpg,1234.5,/{name},," for name in names[:-1]]
    rows += ['set,Set,vase-04.jpg,5,/set,"bottle-01.jpg,bottle-02.jpg",sold out']
    header = "id,title,image_link,price,link,additional_image_link,availability"
    (folder / "feed.csv").write_text("\n".join([header, *rows, ""]))
    (folder / "de.csv").write_text("id,title\nmug-01,Becher\nset,Garnitur\n")
    index = Index(shutil.copytree(demo / "index", folder / "index"))
    index.update(products=folder / "feed.csv", languages={"de": folder / "de.csv"}, currency="EUR")
    with (
        site_of(folder) as site,
        serving(folder / "index", "--public", "--allow-origin", site) as url,
    ):
        yield folder, site, url, index


@pytest.fixture
def open_shop(browser, storefront, request):
    folder, site, url, _ = storefront
    name = f"{abs(hash(request.node.name))}.html"
    with browser.new_page(has_touch=True, viewport={"width": 375, "height": 900}) as page:

        def opened(attributes="", before="", query=""):
            widget = f"<sketchspace-search {attributes}></sketchspace-search>"
            script = f'<meta charset="utf-8"><script src="{url}embed.js"></script>'
            (folder / name).write_text(before + script + widget, encoding="utf-8")
            page.goto(f"{site}/{name}{query}")
            return page

        yield opened


def titles(page):
    return page.locator(".cards[aria-busy=false] [part=title]")


def tap_twice(page, button, meanwhile):
    """The second tap comes just after what the first one brought."""
    button.scroll_into_view_if_needed()
    box = box_of(button)
    # However slow this machine, it is then still "just after".
    page.context.new_cdp_session(page).send("Animation.setPlaybackRate", {"playbackRate": 0.001})
    for wait in (meanwhile, lambda: page.wait_for_timeout(200)):
        page.touchscreen.tap(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        wait()


def test_more_takes_a_second_tap_and_a_failure_and_is_kept(open_shop):
    page = open_shop('k="3"')
    address, more = page.url, page.get_by_role("button", name="More", exact=True)
    page.get_by_placeholder("Add words").fill("thing")
    more.tap()
    expect(titles(page)).to_have_count(6)
    page.route("**/api/search*", lambda route: route.abort(), times=1)
    more.tap()
    expect(page.get_by_role("status")).to_contain_text("cannot be reached")
    page.get_by_text("Try again").tap()
    expect(titles(page)).to_have_count(9)
    page.reload()
    expect(titles(page)).to_have_count(9)
    tap_twice(page, more, lambda: expect(titles(page)).to_have_count(12))
    assert (page.url, len(set(titles(page).all_inner_texts()))) == (address, 12)


def test_a_language_gives_texts_strings_and_prices(open_shop):
    page = open_shop('text-words="Wörter" text-sold-out="Ausverkauft"', '<html lang="de-DE">')
    page.get_by_placeholder("Wörter").fill("becher garnitur")
    expect(page.locator(".card")).to_have_text(["Becher1.234,50 €", "Garnitur5,00 €Ausverkauft"])
    page.get_by_placeholder("Wörter").fill("mug-01")
    page.locator("sketchspace-search").evaluate("widget => widget.lang = 'en_US'")
    expect(page.locator(".card").first).to_have_text("Thing mug-01€1,234.50")


@pytest.mark.firefox
def test_a_shoppers_photo_finds_a_product_which_shows_its_main_picture(open_shop, storefront, demo):
    page, main = open_shop(), storefront[3].search(text="set")[0].id
    page.locator("input[type=file]").set_input_files(demo / "feed.csv")
    expect(page.get_by_role("status")).to_contain_text("That photo cannot be used.")
    page.locator("input[type=file]").set_input_files(demo / "photos/bottles/bottle-02.jpg")
    for _ in range(2):
        expect(titles(page).first).to_have_text("Set")
        assert main in page.locator(".card img").first.get_attribute("src")
        page.reload()
    page.get_by_label("Remove: Your photo").click()
    expect(page.get_by_role("status")).to_have_text("Draw what you are looking for.")


def test_thumbs_and_unwanted_words_steer(open_shop):
    page = open_shop('k="20"')
    page.get_by_placeholder("Add words").fill("thing")
    page.get_by_label("Like this: Thing vase-02", exact=True).tap()
    expect(titles(page).first).to_have_text("Thing vase-02")
    page.get_by_label("Not like this: Thing mug-01").tap()
    page.get_by_placeholder("Without").fill("lamps")
    expect(titles(page)).to_have_count(13)
    page.reload()
    page.get_by_label("Remove: Not like this, Thing mug-01").tap()
    expect(titles(page)).to_have_count(14)
    expect(titles(page).first).to_have_text("Thing vase-02")


def test_similar_products_need_no_drawing(open_shop, storefront):
    page = open_shop('product="mug-01" k="3"')
    similar = storefront[3].similar(product="mug-01", k=3)
    expect(titles(page)).to_have_text([hit.product["title"] for hit in similar])
    expect(page.locator("canvas")).to_be_hidden()
    page.locator("sketchspace-search").evaluate("widget => widget.setAttribute('product', 'a/b')")
    expect(page.locator(".box")).to_be_hidden()


@pytest.mark.firefox
def test_the_storefronts_shortcuts_and_colours_stay_outside(open_shop):
    shortcuts = """<body style="background: black"><script>heard = [];
        for (const capture of [true, false]) for (const type of ["keydown", "keypress", "keyup"])
          document.addEventListener(type, (e) => { heard.push(e.key); e.preventDefault() }, capture)
        </script>"""
    page = open_shop(before=shortcuts)
    page.get_by_placeholder("Add words").click()
    page.keyboard.type("s/t")
    expect(page.get_by_placeholder("Add words")).to_have_value("s/t")
    page.keyboard.press("Escape")
    assert set(page.evaluate("heard")) == {"Escape"}
    expect(page.get_by_role("status")).to_have_css("background-color", "rgb(255, 255, 255)")


def test_the_public_page_has_a_currency_main_pictures_and_never_the_owners_tabs(
    browser, storefront, demo
):
    with browser.new_page() as page:
        held, main = [], storefront[3].search(text="set")[0].id
        page.route("**/api/info*", lambda route: held.append(route), times=1)
        with page.expect_request("**/api/info*"):
            page.goto(storefront[2])
        assert not page.locator("nav >> text=Teach").is_visible()
        held[0].continue_()
        page.set_input_files("#file", demo / "photos/bottles/bottle-02.jpg")
        first = page.locator("#results.ranked[aria-busy=false] .photo").first
        expect(first).to_contain_text("Set€5.00")
        assert main in first.locator("img").get_attribute("src")


@pytest.mark.firefox
def test_a_thumb_marks_the_photo_that_matched(open_shop, storefront, demo):
    page = open_shop()
    page.locator("input[type=file]").set_input_files(demo / "photos/bottles/bottle-02.jpg")
    with page.expect_request(lambda request: "like=" in request.url) as request:
        page.get_by_label("Like this: Set", exact=True).click()
    assert f"like={storefront[3].details('bottles/bottle-02.jpg')['id']}" in request.value.url


@pytest.mark.firefox
def test_a_withdrawn_products_mark_is_dropped(browser, shop, home, demo, tmp_path):
    with serving(home, "--public") as url:
        (page := browser.new_page()).goto(f"{url}widget")
        page.get_by_placeholder("Add words").fill("teapot")
        gone = titles(page).first.inner_text()
        page.get_by_label(f"Like this: {gone}", exact=True).click()
        expect(page.locator("[part~=chip]")).to_be_visible()
        rows = (demo / "feed.csv").read_text().splitlines(keepends=True)
        (tmp_path / "feed.csv").write_text("".join(row for row in rows if gone not in row))
        shop.update(products=tmp_path / "feed.csv")
        page.get_by_placeholder("Add words").fill("lamp")
        expect(titles(page)).to_have_count(4)
        expect(page.locator("[part~=chip]")).to_have_count(0)


@pytest.mark.firefox
def test_the_ink_follows_the_theme_and_hidden_hides(open_shop):
    page = open_shop()
    draw(page, SQUARE)
    page.evaluate("document.body.style.setProperty('--sketchspace-text', 'white')")
    is_white = """(canvas) => new Promise((done) => setInterval(() => {
        const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
        if (new Uint32Array(data.buffer).includes(0xffffffff)) done(true);
        setTimeout(done, 10000, false);
    }, 50))"""
    assert page.locator("canvas").evaluate(is_white)
    page.locator("sketchspace-search").evaluate("widget => widget.hidden = true")
    expect(page.locator("canvas")).to_be_hidden()


@pytest.mark.firefox
def test_a_reload_keeps_the_place_and_each_step_and_another_address_has_its_own(open_shop):
    page = open_shop('k="18"')
    draw(page, [*SQUARE, [[50, 400], [200, 200]]])
    page.get_by_placeholder("Add words").fill("thing")
    expect(titles(page)).to_have_count(18)
    page.evaluate("scrollTo(0, 500)")
    page.reload()
    page.wait_for_function("scrollY === 500")
    for _ in range(2):
        page.get_by_role("button", name="Undo").click()
    expect(page.get_by_placeholder("Add words")).to_have_value("")
    expect(page.get_by_role("button", name="Clear")).to_be_enabled()
    expect(open_shop(query="?p=1").get_by_role("button", name="Clear")).to_be_disabled()


@pytest.mark.firefox
def test_a_failure_greys_the_old_cards_and_clear_takes_everything(open_shop):
    page = open_shop('k="18"')
    page.get_by_placeholder("Add words").fill("thing")
    expect(titles(page)).to_have_count(17)
    page.evaluate("() => { works = fetch; fetch = () => Promise.reject(new TypeError()); }")
    page.get_by_label("Like this", exact=False).last.click()
    expect(page.get_by_text("Try again")).to_be_in_viewport(ratio=1)
    expect(page.locator(".cards")).to_have_css("opacity", "0.3")
    page.evaluate("() => { fetch = works; }")
    page.get_by_text("Try again").click()
    expect(page.locator(".cards")).to_have_css("opacity", "1")
    page.get_by_role("button", name="Clear").click()
    expect(page.get_by_role("status")).to_have_text("Draw what you are looking for.")
    expect(page.locator("[part~=chip]")).to_have_count(0)
