"""Size limits, checked before anything is decoded. docs/inputs.md lists them."""

from pathlib import Path
from stat import S_ISREG

from sketchspace.errors import InputError, LimitError

# Just under the size at which Pillow itself refuses, so no process-wide setting is needed.
MAX_PIXELS = 175_000_000
# A JPEG that is not progressive is decoded at a fraction of its size.
MAX_JPEG_PIXELS = 260_000_000
MAX_FILE_BYTES = 1024 * 2**20
MAX_VECTOR_BYTES = 16 * 2**20
MAX_PDF_BYTES = 64 * 2**20
MAX_SIDECAR_BYTES = 4 * 2**20
MAX_STROKE_POINTS = 200_000
MAX_JPEG_SCANS = 100
MAX_SVG_DEPTH = 64
MAX_RENDER_SECONDS = 5
MAX_RENDER_BYTES = 1024 * 2**20
MAX_SHOWN_SIDE = 16_000
# Pictures larger than this are decoded one at a time.
LARGE_PIXELS = 25_000_000


def too_many_pixels(most: int = MAX_PIXELS) -> LimitError:
    return LimitError(f"the picture is over the limit of {most // 10**6} megapixels")


def check_file(path: Path) -> None:
    """Refuse anything but an ordinary, non-empty file within the size limit."""
    status = path.stat()
    if not S_ISREG(status.st_mode):
        raise InputError("it is not a file")
    if status.st_size == 0:
        raise InputError("the file is empty")
    if status.st_size > MAX_FILE_BYTES:
        raise LimitError(f"the file is over the limit of {MAX_FILE_BYTES >> 20} MB")
