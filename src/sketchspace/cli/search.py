"""`sketchspace search`."""

import json
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, BadParameter, Exit, Option

from sketchspace.cli.options import AsJson, IndexFolder
from sketchspace.cli.output import note, print_table, printable
from sketchspace.errors import InputError

if TYPE_CHECKING:
    from sketchspace.imaging.sources import Loaded
    from sketchspace.index import Hit, Hits


def search(
    folder: IndexFolder,
    sketches: Annotated[
        list[str] | None,
        Argument(metavar="[SKETCH...]", help="Pictures, SVG, PDF or Quick, Draw! ndjson."),
    ] = None,
    k: Annotated[int, Option("-k", min=1, metavar="N", help="Results for each search.")] = 10,
    as_json: AsJson = False,
    text: Annotated[str | None, Option(metavar="WORDS", help="What it is, in any words.")] = None,
    photos: Annotated[
        list[Path] | None,
        Option("--photo", metavar="FILE", help="A photo of it; repeat it for several things."),
    ] = None,
    box: Annotated[
        str | None, Option(metavar="X,Y,W,H", help="A part of the photo, in fractions of it.")
    ] = None,
    color: Annotated[
        str | None, Option("--color", "--colour", metavar="NAME|#HEX", help="Its colour.")
    ] = None,
    no_mirror: Annotated[
        bool, Option("--no-mirror", help="It must face as the sketch does.")
    ] = False,
    where: Annotated[
        list[str] | None,
        Option(metavar="CONDITION", help="Such as 'price<50' or tag=boot. All must hold."),
    ] = None,
    offset: Annotated[int, Option(min=0, metavar="N", help="Pass over this many results.")] = 0,
    tags: Annotated[str, Option(metavar="WORDS", help="Raise photos with these tags.")] = "",
    subfolder: Annotated[
        str | None, Option("--folder", metavar="NAME", help="Search only this subfolder.")
    ] = None,
    sheet: Annotated[
        Path | None, Option(metavar="FILE", help="Also write a contact sheet, as PNG or JPEG.")
    ] = None,
    stack: Annotated[
        bool, Option("--stack", help="Give copies, bursts and RAW + JPEG pairs as one result.")
    ] = False,
    like: Annotated[
        list[str] | None, Option(metavar="PATH", help="More like this result; repeat it.")
    ] = None,
    unlike: Annotated[
        list[str] | None, Option(metavar="PATH", help="Less like this result; repeat it.")
    ] = None,
    without: Annotated[
        list[str] | None, Option("--not", metavar="WORDS", help="What it must not show.")
    ] = None,
    whole: Annotated[
        bool, Option("--whole", help="The sketch is of one thing, however loose its pieces.")
    ] = False,
    lang: Annotated[
        str | None, Option(metavar="TAG", help="The language of a shop's texts, such as de.")
    ] = None,
) -> None:
    """Find photos by sketch, words, photo or colour."""
    photos, like = photos or [], like or []
    asked = [str(part) for part in (text, *photos, color, *(where or ()), *like) if part]
    if not sketches and not asked:
        raise BadParameter("give a sketch, --text, --photo, --color, --like or --where.")
    from threadpoolctl import threadpool_limits

    from sketchspace.cli.sheet import ContactSheet
    from sketchspace.index import Index

    index = Index(folder)
    contact = ContactSheet(sheet, index)
    threadpool_limits(1, "blas")  # Its idle threads would spin on the cores that a network needs.

    def show(label: dict[str, Any], drawing: "Loaded | None") -> None:
        hits = index.search(
            drawing,
            k,
            text=text,
            photo=photos,
            things=[{}] if whole and drawing else None,
            box=box,
            color=color,
            mirror=not no_mirror,
            where=where or (),
            offset=offset,
            tags=tags,
            folder=subfolder,
            stack=stack,
            like=like,
            unlike=unlike or (),
            without=without,
            lang=lang,
        )
        contact.add(drawing, next(iter(photos), None), ", ".join(asked), hits, offset)
        if as_json:
            found = label | {"results": [hit.as_record() for hit in hits]} | hits.as_record()
            print(json.dumps(found | ({"warnings": hits.warnings} if hits.warnings else {})))
        else:
            print(printable(", drawing ".join(map(str, label.values()))))
            _print_notes(hits, has_colour=bool(color))
            _print_hits(hits, offset)

    failed = False
    if not sketches:
        show({"query": ", ".join(asked)}, None)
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
    if hits.weak:
        note(hits.warnings[0])
    if len(hits.things) > 1:
        note(f"The sketch was read as {len(hits.things)} things; --whole takes it as one.")
    if hits.wash and not has_colour:
        note(f"The sketch is shaded; --color '{hits.wash}' asks for its colour too.")


def _print_hits(hits: "list[Hit]", offset: int) -> None:
    from sketchspace.imaging.disks import OFFLINE

    def described(product: dict[str, Any] | None) -> list[str]:
        if product is None:
            return ["", ""]
        price = "" if product["price"] is None else f"{product['price']:.2f}"
        return [f"{price} {product['currency'] or ''}".strip(), product["title"]]

    def remarks(hit: "Hit") -> str:
        stacked = [f"and {len(hit.stack) - 1} like it"] * (len(hit.stack) > 1)
        return ", ".join(stacked + [OFFLINE] * hit.offline)

    columns = ("Price", "Product") if any(hit.product for hit in hits) else ()
    rows = [
        [
            str(rank),
            f"{hit.score:.3f}",
            *described(hit.product)[: len(columns)],
            hit.path,
            remarks(hit),
        ]
        for rank, hit in enumerate(hits, offset + 1)
    ]
    print_table(("Rank", "Score", *columns, "Photo", ""), rows)


def _drawings(name: str) -> Iterator[tuple[dict[str, Any], "Loaded"]]:
    """Each drawing in a file, numbered if there are several."""
    from sketchspace.imaging.sources import Loaded, drawings, naming

    with naming(name):
        rest = drawings(name)
        first = list(islice(rest, 2))
        for number, drawing in enumerate(chain(first, rest), start=1):
            label = {"query": name} | ({"drawing": number} if len(first) > 1 else {})
            yield label, Loaded(name, drawing)
