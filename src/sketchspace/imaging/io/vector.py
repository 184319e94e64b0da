"""Rendering SVG and PDF, in a separate process that is ended when it passes a limit."""

import io
import json
import subprocess
import sys
from pathlib import Path

from sketchspace.common.types import Array
from sketchspace.errors import InputError, LimitError, OverloadedError
from sketchspace.imaging.io import limits
from sketchspace.imaging.io.decoding import decode

_RENDERER = Path(__file__).with_name("renderer.py")
_UNUSABLE, _OVER_A_LIMIT = 3, 4
# The renderer limits its own processor time where it can. There, only a busy machine makes it late.
_LIMITS_ITSELF = sys.platform != "win32"
_LONGEST_WAIT = limits.MAX_RENDER_SECONDS * (4 if _LIMITS_ITSELF else 1)


def render(kind: str, data: bytes, side: int, *, embedded: bool = False) -> Array:
    """An "SVG", or the first page of a "PDF". `embedded` pictures in an SVG may be drawn too."""
    most = limits.MAX_PDF_BYTES if kind == "PDF" else limits.MAX_VECTOR_BYTES
    if len(data) > most:
        raise LimitError(f"the {kind} is over the limit of {most >> 20} MB")
    job = {"kind": kind, "side": side, "embedded": embedded, "depth": limits.MAX_SVG_DEPTH}
    job |= {"memory": limits.MAX_RENDER_BYTES, "seconds": limits.MAX_RENDER_SECONDS}
    too_hard = LimitError(
        f"drawing the {kind} is over the limit of {limits.MAX_RENDER_SECONDS} seconds or "
        f"{limits.MAX_RENDER_BYTES >> 20} MB; save it as PNG"
    )
    try:
        done = subprocess.run(
            [sys.executable, "-P", _RENDERER, json.dumps(job)],
            input=data,
            capture_output=True,
            timeout=_LONGEST_WAIT,
            check=False,
        )
    except (subprocess.TimeoutExpired, BlockingIOError):  # The second: no process could be made.
        busy = OverloadedError(f"the machine is too busy to draw the {kind}; try again")
        raise (busy if _LIMITS_ITSELF else too_hard) from None
    if done.returncode in (_UNUSABLE, _OVER_A_LIMIT):
        failure = InputError if done.returncode == _UNUSABLE else LimitError
        raise failure(done.stdout.decode(errors="replace"))
    if done.returncode:
        raise too_hard
    return decode(io.BytesIO(done.stdout), side)
