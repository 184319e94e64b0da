"""Google Merchant's attributes, from a table or from RSS or Atom. A row is a variant."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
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
    levels,
    plain_text,
)
from sketchspace.feeds.sales import current_sale

_NO_FIELDS = {"id", "item_group_id", "title", "description", "summary", "link", "mobile_link"}
_NO_FIELDS |= {"price", "sale_price", "sale_price_effective_date", "image_link"}
_NO_FIELDS |= {"additional_image_link", "currency", ""}
_STOCK = {"instock": IN_STOCK, "outofstock": OUT_OF_STOCK, "preorder": "preorder"}
_REPEATED = ("additional_image_link", "product_type")
_MOST_DEPTH = 32


def fits(header: list[str]) -> bool:
    names = set(map(field_name, header))
    return "id" in names and bool(names & {"title", "image_link"})


def may_repeat(heading: str) -> bool:
    return field_name(heading) in _REPEATED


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
                joined = {n: ", ".join(v if n in _REPEATED else v[:1]) for n, v in cells.items()}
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
    name_of = cache(field_name)
    for line, given in records:
        cells = {name_of(heading): value for heading, value in given.items() if value}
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
        elif not group and found[key].title not in ("", title or found[key].title):
            first = found[key].offers[0].line
            raise InputError(f"rows {first} and {line} have the id {key[1]}, but different titles")
        found[key].title = _shared_title(found[key].title, title)
        found[key].offers.append(_offer(line, cells))
    return list(found.values())


def _offer(line: int, cells: dict[str, str]) -> Offer:
    start, _, end = cells.get("sale_price_effective_date", "").partition("/")
    amounts = cells.get("price"), current_sale(line, cells.get("sale_price", ""), start, end)
    fields = {name: [value] for name, value in cells.items() if name not in _NO_FIELDS}
    for name in fields.keys() & {"color", "material"}:
        fields[name] = distinct([cells[name], *cells[name].split("/")])
    if kinds := cells.get("product_type"):
        paths = kinds.split(",") if ">" in kinds else [kinds]
        fields["product_type"] = distinct([*paths, *levels(paths, ">")])
    if "tag" in cells:
        fields["tag"] = distinct(re.split("[,;]", cells["tag"]))
    if "availability" in cells:
        stock = re.sub(r"[\W_]", "", cells["availability"].lower())
        fields["availability"] = [_STOCK.get(stock, stock)]
    more = cells.get("additional_image_link", "")  # An address may hold commas of its own.
    others = re.split(r",\s*(?=https?://)" if "://" in more else ",", more)
    pictures = distinct([cells.get("image_link", ""), *others])
    price, sale = (f"{a} {cells.get('currency', '')}".strip() if a else "" for a in amounts)
    return Offer(cells["id"], line, price, fields, pictures, cells.get("link", ""), sale)


def _shared_title(first: str, second: str) -> str:
    """Variants' titles differ in their colour or size, which the product's leaves out."""
    if first == second or not (first and second):
        return first or second
    a, b = first.split(), second.split()
    start = _shared_start(a, b)
    end = _shared_start(a[len(start) :][::-1], b[len(start) :][::-1])[::-1]
    parts = (" ".join(words).strip(" -–—,|()/:").removesuffix(" in") for words in (start, end))
    return " ".join(filter(None, parts)) or first


def _shared_start(first: list[str], second: list[str]) -> list[str]:
    pairs = zip(first, second, strict=False)
    return [word for word, _ in takewhile(lambda pair: pair[0] == pair[1], pairs)]
