"""Marks, groups and shading in the page."""

import json
from urllib.parse import parse_qs, urlsplit

import pytest
from helpers import strokes_of
from pages import best, draw, go, strokes_in
from playwright.sync_api import expect

BOXES = [
    [[x, x, x, x + 150, x + 150, x + 150, x], [150, 220, 300, 300, 220, 150, 150]]
    for x in (30, 290)
]


def asked_after(page, action):
    with page.expect_request("**/api/search*") as request:
        action()
    return parse_qs(urlsplit(request.value.url).query)


@pytest.mark.firefox
def test_marks_steer_at_once_and_outlast_back_and_reload(visit, index, photos, sketch):
    page = visit()
    draw(page, strokes_of(sketch))
    best(page).to_have_text("teapot-01.jpg")
    page.locator("#results .unlike").first.dblclick()
    expect(page.locator("#results").get_by_text("teapot-01.jpg")).to_have_count(0)
    expect(page.locator("#results .card")).to_have_count(19)
    page.locator(".card:has-text('lamp-01') .like").click()
    expect(page.locator(".card:has-text('lamp-01') .like[aria-pressed=true]")).to_be_focused()
    page.locator(".open").first.click()
    go(page, -1)
    assert [len(asked_after(page, page.reload)[way]) for way in ("like", "unlike")] == [1, 1]
    page.get_by_label("Take the mark off teapot-01.jpg").click()
    expect(page.locator("#results .card")).to_have_count(20)

    page.locator(".card:has-text('teapot-01') .mark").click()
    expect(page.locator("#marks-like button")).to_have_count(2)
    page.click("#toast button")
    expect(page.locator("#marks-like button")).to_have_count(1)
    (photos / "lamps/lamp-01.jpg").unlink()
    index.update(photos)
    page.reload()
    best(page).to_have_text("teapot-01.jpg")
    expect(page.locator("#marks")).to_be_hidden()


def test_strokes_are_grouped_and_shaded_and_each_thing_has_its_box(visit):
    page = visit()
    draw(page, BOXES)
    page.click("#shade")
    page.get_by_label("green", exact=True).click()
    assert asked_after(page, lambda: draw(page, [[[320, 400], [220, 230]]]))["color"] == ["green"]
    assert strokes_in(page) == 2

    def things_after(action):
        return json.loads(asked_after(page, action).get("things", ["null"])[0])

    page.click("#group")
    split = [{"strokes": [0]}, {"strokes": [1], "color": "green"}]
    assert things_after(lambda: draw(page, [[[270, 310], [220, 220]]])) == split
    expect(page.locator("#results .card").first.locator(".box[data-thing]")).to_have_count(2)
    expect(page.locator("#thing-labels")).to_have_text("12")
    split[0]["color"] = "red"
    assert things_after(lambda: page.get_by_label("Thing 1: colour").select_option("red")) == split
    assert things_after(page.reload) == split
    split[0]["strokes"].append(2)
    assert things_after(lambda: draw(page, [[[60, 150], [200, 200]]])) == split
    assert len(things_after(lambda: page.click("#one-thing"))) == 1
    assert things_after(lambda: page.click("#undo")) == split
    assert things_after(lambda: page.click("#own-things")) is None
