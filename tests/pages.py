"""What the tests of the page share."""

from playwright.sync_api import expect

SQUARE = [[[90, 380, 380, 380, 90, 90, 90], [90, 90, 200, 380, 380, 200, 90]]]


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


def strokes_in(page):
    return page.evaluate("import('./static/desk.js').then(({pad}) => pad.sketch.strokes.length)")


def go(page, steps):
    """Back or forward within the page, which Firefox's driver does not always notice."""
    script = """(steps) => new Promise((arrived) => {
        addEventListener("popstate", () => arrived());
        history.go(steps);
    })"""
    page.evaluate(script, steps)
