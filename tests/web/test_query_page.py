"""The page's one query: its chips, its request, and Undo, Back and reload."""

import json
import random
from collections import defaultdict

import pytest
from helpers import strokes_of
from pages import (
    BOXES,
    SQUARE,
    act,
    asked,
    best,
    chips,
    choose_colour,
    draw,
    filter_by,
    go,
    photos_in,
    placed,
    shade,
    strokes_in,
)
from playwright.sync_api import expect

pytestmark = pytest.mark.firefox

ON_THE_SECOND, ACROSS_THE_SECOND = [[320, 400], [220, 230]], [[270, 310], [220, 220]]


def things(page):
    return json.loads(asked(page).get("things", ["null"])[0])


def edit(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def draw_two_things(page):
    draw(page, BOXES)
    page.click("#group")
    draw(page, [ACROSS_THE_SECOND])
    page.click("#pen")


def test_marks_steer_at_once_and_outlast_back_and_reload(visit, index, photos, sketch):
    page = visit()
    draw(page, strokes_of(sketch))
    best(page).to_have_text("teapot-01.jpg")
    page.locator("#results .unlike").first.dblclick()
    photos_in(page).to_have_count(19)
    expect(page.locator("#results").get_by_text("teapot-01.jpg")).to_have_count(0)
    act(page, "lamp-01", "like")
    asked(page)
    expect(page.locator(".photo:has-text('lamp-01') .like[aria-pressed=true]")).to_be_focused()
    page.locator(".open").first.click()
    expect(page.locator("#reasons span:first-child")).to_have_text(
        ["Drawing", "More like", "Less like"]
    )
    go(page, -1)
    page.reload()
    assert [len(asked(page)[way]) for way in ("like", "unlike")] == [1, 1]
    page.get_by_label("Remove Less like teapot-01.jpg").click()
    photos_in(page).to_have_count(20)

    act(page, "teapot-01", "mark")
    expect(page.locator(".chip[data-kind=like]")).to_have_count(2)
    page.click("#toast button")
    expect(page.locator(".chip[data-kind=like]")).to_have_count(1)
    (photos / "lamps/lamp-01.jpg").unlink()
    index.update(photos)
    page.reload()
    best(page).to_have_text("teapot-01.jpg")
    chips(page).to_have_text(["Drawing"])


def test_strokes_are_grouped_and_shaded_and_each_thing_has_its_box(look):
    page = look()
    draw(page, BOXES)
    shade(page, "green", ON_THE_SECOND)
    assert (asked(page)["color"], strokes_in(page)) == (["green"], 2)
    page.click("#group")
    draw(page, [ACROSS_THE_SECOND])
    split = [{"strokes": [0]}, {"strokes": [1], "color": "green"}]
    assert things(page) == split
    expect(page.locator("#results .photo").first.locator(".box[data-thing]")).to_have_count(2)
    expect(page.locator("#thing-labels")).to_have_text("12")
    edit(page, "Thing 1")
    page.select_option("#thing-colour", "red")
    split[0]["color"] = "red"
    page.reload()
    assert things(page) == split
    draw(page, [[[60, 150], [200, 200]]])
    split[0]["strokes"].append(2)
    assert things(page) == split
    edit(page, "Thing 2")
    page.click("#one-thing")
    assert len(things(page)) == 1
    page.click("#undo")
    edit(page, "Thing 2")
    page.select_option("#thing-colour", "")
    assert things(page) == [split[0], {"strokes": [1]}]
    page.click("#own-things")
    assert (things(page), "color" in asked(page)) == (None, False)


def test_a_shade_stays_with_its_thing_when_the_server_finds_a_second(look):
    page = look()
    found = [{"box": [0, 0, 1, 1], "strokes": [n]} for n in range(2)]
    page.evaluate(
        """(things) => { const real = fetch; fetch = async (url, options) => {
            const answer = await real(url, options);
            if (!/search/.test(url) || asked.strokes.length < 2) return answer;
            return Response.json({ ...await answer.json(), things });
        }}""",
        found,
    )
    draw(page, BOXES[1:])
    shade(page, "green", ON_THE_SECOND)
    draw(page, BOXES[:1])
    chips(page).to_have_text(["Thing 1", "green", "Thing 2"])
    assert things(page) == [{"strokes": [0], "color": "green"}, {"strokes": [1]}]
    assert "color" not in asked(page)


def test_a_shaded_drawing_can_be_saved_and_seen_among_the_pairs(visit, index):
    page = visit()
    draw(page, BOXES)
    shade(page, "green", ON_THE_SECOND)
    page.locator("#results.ranked[aria-busy=false] .mark").first.click()
    page.click("nav >> text=Teach")
    page.click("nav >> text=Pairs")
    expect(page.locator("#pair-list .card")).to_have_count(1)


def test_a_scan_takes_a_photos_place_and_a_huge_file_is_not_sent(look, photos, sketch, tmp_path):
    page = look()
    page.set_input_files("#file", photos / "lamps/lamp-03.jpg")
    best(page).to_have_text("lamp-03.jpg")
    page.set_input_files("#file", sketch)
    best(page).to_have_text("teapot-01.jpg")
    assert asked(page)["parts"] == ["sketch"]
    page.evaluate(
        """() => {
        const data = new DataTransfer();
        data.items.add(new File(Array(200).fill(new Blob([new Uint8Array(2 ** 20)])), "a.tif"));
        fetch = Blob.prototype.arrayBuffer = () => reportError(new Error("It was read."));
        dispatchEvent(Object.assign(new Event("drop"), { dataTransfer: data }));
    }"""
    )
    expect(page.locator("#toast")).to_contain_text("over the limit of 63 MB")


def test_a_stroke_outlasts_typing_and_an_erased_things_colour_does_not_come_back(look):
    page = look()
    draw_two_things(page)
    edit(page, "Thing 2")
    page.select_option("#thing-colour", "red")
    page.keyboard.press("Escape")
    page.fill("#words", "mug")
    start, end = placed(page, [[60, 150], [200, 200]])
    page.mouse.move(*start)
    page.mouse.down()
    assert asked(page)["text"] == ["mug"]
    page.mouse.move(*end)
    page.mouse.up()
    assert strokes_in(page) == 3
    page.click("#eraser")
    draw(page, BOXES[1:])
    page.click("#pen")
    draw(page, BOXES[1:])
    assert things(page) == [{"strokes": [0, 1]}, {"strokes": [2]}]


def test_undo_after_clear_restores_everything_and_a_flip_mirrors(look, photos):
    page = look()
    page.set_input_files("#file", photos / "lamps/lamp-03.jpg")
    best(page).to_have_text("lamp-03.jpg")
    draw(page, BOXES[:1])
    page.fill("#words", "lamp")
    choose_colour(page, "red")
    act(page, "mug-01", "like")
    before = asked(page)
    page.click("#clear")
    chips(page).to_have_count(0)
    page.reload()
    page.click("#undo")
    chips(page).to_have_text(["Drawing", "Photo", "red", "More like mug-01.jpg"])
    assert asked(page) == before
    page.get_by_label("Remove Photo").click()
    ((xs, ys),) = asked(page)["strokes"]
    page.click("#flip")
    assert asked(page)["strokes"] == [[pytest.approx([512 - x for x in xs]), ys]]


def test_a_reload_keeps_the_latest_of_many_large_steps(look):
    page = look()
    script = """async () => {
        const { Store } = await import("./static/core/store.js");
        const store = new Store("large", { photo: "" });
        for (const letter of "abcdefghijklmno") store.change({ photo: letter.repeat(600_000) });
        return new Store("large", { photo: "" }).state.photo[0];
    }"""
    assert page.evaluate(script) == "o"


def shown_in_chips(page):
    """The request that the bar stands for, read from its texts alone."""
    script = "(chips) => chips.map((chip) => [chip.dataset.kind, chip.textContent])"
    shown, drawn = defaultdict(list), []
    for kind, label in page.locator("#chips li").evaluate_all(script):
        if kind == "thing":
            drawn.append(None)
        elif kind == "thing-color":
            drawn[-1] = label
        else:
            shown[kind].append(label)
    where = [label.replace("Tag: ", "tag==") for label in shown["tag"]]
    return {
        "parts": ["sketch"] * bool(drawn) + ["photo"] * len(shown["photo"]),
        "similar": bool(shown["similar"]),
        "text": page.input_value("#words").split(),
        "colours": sorted(shown["color"] + list(filter(None, drawn))),
        "things": len(drawn),
        "marks": [len(shown["like"]), len(shown["unlike"])],
        "without": [label.removeprefix("Without ") for label in shown["without"]],
        "folder": [label.removeprefix("In ") for label in shown["folder"]],
        "where": where,
        "mirror": not shown["mirror"],
    }


def requested(page):
    sent, drawn = defaultdict(list, asked(page)), things(page) or []
    return {
        "parts": sent["parts"],
        "similar": "similar" in sent["route"],
        "text": sent["text"],
        "colours": sorted(sent["color"] + [one["color"] for one in drawn if "color" in one]),
        "things": len(drawn) or int("sketch" in sent["parts"]),
        "marks": [len(sent["like"]), len(sent["unlike"])],
        "without": sent["without"],
        "folder": sent["folder"],
        "where": sent["where"],
        "mirror": sent["mirror"] != ["false"],
    }


@pytest.mark.parametrize("seed", range(2))
def test_a_random_walk_ends_with_the_request_that_the_chips_show(seed, look, demo, sketch):
    page, rng, detours = look(), random.Random(seed), []

    def line():
        return [[rng.randrange(20, 460) for _ in range(2)] for _ in range(2)]

    def press(selector):
        """One of them, if there is any."""
        script = "(all, at) => all[Math.floor(at * all.length)]?.click()"
        page.locator(selector).evaluate_all(script, rng.random())

    def using(tool):
        press(f"#{tool}")
        draw(page, [line()])
        press("#pen")

    def upload(file):
        page.set_input_files("#file", file)
        expect(page.locator("#paper")).to_have_attribute("aria-busy", "false")

    def similar():
        asked(page)
        press("#results .open")
        if page.locator("#viewer").is_visible():
            press("#viewer-similar")
            detours.append(None)

    actions = [
        lambda: draw(page, [line()]),
        lambda: draw(page, SQUARE),
        *(lambda tool=tool: using(tool) for tool in ("shade", "eraser", "group")),
        *(lambda own=own: press(own) for own in ("#undo", "#redo", "#flip", "#clear", "#mirror")),
        *(lambda own=own: press(own) for own in (".chip .close", "#swatches button")),
        *(lambda own=own: press(f"#results {own}") for own in (".like", ".unlike")),
        lambda: page.fill("#words", rng.choice(["", "mug", "lamp"])),
        lambda: filter_by(page, "#without", rng.choice(["", "vase"])),
        lambda: filter_by(page, "#folder", rng.choice(["", "mugs"])),
        lambda: filter_by(page, "#tags", rng.choice(["mug", "red"])),
        lambda: upload(sketch),
        lambda: upload(demo / "photos/lamps/lamp-03.jpg"),
        similar,
        lambda: detours and (detours.pop(), go(page, -1)),
        lambda: (page.reload(), asked(page)),
    ]
    for step, action in enumerate(rng.sample(actions * 2, 2 * len(actions))):
        action()
        if step % 3 == 0:
            assert requested(page) == shown_in_chips(page), step
