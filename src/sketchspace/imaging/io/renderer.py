"""The program behind `vector.render`: a file on standard input, a picture on standard output.

It imports nothing of sketchspace, so that it starts at once.
"""

import io
import json
import math
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any
from xml.etree import ElementTree

import tinycss2  # type: ignore[import-untyped]

_NAMESPACE = "http://www.w3.org/2000/svg"
_NEWER_COLOURS = ("lab", "lch", "oklab", "oklch", "hwb", "color", "color-mix")
_WHITE_PERCENT, _PENS_ACROSS, _DEFAULT_SIZE = 90, 600, 500
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")


class PagesError(ValueError):
    pass


class TooDeepError(ValueError):
    pass


def prepared(data: bytes, most_depth: int, embedded: bool = False) -> str:
    """An SVG that refers to no file, with what browsers know and resvg does not written out."""
    root, depth = None, 0
    for event, node in ElementTree.iterparse(io.BytesIO(data), ("start", "end")):
        root = node if root is None else root
        depth += 1 if event == "start" else -1
        if depth > most_depth:
            raise TooDeepError(f"the SVG is over the limit of {most_depth} nested elements")
    assert root is not None
    if root.tag == "svg":  # Markup copied out of a web page has no namespace.
        root.set("xmlns", _NAMESPACE)
    tokens = tinycss2.parse_component_value_list
    sheets = {node: tokens(node.text or "") for node in root.iter() if _name(node) == "style"}
    inline = dict.fromkeys(css for node in root.iter() if "--" in (css := node.get("style", "")))
    defined = [pair for css in (*sheets.values(), *inline) for pair in _definitions(css)]
    variables = dict(reversed(defined))
    for node, sheet in sheets.items():
        node.text = "".join(_rules_for_screens(sheet, variables))
    plain = cache(lambda css: _plain(tokens(css), variables))
    for node in list(root.iter()):
        node[:] = [child for child in node if not _loads_a_file(child, embedded)]
        for name, css in node.items():
            if name in ("style", "stroke", "fill", "color", "stroke-width") and "(" in css:
                node.set(name, plain(css))
    box = _NUMBER.findall(root.get("viewBox") or f"{root.get('width')} {root.get('height')}")
    pen = max(map(float, box[-2:]), default=_DEFAULT_SIZE) / _PENS_ACROSS
    _unscale_strokes(root, pen, any("non-scaling-stroke" in str(node.text) for node in sheets))
    return ElementTree.tostring(root, encoding="unicode")


def _name(node: ElementTree.Element) -> str:
    return node.tag.rpartition("}")[2]


def _loads_a_file(node: ElementTree.Element, embedded: bool) -> bool:
    links = [value for name, value in node.items() if name.endswith("href")]
    is_inline = all(re.match(r"data:image/(png|jpe?g|gif|webp);", link) for link in links)
    return _name(node) in ("image", "feImage") and not (embedded and is_inline)


def _definitions(css: Any) -> Iterator[tuple[str, Any]]:
    """Each variable's name and tokens, whichever rule holds them."""
    for part in tinycss2.parse_blocks_contents(css):
        if part.type == "declaration" and part.name.startswith("--"):
            yield part.name, part.value
        elif part.type in ("qualified-rule", "at-rule") and part.content:
            yield from _definitions(part.content)


def _rules_for_screens(css: Any, variables: dict[str, Any]) -> Iterator[str]:
    """The rules that hold on any screen. Other at-rules go, and with them imports and fonts."""
    for rule in tinycss2.parse_stylesheet(css):
        if rule.type == "qualified-rule":
            yield f"{tinycss2.serialize(rule.prelude)}{{{_plain(rule.content, variables)}}}"
        elif rule.type == "at-rule" and rule.lower_at_keyword == "media":
            queries = tinycss2.serialize(rule.prelude).lower().split(",")
            if {query.strip().removeprefix("only ") for query in queries} & {"screen", "all"}:
                yield from _rules_for_screens(rule.content or [], variables)


def _plain(tokens: list[Any], variables: dict[str, Any]) -> str:
    parts = (_value(t, variables) if t.type == "function" else t.serialize() for t in tokens)
    return "".join(parts).strip()


