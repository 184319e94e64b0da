"""Real sketches put on made-up notebook pages, as scanners and phones deliver them."""

import cv2
import numpy as np

from benchmarks.distortions import saved

SIDE = 600


def _colour(code):
    return tuple(bytes.fromhex(code))


def blank():
    return np.full((SIDE, SIDE, 3), 255, np.uint8)


def rules(code, step, width=1, margin=0):
    page = blank()
    for y in range(step // 2, SIDE, step):
        page[y : y + width, margin : SIDE - margin] = _colour(code)
    return page


def grid(code, step):
    return np.minimum(rules(code, step), rules(code, step).transpose(1, 0, 2))


def dotted():
    page = blank()
    for y in range(10, SIDE, 22):
        for x in range(10, SIDE, 22):
            cv2.circle(page, (x, y), 1, _colour("808080"), -1)
    return page


def notebook():
    page = rules("9fc0e8", 26)
    page[:, 60:62] = _colour("e05060")
    for y in (100, 300, 500):
        cv2.circle(page, (28, y), 10, (50, 45, 40), -1)
    return page


def spiral():
    page = grid("c4d4e0", 15)
    for y in range(12, SIDE, 24):
        cv2.ellipse(page, (10, y), (22, 6), -15, 0, 360, (40, 40, 40), 2)
    return page


def bordered():
    return cv2.rectangle(blank(), (30, 30), (SIDE - 30, SIDE - 30), _colour("606060"), 2)


def cornell():
    page = blank()
    page[70:540:28, 150:] = _colour("a0a0a0")
    page[[50, 51, 560, 561]] = page[50:560, 150:152] = _colour("606060")
    return page


def millimetre():
    heavy = rules("e08040", 50, 2)
    return np.minimum.reduce([grid("f8c8a0", 5), heavy, heavy.transpose(1, 0, 2)])


def hexagons():
    page, turns = blank(), np.arange(6) * np.pi / 3
    corners = 20 * np.column_stack([np.cos(turns), np.sin(turns)])
    for column, row in np.ndindex(21, 19):
        centre = 30 * column, 34.64 * (row + column % 2 / 2)
        cv2.polylines(page, [np.int32(np.rint(corners + centre))], True, _colour("b0b0b0"))
    return page


def isometric():
    page = rules("a0b0c0", 26).transpose(1, 0, 2).copy()
    for y in range(-360, SIDE + 360, 30):
        for rise in (-346, 346):
            cv2.line(page, (0, y), (SIDE, y + rise), _colour("a0b0c0"), 1, cv2.LINE_AA)
    return page


def staves():
    page = blank()
    for top in range(40, SIDE - 60, 80):
        page[top : top + 40 : 9, 35:-35] = _colour("606060")
    return page


def scanner_edge():
    page = blank()
    page[:, -3:] = 128
    return page


def signed():
    page = cv2.putText(
        blank(), "Sample name", (15, 32), cv2.FONT_HERSHEY_SIMPLEX, 0.7, (20,) * 3, 2
    )
    return cv2.putText(page, "12/03/2026", (450, 585), cv2.FONT_HERSHEY_SIMPLEX, 0.7, (20,) * 3, 2)


def drawn_on(page, grey, ink="101018"):
    cover = np.pad(1 - cv2.resize(grey, (460, 460)) / 255, 70)[..., None]
    return np.uint8(page * (1 - cover * (1 - np.array(_colour(ink)) / 255)))


def photographed(page, rng, table=(150, 105, 60), curl=0):
    """Askew on a grained table, in uneven light."""
    if curl:
        x, y = np.meshgrid(*[np.arange(SIDE, dtype=np.float32)] * 2)
        sagged = y + np.float32(curl) * np.sin(x * np.float32(np.pi / SIDE))
        page = cv2.remap(page, x, sagged, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    corners = np.float32([[0, 0], [1, 0], [1, 1], [0, 1]])
    placed = np.float32(corners * 900 + (100, 200) + rng.uniform(-35, 35, (4, 2)))
    grain = cv2.resize(rng.uniform(0.75, 1.05, (160, 5)), (1100, 1300))[..., None]
    scene = np.uint8(np.minimum(grain * table, 255))
    view = cv2.getPerspectiveTransform(corners * SIDE, placed)
    cv2.warpPerspective(page, view, (1100, 1300), scene, borderMode=cv2.BORDER_TRANSPARENT)
    light = cv2.resize(rng.uniform(0.7, 0.95, (2, 2)), (1100, 1300))[..., None]
    lit = scene * light + rng.normal(0, 2, (1300, 1100, 1))
    return saved(np.uint8(np.clip(lit, 0, 255)), "JPEG", quality=88)


def _scanned(make, ink="101018"):
    return lambda grey, rng: saved(drawn_on(make(), grey, ink), compress_level=1)


PAPERS = {
    "plain page": _scanned(blank),
    "grey grid": _scanned(lambda: grid("bdbdbd", 20)),
    "blue rules": _scanned(lambda: rules("40a0ff", 32)),
    "pale rules, with margins": _scanned(lambda: rules("c0d8f0", 32, margin=30)),
    "black rules": _scanned(lambda: rules("101010", 32)),
    "pencil on blue rules": _scanned(lambda: rules("40a0ff", 32, 2), "909090"),
    "dotted page": _scanned(dotted),
    "blue pen; rules, margin, holes": _scanned(notebook, "2030a0"),
    "squared, spiral-bound": _scanned(spiral),
    "millimetre paper": _scanned(millimetre),
    "isometric grid": _scanned(isometric),
    "hexagons": _scanned(hexagons),
    "music staves": _scanned(staves),
    "Cornell notes": _scanned(cornell),
    "printed border": _scanned(bordered),
    "scanner's edge": _scanned(scanner_edge),
    "name and date": _scanned(signed),
    "notebook on a wooden table": lambda g, rng: photographed(drawn_on(notebook(), g), rng),
    "curled grid on a pale table": lambda g, rng: photographed(
        drawn_on(grid("b0c0d0", 20), g), rng, (205, 205, 200), curl=8
    ),
}
