"""Google Merchant's attributes, from a table or from RSS or Atom. A row is a variant."""

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile
from pathlib import Path

from sketchspace.common.tables import Record
from sketchspace.errors import InputError, LimitError
from sketchspace.feeds.items import (
    IN_STOCK,
    OUT_OF_STOCK,
    Item,
    Offer,
    distinct,
    field_name,
    is_on_sale,
    levels,
    plain_text,
)

_NO_FIELDS = {"id", "item_group_id", "title", "description", "summary", "link", "mobile_link"}
_NO_FIELDS |= {"price", "sale_price", "sale_price_effective_date", "image_link"}
_NO_FIELDS |= {"additional_image_link", "currency", ""}
_STOCK = {"instock": IN_STOCK, "outofstock": OUT_OF_STOCK, "preorder": "preorder"}
_MOST_DEPTH = 32


def fits(header: list[str]) -> bool:
    names = set(map(field_name, header))
    return "id" in names and bool(names & {"title", "image_link"})


def xml_records(path: Path) -> Iterator[Record]:
    """Each item or entry, numbered in place of a line."""
    from defusedxml import DefusedXmlException, ElementTree

    number = depth = 0
    try:
        for event, node in ElementTree.iterparse(path, ("start", "end")):
            depth += 1 if event == "start" else -1
            if depth > _MOST_DEPTH:
                raise LimitError(f"{path} is over the limit of {_MOST_DEPTH} nested elements.")
            if event == "end" and node.tag.rpartition("}")[2] in ("item", "entry"):
                cells: dict[str, list[str]] = {}
                # Google's own element goes before RSS's or Atom's of the same name.
                for child in sorted(node, key=lambda child: "base.google.com" not in child.tag):
                    name = child.tag.rpartition("}")[2]
                    is_text = not len(child) or name in ("title", "description", "summary")
                    text = "".join(child.itertext()).strip() * is_text or child.get("href", "")
                    cells.setdefault(name, []).extend(distinct([text]))
                repeated = ("additional_image_link", "product_type")
                joined = {n: ", ".join(v if n in repeated else v[:1]) for n, v in cells.items()}
                yield Record(number := number + 1, joined)
                node.clear()
    except DefusedXmlException:
        raise InputError(f"{path} declares XML entities, which a feed must not.") from None
    except InputError:
        raise
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"{path} is not valid XML: {error}.") from None


def items(records: Iterable[Record]) -> list[Item]:
    found: dict[tuple[bool, str], Item] = {}
    names: dict[str, str] = {}
    for line, given in records:
        cells = {
            names.get(heading) or names.setdefault(heading, field_name(heading)): value
            for heading, value in given.items()
            if value
        }
        if "id" not in cells:
            if cells.keys() & {"image_link", "link"}:
                raise InputError(f"row {line} has no id")
            continue
        if not cells.keys() - {"id", "price", "sale_price"}:  # A row of totals, or a remark.
            continue
        group, title = cells.get("item_group_id"), cells.get("title", "")
        if (key := (bool(group), group or cells["id"])) not in found:
            text = plain_text(cells.get("description") or cells.get("summary", ""))
            found[key] = Item(key[1], title, text, cells.get("link", ""))
        found[key].title = _shared_title(found[key].title, title)
        found[key].offers.append(_offer(line, cells))
    return list(found.values())


def _offer(line: int, cells: dict[str, str]) -> Offer:
    start, _, end = cells.get("sale_price_effective_date", "").partition("/")
    price = (is_on_sale(start, end) and cells.get("sale_price")) or cells.get("price", "")
    fields = {name: [value] for name, value in cells.items() if name not in _NO_FIELDS}
    for name in fields.keys() & {"color", "material"}:
        fields[name] = distinct([cells[name], *cells[name].split("/")])
    if "product_type" in cells:
        paths = (
            cells["product_type"].split(",")
            if ">" in cells["product_type"]
            else fields["product_type"]
        )
        fields["product_type"] = distinct([*paths, *levels(paths, ">")])
    if "tag" in cells:
        fields["tag"] = distinct(re.split("[,;]", cells["tag"]))
    if "availability" in cells:
        stock = re.sub(r"[\W_]", "", cells["availability"].lower())
        fields["availability"] = [_STOCK.get(stock, stock)]
    more = cells.get("additional_image_link", "")  # An address may hold commas of its own.
    others = re.split(r",\s*(?=https?://)" if "://" in more else ",", more)
    pictures = distinct([cells.get("image_link", ""), *others])
    price = f"{price} {cells.get('currency', '')}".strip() if price else ""
    return Offer(cells["id"], line, price, fields, pictures, cells.get("link", ""))


def _shared_title(first: str, second: str) -> str:
    """Variants' titles mostly end in their colour or size, which the product's leaves out."""
    words = zip(first.split(), second.split(), strict=False)
    shared = " ".join(a for a, _ in takewhile(lambda pair: pair[0] == pair[1], words))
    shared = shared.rstrip(" -–—,|(/:")
    return shared if first != second and len(shared) >= len(first) / 3 else first or second