def _value(function: Any, variables: dict[str, Any]) -> str:
    """A CSS function's result, in a form that resvg knows."""
    name, tokens = function.lower_name, function.arguments
    comma = [*tokens, ","].index(",")
    first, rest = _plain(tokens[:comma], variables), tokens[comma + 1 :]
    if name == "var":  # A variable is empty inside itself, which ends any cycle.
        return _plain(variables.get(first, rest), variables | {first: []}) or "currentColor"
    if name == "light-dark":
        return first
    if name in _NEWER_COLOURS:
        lightness = float(number[0]) if (number := _NUMBER.match(first)) else 0
        is_white = lightness > _WHITE_PERCENT or _WHITE_PERCENT / 100 < lightness <= 1
        return "#fff" if is_white else "#444"
    if name in ("rgb", "rgba", "hsl", "hsla") and not rest and "," not in first:
        parts = first.replace("deg", "").replace("/", " ").split()
        if len(parts) == 4 and (alpha := _NUMBER.fullmatch(parts[3].removesuffix("%"))):
            parts[3] = str(float(alpha[0]) / (100 if parts[3].endswith("%") else 1))
        return f"{name}({','.join(parts)})"
    return f"{function.name}({first}{',' * bool(rest)}{_plain(rest, variables)})"


def _unscale_strokes(node: ElementTree.Element, pen: float, everywhere: bool) -> None:
    """Give a `non-scaling-stroke` the width that shows as `pen` under its transforms."""
    for kind, arguments in re.findall(r"(scale|matrix)\s*\(([^)]*)\)", node.get("transform", "")):
        n = [*map(float, _NUMBER.findall(arguments))] or [1.0]
        area = n[0] * n[3] - n[1] * n[2] if kind == "matrix" and len(n) == 6 else n[0] * n[-1]
        pen /= math.sqrt(abs(area)) or 1
    style = node.get("style", "")
    everywhere = everywhere or "non-scaling-stroke" in style + node.get("vector-effect", "")
    if everywhere:
        node.set("style", f"{style.rstrip('; ')};stroke-width:{pen:f}".lstrip(";"))
    for child in node:
        _unscale_strokes(child, pen, everywhere)


def _svg(data: bytes, job: dict[str, Any]) -> bytes:
    import resvg_py

    svg, side = prepared(data, job["depth"], job["embedded"]), job["side"]
    return bytes(
        resvg_py.svg_to_bytes(
            svg_string=svg, width=side, height=side, dpi=96, skip_system_fonts=True
        )
    )


def _pdf(data: bytes, job: dict[str, Any]) -> bytes:
    import pypdfium2

    document = pypdfium2.PdfDocument(data)
    if len(document) > 1:
        raise PagesError(f"it has {len(document)} pages, and a sketch is one")
    bitmap = document[0].render(scale=job["side"] / max(document[0].get_size()))
    bitmap.to_pil().save(picture := io.BytesIO(), "BMP")
    return picture.getvalue()


def _confine(job: dict[str, Any]) -> None:
    if sys.platform != "win32":
        import resource

        caps = {resource.RLIMIT_CPU: job["seconds"], resource.RLIMIT_DATA: job["memory"]}
        for kind, most in (caps | {resource.RLIMIT_CORE: 0}).items():
            with suppress(ValueError, OSError):  # The limit is lower already, or not supported.
                resource.setrlimit(kind, (most, most))


def main() -> int:
    job = json.loads(sys.argv[1])
    _confine(job)
    try:
        status, output = 0, (_svg if job["kind"] == "SVG" else _pdf)(sys.stdin.buffer.read(), job)
    except TooDeepError as error:
        status, output = 4, str(error).encode()
    except PagesError as error:
        status, output = 3, str(error).encode()
    except (SyntaxError, ValueError, LookupError, RuntimeError, ArithmeticError):
        status, output = 3, f"it is not a valid {job['kind']} drawing".encode()
    sys.stdout.buffer.write(output)
    return status


if __name__ == "__main__":
    sys.exit(main())
