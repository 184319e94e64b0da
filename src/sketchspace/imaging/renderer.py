"""The program behind `vector.render`: a file on standard input, a picture on standard output.

It imports nothing of sketchspace, so that it starts at once.
"""

import io
import json
import math
import os
import re
import sys
from contextlib import suppress
from typing import Any
from xml.etree import ElementTree

_NAMESPACE = "http://www.w3.org/2000/svg"
_DEFINITION = re.compile(r"(--[\w-]{1,80})\s*:([^;}]{0,400})")
_ARGUMENT = r"((?:[^(),]|\([^()]{0,200}\)){0,400})"
_VARIABLE = re.compile(rf"var\(\s*(--[\w-]+)\s*(?:,{_ARGUMENT})?\)")
_LIGHT_DARK = re.compile(rf"light-dark\({_ARGUMENT},{_ARGUMENT}\)")
_NEWER_COLOUR = re.compile(r"\b(?:(?:ok)?l(?:ab|ch)|hwb|color(?:-mix)?)\(([^()]{0,200})\)")
_SPACED_COLOUR = re.compile(r"\b(rgb|hsl)a?\(([^(),]{0,200})\)")
_FOR_SCREENS = re.compile(
    r"@media\s+(?:only\s+)?(?:screen|all)[\w\s,]{0,40}\{((?:[^{}]*\{[^{}]*\}){0,500})\s*\}"
)
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")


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
    sheets = [node for node in root.iter() if _name(node) == "style" and node.text]
    styles = [str(node.text) for node in sheets] + [n.get("style", "") for n in root.iter()]
    variables = dict(reversed(_DEFINITION.findall(";".join(styles))))
    for node in sheets:
        node.text = _plain_colours(_FOR_SCREENS.sub(r"\1", str(node.text)), variables)
    for node in list(root.iter()):
        node[:] = [child for child in node if not _loads_a_file(child, embedded)]
        for name in {"style", "stroke", "fill", "color", "stroke-width"} & set(node.keys()):
            node.set(name, _plain_colours(node.attrib[name], variables))
    box = _NUMBER.findall(root.get("viewBox") or f"{root.get('width')} {root.get('height')}")
    pen = max(map(float, box[-2:]), default=500) / 600
    _unscale_strokes(root, pen, any("non-scaling-stroke" in str(node.text) for node in sheets))
    return ElementTree.tostring(root, encoding="unicode")


def _name(node: ElementTree.Element) -> str:
    return node.tag.rpartition("}")[2]


def _loads_a_file(node: ElementTree.Element, embedded: bool) -> bool:
    links = [value for name, value in node.items() if name.endswith("href")]
    is_inline = all(re.match(r"data:image/(png|jpe?g|gif|webp);", link) for link in links)
    return _name(node) in ("image", "feImage") and not (embedded and is_inline)


def _plain_colours(css: str, variables: dict[str, str]) -> str:
    def value(match: re.Match[str]) -> str:
        return variables.get(match[1], match[2] or "currentColor").strip()

    def grey(match: re.Match[str]) -> str:
        lightness = float([*_NUMBER.findall(match[1].split()[0] if match[1].split() else ""), 0][0])
        return "#fff" if lightness > 90 or 0.9 < lightness <= 1 else "#444"

    def with_commas(match: re.Match[str]) -> str:
        parts = match[2].replace("deg", "").replace("/", " ").split()
        if len(parts) == 4 and (alpha := _NUMBER.fullmatch(parts[3].removesuffix("%"))):
            parts[3] = str(float(alpha[0]) / (100 if parts[3].endswith("%") else 1))
        return f"{match[1]}{'a' * (len(parts) == 4)}({','.join(parts)})"

    for _ in range(5):  # They may be nested.
        css = _LIGHT_DARK.sub(lambda match: match[1].strip(), _VARIABLE.sub(value, css))
    return _SPACED_COLOUR.sub(with_commas, _NEWER_COLOUR.sub(grey, css))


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
        raise ValueError(f"it has {len(document)} pages, and a sketch is one")
    bitmap = document[0].render(scale=job["side"] / max(document[0].get_size()))
    bitmap.to_pil().save(picture := io.BytesIO(), "BMP")
    return picture.getvalue()


def _confine(job: dict[str, Any]) -> None:
    if sys.platform != "win32":
        import resource

        os.nice(10)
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
    except (
        ElementTree.ParseError,
        ValueError,
        LookupError,
        RuntimeError,
        ArithmeticError,
    ) as error:
        status, output = 3, f"it is not a valid {job['kind']} drawing ({error})".encode()
    sys.stdout.buffer.write(output)
    return status


if __name__ == "__main__":
    sys.exit(main())
