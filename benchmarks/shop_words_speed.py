"""Words alone among 100,000 products, beside SQLite's FTS5 and tantivy alone.

Each product is one of Luma's, with a made-up name, its own SKUs, four variants and its own copy of
a photo's vectors. So a common word is in half of them, which is harder than in most shops. Each
query is asked once, and no answer comes from a cache.

Usage: python -m benchmarks.shop_words_speed [FOLDER in which to keep the indexes]
"""

import json
import re
import shutil
import sqlite3
import time

import numpy as np
import tantivy
from threadpoolctl import threadpool_limits

from benchmarks import made_up
from benchmarks.common import header, median_seconds, row, workplace
from benchmarks.luma_queries import REPORTED
from benchmarks.shop_words import indexes
from sketchspace import Index
from sketchspace.common.work import batches, silent
from sketchspace.shop.settings import SOURCE
from sketchspace.store.caches import flat, shortlist, text_cache
from sketchspace.store.catalog.catalog import changing, reading
from sketchspace.store.catalog.items import Label, StoredItem, Variant

SIZE = 100_000
SYLLABLES = [first + second for first in "bdfgklmnprstvz" for second in ("a", "e", "i", "on", "ur")]


def made_products(catalog, paths):
    rng, luma = np.random.default_rng(0), list(catalog.documents.rows("items"))
    colours = catalog.state.fields["color"]["values"]
    for number, path in enumerate(paths):
        original, texts = luma[number % len(luma)]
        record = json.loads(catalog.items.get(original).record) | {"photos": [], "id": f"P{number}"}
        title = f"{''.join(rng.choice(SYLLABLES, 3)).title()} {texts.title.partition(' ')[2]}"
        price, skus = float(rng.integers(1, 101)), [f"P{number}-{n}" for n in range(4)]
        variants = [
            Variant(
                {"price": price, "currency": "USD", "photos": [], "codes": [sku]},
                {"price": [price], "color": [Label(colours[rng.integers(len(colours))])]},
            )
            for sku in skus
        ]
        own = texts._replace(title=title, codes="\n".join([record["id"], *skus]))
        yield StoredItem(record["id"], record | {"title": title}, [path], variants, [own])


def enlarge(folder):
    with changing(folder) as catalog, catalog.transaction():
        vectors, paths = catalog.vectors, []
        real = {space: vectors.read(vectors.ids(), space)[1] for space in vectors.spaces()}
        for numbers in batches(range(SIZE, 2 * SIZE), 5000):
            copies = {space: rows[np.array(numbers) % len(rows)] for space, rows in real.items()}
            paths += made_up.add_photos(catalog, numbers, copies)
        catalog.items.replace(SOURCE, list(made_products(catalog, paths)))
        catalog.state.fields = {name: {"shown": True} for name in ("price", "color")}
        made_up.publish(catalog)
        shortlist.refresh(catalog, silent)
        flat.refresh(catalog)
        seconds, _ = median_seconds(lambda: text_cache.refresh(catalog), 1)
        size = (folder / catalog.state.text_files["items"]).stat().st_size
    print(f"Writing the word index took {seconds:.0f} s; it has {size / 1e6:.0f} MB.")


def bare_engines(folder):
    """Both give ten numbers for any of the words. Neither mends a word or reads a product."""
    with reading(folder) as catalog:
        rows = [
            (t.title, f"{t.labels} {t.description}") for _, t in catalog.documents.rows("items")
        ]
    db = sqlite3.connect(":memory:")
    db.execute("CREATE VIRTUAL TABLE texts USING fts5 (title, body, tokenize = 'porter unicode61')")
    db.executemany("INSERT INTO texts VALUES (?, ?)", rows)
    schema = tantivy.SchemaBuilder()
    for name in ("title", "body"):
        schema.add_text_field(name, tokenizer_name="en_stem")
    writer = (index := tantivy.Index(schema.build())).writer(num_threads=1)
    for title, body in rows:
        writer.add_document(tantivy.Document(title=title, body=body))
    writer.commit()
    writer.wait_merging_threads()
    index.reload()

    def fts5(text):
        query = "SELECT rowid FROM texts WHERE texts MATCH ? ORDER BY bm25(texts, 5, 1) LIMIT 10"
        return db.execute(query, (" OR ".join(re.findall(r"\w+", text.lower())),)).fetchall()

    def plain_tantivy(text):
        query = index.parse_query(" ".join(re.findall(r"\w+", text.lower())), ["title", "body"])
        return index.searcher().search(query, 10, count=False)

    return {"SQLite FTS5": fts5, "tantivy alone": plain_tantivy}


def report(name, search):
    """The first two queries load what the others use."""
    wall, processor = [], []
    for text in ("blue vests", "something cosy for a winter evening", *REPORTED):
        start = time.process_time()
        wall.append(1000 * median_seconds(lambda text=text: search(text), 1)[0])
        processor.append(1000 * (time.process_time() - start))
    figures = (*np.percentile(wall[2:], [50, 90, 100]), np.median(processor[2:]), sum(wall[:2]))
    row(name, *(f"{figure:.1f} ms" for figure in figures))


if __name__ == "__main__":
    with workplace() as place, threadpool_limits(1, "blas"):
        homes = [place / "large-shop", place / "large-shop-words"]
        for home in homes:
            if not any(home.glob("*.words")):
                indexes(place)
                enlarge(shutil.copytree(place / home.name.replace("large-shop", "luma"), home))
        texts, pictures = map(Index, homes)
        header("Search", "Median", "90th percentile", "Slowest", "Median CPU", "First use")
        report("Ours", lambda text: texts.search(text=text))
        report("Ours, 10% pass a filter", lambda text: texts.search(text=text, where="price<=10"))
        report("Ours, with picture words", lambda text: pictures.search(text=text))
        for name, engine in bare_engines(homes[0]).items():
            report(name, engine)
