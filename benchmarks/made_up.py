"""Enlarging a catalogue with photos that have vectors, and no files."""

import numpy as np


def add_photos(catalog, contents, vectors):
    """`contents` gives each row's photo a new number. Return the photos' stored paths."""
    prefix = next(iter(catalog.folders.all.values())).prefix
    paths = {number: prefix + b"made/%d.jpg" % number for number in contents}
    catalog._db.put("contents", [(number, path, 0) for number, path in paths.items()])
    catalog._db.put("photos", [(path, number) for number, path in paths.items()])
    catalog.vectors.add(contents, np.tile([0, 0, 1, 1], (len(contents), 1)), vectors)
    return list(paths.values())


def publish(catalog):
    state = catalog.state
    state.photos, state.regions = catalog.photos.count(), catalog.vectors.count()
    state.revision = "enlarged"
