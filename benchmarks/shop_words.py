"""How often words find a right product of Luma first, with and without picture words.

With a sketch, the words go with each of five drawings of shoes, which show no product of the shop.

Usage: python -m benchmarks.shop_words [FOLDER in which to keep the indexes] [--tuning]
"""

import shutil
import sys

import numpy as np

from benchmarks.common import DATA, header, row, workplace
from benchmarks.luma_queries import REPORTED, TUNING
from sketchspace import Index
from sketchspace.shop.feeds.reading import read_feed

FEED = DATA / "luma" / "magento-export.csv"


def right_products(items, conditions):
    def values(item):
        fields = (item.fields, *(offer.fields for offer in item.offers))
        return {item.id} | {value for own in fields for some in own.values() for value in some}

    return {i.id for i in items if all(values(i) & set(c.split("|")) for c in conditions)}


def measure(name, index, right, sketches=(None,)):
    firsts, precisions, missed = [], [], {}
    for text, ids in right.items():
        for sketch in sketches:
            found = [hit.product["id"] for hit in index.search(sketch, text=text, where="product")]
            firsts.append(bool(found) and found[0] in ids)
            precisions.append(len(ids.intersection(found[: len(ids)])) / min(len(ids), 10))
            missed |= {} if firsts[-1] else {text: None}
    firsts = f"{sum(firsts) / len(sketches):g} of {len(right)}"
    row(name, firsts, f"{np.mean(precisions):.0%}", ", ".join(missed))


def indexes(place):
    texts, pictures = place / "luma", place / "luma-words"
    shop = {"products": FEED}
    Index(texts).update(DATA / "luma" / "photos", features="shape", **shop)
    if not pictures.exists():
        shutil.copytree(texts, pictures)
    Index(pictures).update(words=True, **shop)
    return Index(texts), Index(pictures)


if __name__ == "__main__":
    items = read_feed(FEED).products
    queries = TUNING if "--tuning" in sys.argv else REPORTED
    right = {text: right_products(items, conditions) for text, conditions in queries.items()}
    sketches = sorted((DATA / "shoes/test/sketches").iterdir())[:5]
    with workplace() as place:
        texts, pictures = indexes(place)
        header("Search", "Right first", "Right among the first ten", "Missed")
        measure("Words", texts, right)
        measure("With picture words", pictures, right)
        measure("With a sketch", texts, right, sketches)
        measure("With both", pictures, right, sketches)
