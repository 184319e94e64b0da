"""SVG sketches to pixels, without loading anything that they refer to."""

import io
from xml.etree import ElementTree

import resvg_py

from sketchspace.common.types import Array
from sketchspace.errors import InputError, LimitError
from sketchspace.imaging.limits import MAX_VECTOR_BYTES
from sketchspace.imaging.raster import decode

_SIDE = 1600
_NAMESPACE = "http://www.w3.org/2000/svg"
# The only elements through which the renderer opens other files or embedded pictures.
_LOADING_ELEMENTS = {"image", "feImage"}


def render_svg(data: bytes) -> Array:
    """Return the drawing as RGBA pixels."""
    if len(data) > MAX_VECTOR_BYTES:
        raise LimitError(f"the SVG is over the limit of {MAX_VECTOR_BYTES >> 20} MB")
    try:
        root = ElementTree.fromstring(data)
        for parent in list(root.iter()):
            parent[:] = [c for c in parent if c.tag.rpartition("}")[2] not in _LOADING_ELEMENTS]
        if root.tag == "svg":  # Markup copied out of a web page has no namespace.
            root.set("xmlns", _NAMESPACE)
        png = resvg_py.svg_to_bytes(
            svg_string=ElementTree.tostring(root, encoding="unicode"),
            width=_SIDE,
            height=_SIDE,
            dpi=96,
            skip_system_fonts=True,
        )
    except (ElementTree.ParseError, ValueError, LookupError, RecursionError) as error:
        raise InputError(f"it is not a valid SVG drawing ({error})") from None
    return decode(io.BytesIO(bytes(png)), _SIDE)
