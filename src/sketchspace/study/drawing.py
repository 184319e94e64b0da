"""Saving a figure as PNG and as PDF that a publisher takes."""

import io
import warnings
from typing import Any, NamedTuple

from matplotlib.figure import Figure

# Publishers refuse Type 3 fonts, and a dollar in a method's name is no formula.
STYLE: Any = {"pdf.fonttype": 42, "text.parse_math": False}


class Drawn(NamedTuple):
    name: str
    caption: str
    png: bytes
    pdf: bytes

    @property
    def files(self) -> dict[str, bytes]:
        return {f"figures/{self.name}.png": self.png, f"figures/{self.name}.pdf": self.pdf}


def saved(name: str, caption: str, figure: Figure, dpi: int = 130) -> Drawn:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        figure.savefig(pdf := io.BytesIO(), format="pdf", dpi=dpi, metadata={"CreationDate": None})
        figure.set_layout_engine("none")  # Laying it out takes as long as drawing it.
        figure.savefig(png := io.BytesIO(), format="png", dpi=dpi)
    return Drawn(name, caption, png.getvalue(), pdf.getvalue())
