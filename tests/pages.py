"""What the tests of the page share."""

from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect

SQUARE = [[[90, 380, 380, 380, 90, 90, 90], [90, 90, 200, 380, 380, 200, 90]]]
BOXES = [
    [[x, x, x, x + 150, x + 150, x + 150, x], [150, 220, 300, 300, 220, 150, 150]]
    for x in (30, 290)
]
LAPTOP, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 720}
# Firefox's driver does not give a request's body.
RECORDING = """{
    const fetching = fetch;
    window.fetch = (url, options) => {
        if (/(search|similar)[?].*offset=0/.test(url)) {
            const { body } = options;
            const parts = body instanceof FormData ? [...body.keys()] : body ? ["sketch"] : [];
            const strokes = typeof body === "string" && JSON.parse(body).strokes;
            window.asked = { url, parts, strokes };
        }
        return fetching(url, options);
    };
}"""


def box_of(element):
    """Where it lies once it shows. `bounding_box` does not wait for that."""
    expect(element).to_be_visible()
    return element.bounding_box()


def placed(page, stroke):
    box = box_of(page.locator("canvas"))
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


def photos_in(page):
    return expect(page.locator("#results[aria-busy=false] .photo"))


def asked(page):
    """The request whose answer is on show: its parameters, route, parts and strokes."""
    expect(page.locator("#results")).to_have_attribute("aria-busy", "false")
    last = page.evaluate("asked")
    address = urlsplit(last.pop("url"))
    return parse_qs(address.query) | last | {"route": address.path}


def chips(page):
    return expect(page.locator("#chips bdi"))


def act(page, name, action):
    """Presses one of the buttons that a card shows when it is pointed at."""
    page.locator(f".photo:has-text('{name}') .{action}:visible").click()


def choose_colour(page, colour):
    page.click("#show-colours")
    page.locator("#swatches").get_by_label(colour, exact=True).click()


def filter_by(page, control, value):
    page.click("#show-filters")
    if page.locator(control).evaluate("control => control.tagName") == "SELECT":
        page.select_option(control, value)
    else:
        page.fill(control, value)
        page.keyboard.press("Enter")
    page.click("#show-filters")


def shade(page, colour, stroke):
    page.click("#shade")
    page.locator("#palette").get_by_label(colour, exact=True).click()
    draw(page, [stroke])
    page.click("#pen")


def strokes_in(page):
    return page.evaluate(
        "import('./static/page/desk.js').then((m) => m.desk.store.state.strokes.length)"
    )


def go(page, steps):
    """Back or forward within the page, which Firefox's driver does not always notice."""
    script = """(steps) => new Promise((arrived) => {
        addEventListener("popstate", () => arrived());
        history.go(steps);
    })"""
    page.evaluate(script, steps)
