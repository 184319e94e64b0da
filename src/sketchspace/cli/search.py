"""`sketchspace search`."""

import json
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, BadParameter, Exit, Option

import sketchspace
from sketchspace.cli.options import AsJson, Encoder, Force, IndexFolder
from sketchspace.cli.output import note, print_table, printable
from sketchspace.errors import InputError
from sketchspace.options import SearchRequest, Thing

if TYPE_CHECKING:
    from sketchspace.imaging.sources import Loaded
    from sketchspace.index import Hits


def search(
    options: SearchRequest,
    home: IndexFolder,
    sketches: Annotated[
        list[str] | None,
        Argument(metavar="[SKETCH...]", help="Pictures, SVG, PDF or Quick, Draw! ndjson."),
    ] = None,
    photos: Annotated[
        list[Path] | None,
        Option("--photo", metavar="FILE", help="A photo of it; repeat it for several things."),
    ] = None,
    whole: Annotated[
        bool, Option("--whole", help="The sketch is of one thing, however loose its pieces.")
    ] = False,
    as_json: AsJson = False,
    sheet: Annotated[
        Path | None, Option(metavar="FILE", help="Also write a contact sheet, as PNG or JPEG.")
    ] = None,
    force: Force = False,
    features: Encoder = None,
) -> None:
    """Find photos by sketch, words, photo or colour."""
    photos = photos or []
    parts = (options.text, *photos, options.color, *options.where, *options.like)
    asked = ", ".join(str(part) for part in parts if part)
    if not sketches and not asked:
        raise BadParameter("give a sketch, --text, --photo, --color, --like or --where.")
    from threadpoolctl import threadpool_limits

    from sketchspace.cli.sheet import ContactSheet

    index = sketchspace.Index(home, features)
    contact = ContactSheet(sheet, index, force)
    threadpool_limits(1, "blas")  # Its idle threads would spin on the cores that a network needs.
    request = options.model_copy(update={"things": [Thing()]}) if whole and sketches else options

    def show(label: dict[str, Any], drawing: "Loaded | None") -> None:
        hits = index.search(drawing, photo=photos, request=request)
        contact.add(drawing, next(iter(photos), None), asked, hits, options.offset)
        if as_json:
            print(json.dumps({**label, **hits.as_record()}))
        else:
            print(printable(", drawing ".join(map(str, label.values()))))
            _print_notes(hits, has_colour=bool(options.color))
            _print_hits(hits, options.offset)

    failed = False
    if not sketches:
        show({"query": asked}, None)
    for name in sketches or ():
        try:
            for label, drawing in _drawings(name):
                show(label, drawing)
        except InputError as error:
            note(f"Error: {error}")
            failed = True
            if name not in str(error):  # It is about an option, so every sketch would meet it.
                break
    contact.save()
    if failed:
        raise Exit(1)


def _print_notes(hits: "Hits", has_colour: bool) -> None:
    for code, message in hits.notices:
        if code == "weak_match":  # The others have gone to the log.
            note(message)
    if len(hits.things) > 1:
        note(f"The sketch was read as {len(hits.things)} things; --whole takes it as one.")
    if hits.wash and not has_colour:
        note(f"The sketch is shaded; --color '{hits.wash}' asks for its colour too.")


def _print_hits(hits: "Hits", offset: int) -> None:
    from sketchspace.index import OFFLINE

    has_products, rows = any(hit.product for hit in hits), []
    for rank, hit in enumerate(hits, offset + 1):
        cells = ["", ""] * has_products
        if product := hit.product:
            price = "" if product["price"] is None else f"{product['price']:.2f}"
            cells = [f"{price} {product['currency'] or ''}".strip(), product["title"]]
        stacked = [f"and {len(hit.stack) - 1} like it"] * (len(hit.stack) > 1)
        cells += [hit.path if product else hit.key, ", ".join(stacked + [OFFLINE] * hit.offline)]
        rows.append([str(rank), f"{hit.score:.3f}", *cells])
    print_table(("Rank", "Score", *["Price", "Product"] * has_products, "Photo", ""), rows)


def _drawings(name: str) -> Iterator[tuple[dict[str, Any], "Loaded"]]:
    """Each drawing in a file, numbered if there are several."""
    from sketchspace.imaging.sources import Loaded, drawings, naming

    with naming(name):
        rest = drawings(name)
        first = list(islice(rest, 2))
        for number, drawing in enumerate(chain(first, rest), start=1):
            label = {"query": name} | ({"drawing": number} if len(first) > 1 else {})
            yield label, Loaded(name, drawing)
