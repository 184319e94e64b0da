"""Hits in a notebook."""

import base64
import io
import pickle
import re

import numpy as np
from PIL import Image


def test_hits_show_as_pictures_with_boxes_and_names_stay_text(index, photos, sketch):
    (photos / "teapots/teapot-01.jpg").rename(photos / "<b>&.jpg")
    index.update(photos)
    hits = index.search(sketch, 3)
    page = pickle.loads(pickle.dumps(hits))._repr_html_()
    assert "1. &lt;b&gt;&amp;.jpg" in page and "<b>" not in page
    first, *others = re.findall(r'base64,([^"]+)', page)
    pixels = np.asarray(Image.open(io.BytesIO(base64.b64decode(first))), int)
    columns = (np.abs(pixels - (0x2F, 0x5F, 0xD0)).sum(axis=2) < 130).any(axis=0)
    assert len(others) == 2 and abs(columns.sum() / 160 - hits[0].box[2]) < 0.03
    (photos / "<b>&.jpg").unlink()
    index.update(photos)
    assert hits._repr_html_().count("<img") == 3
