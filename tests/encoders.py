"""A user's encoder that needs no network."""

import threading

import numpy as np
from PIL import ImageFilter

SPEC = f"{__file__}:Edges"


class Edges:
    """Blurred edges. Like many networks, it cannot be pickled."""

    def __init__(self, version=1, side=12, name="edges"):
        self.name, self.version, self.side = name, version, side
        self.seen, self.lock = [], threading.Lock()

    def photos(self, images):
        self.seen += images
        edges = (
            image.convert("L").resize((64, 64)).filter(ImageFilter.CONTOUR) for image in images
        )
        return 1e6 * np.array([255.0 - np.ravel(one.resize((self.side,) * 2)) for one in edges])

    sketches = photos
