"""Reads Google Merchant's attributes, from a table or from RSS or Atom. A row is a variant."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import takewhile
from pathlib import Path

from sketchspace.common.names import field_name
from sketchspace.errors import InputError, LimitError
from sketchspace.shop.feeds.items import Offer, Product
from sketchspace.shop.feeds.markup import plain_text
from sketchspace.shop.feeds.rows import Row, distinct, levels
from sketchspace.shop.feeds.sales import read_sale

_TEXTS = {"title", "description", "summary", "structured_title", "structured_description"}
_SINGLE = _TEXTS | {"id", "item_group_id", "link", "price", "sale_price", "currency"}
_SINGLE |= {"sale_price_effective_date", "image_link", "availability"}
_NO_FIELDS = _SINGLE - {"availability"} | {"mobile_link", "additional_image_link", ""}
_MOST_DEPTH = 32


def fits(header: list[str]) -> bool:
    names = set(map(_attribute, header))
    return "id" in names and bool(names & {"title", "structured_title", "image_link"})


def may_repeat(heading: str) -> bool:
    return _attribute(heading) not in _SINGLE


def xml_rows(path: Path) -> Iterator[Row]:
    """Each item or entry, numbered in place of a line. Repeated values each end a line."""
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
                    if name.startswith("structured_"):
                        text = f":{child.findtext('{*}content') or child.text or ''}"
                    else:
                        text = "".join(child.itertext()) * (not len(child) or name in _TEXTS)
                    text = " ".join(text.split()) or child.get("href", "")
                    cells.setdefault(name, []).extend(distinct([text]))
                joined = {
                    name: "".join(values[:1] if name in _SINGLE else (f"{v}\n" for v in values))
                    for name, values in cells.items()
                }
                yield Row(number := number + 1, joined)
                node.clear()
    except DefusedXmlException:
        raise InputError(f"{path} declares XML entities, which a feed must not.") from None
    except InputError:
        raise
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"{path} is not valid XML: {error}.") from None


def products(rows: Iterable[Row]) -> list[Product]:
    found: dict[tuple[bool, str], Product] = {}
    name_of = cache(_attribute)
    for given in rows:
        row = Row(given.line, {name_of(heading): cell for heading, cell in given.items() if cell})
        if "id" not in row:
            if row.keys() & {"image_link", "link"}:
                raise InputError(f"row {row.line} has no id")
            continue
        group, title = row.get("item_group_id"), _text(row, "title")
        if (key := (bool(group), group or row["id"])) not in found:
            text = plain_text(_text(row, "description") or row["summary"])
            found[key] = Product(key[1], title, text, row["link"])
        elif not group and found[key].title not in ("", title or found[key].title):
            first = found[key].offers[0].line
            raise InputError(
                f"rows {first} and {row.line} have the id {key[1]}, but different titles"
            )
        found[key].title = _shared_title(found[key].title, title)
        found[key].offers.append(_offer(row))
    return list(found.values())


def _attribute(heading: str) -> str:
    """A heading may list sub-attributes: structured_title(digital_source_type:content)."""
    return field_name(re.sub(r"(?i)^(structured.\w+)\s*\(.*", r"\1", heading))


def _text(row: Row, name: str) -> str:
    """The plain attribute goes before the structured one, which is SOURCE:"TEXT"."""
    structured = row[f"structured_{name}"]
    text = re.sub(r"^(default|trained_algorithmic_media)?\s*:\s*", "", structured)
    if quoted := re.fullmatch(r'(?s)"(.*)"', text):
        text = quoted[1].replace('""', '"')
    return row.get(name, text)


def _product_types(cell: str) -> list[str]:
    """Within one cell a comma parts two paths, but not the words of "Pots, Pans & Lids"."""
    if "\n" in cell:
        return distinct(cell.split("\n"))
    paths = [""]
    for piece in cell.split(","):
        if ">" in piece and ">" in paths[-1]:
            paths.append("")
        paths[-1] += f",{piece}"
    return [path.strip(', "') for path in paths]


def _offer(row: Row) -> Offer:
    start, _, end = row["sale_price_effective_date"].partition("/")
    amounts = row.get("price"), row.get("sale_price")
    fields = {name: row.listed(name, "\n") for name in row if name not in _NO_FIELDS}
    for name in fields.keys() & {"color", "material"}:
        fields[name] = distinct([*fields[name], *levels(fields[name], "/")])
    if paths := distinct(_product_types(row["product_type"])):
        fields["product_type"] = distinct([*paths, *levels(paths, ">")])
    if "tag" in row:
        fields["tag"] = row.listed("tag", "[,;\n]")
    if "availability" in row:
        fields["availability"] = row.stock("availability")
    # An address may hold commas of its own.
    between = r"\n|,\s*(?=(?:https?:)?//)" if "//" in row["additional_image_link"] else "[,\n]"
    pictures = distinct([row["image_link"], *row.listed("additional_image_link", between)])
    price, reduced = (f"{a} {row.get('currency', '')}".strip() if a else "" for a in amounts)
    sale = read_sale(row.line, reduced, start, end)
    return Offer(row["id"], row.line, price, fields, pictures, row["link"], sale)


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
