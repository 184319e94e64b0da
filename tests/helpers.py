import io
import json
import os
import resource
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import numpy as np
from PIL import Image

COMMAND = [sys.executable, "-m", "sketchspace"]
OWNER = {"authorization": "Bearer sesame"}


def cli(*arguments, status=0, **options):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stderr
    return done


def start(*arguments, **options):
    """A command that hears Ctrl-C, which a background job's children would ignore."""
    hearing = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    usual = {"preexec_fn": hearing, "env": os.environ | {"SKETCHSPACE_TOKEN": "sesame"}}
    return subprocess.Popen([*COMMAND, *map(str, arguments)], text=True, **usual | options)


def signed_in(url):
    """The address that signs a browser in to a server that `start` started."""
    return f"{url}?token=sesame"


@contextmanager
def serving(home, *arguments):
    """A real server on a free loopback port; yields the address that it prints."""
    with start("serve", "--index", home, "--port", 0, *arguments, stdout=subprocess.PIPE) as server:
        try:
            yield server.stdout.readline().split()[2]
        finally:
            server.kill()


@contextmanager
def running(home, *arguments, **options):
    """A server, its address, and a function that stops it and returns all that it wrote."""
    options |= {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with start("serve", "--index", home, "--port", 0, *arguments, **options) as server:

        def stop():
            server.terminate()
            output = first + server.stdout.read()  # communicate() would miss what is buffered.
            assert (server.wait(15), "Traceback" in output) == (0, False), output
            return output

        try:
            first = server.stdout.readline()
            yield server, first.split()[2], stop
        finally:
            server.kill()


@contextmanager
def in_process(home, **settings):
    """A visitor of a public server that needs no process. With `OWNER`, it is the owner."""
    from fastapi.testclient import TestClient

    from sketchspace import Index
    from sketchspace.web.app import create_app
    from sketchspace.web.settings import Settings

    usual = {"token": "sesame", "public": True, "widget": True, "rate": 10**6}
    given = Settings(folder=home, **usual | settings)
    with (
        TemporaryDirectory() as shared,
        TestClient(create_app(given, Index(home), Path(shared))) as api,
    ):
        yield api


def owner(url):
    return client(url, headers=OWNER)


def client(url, **options):
    return httpx.Client(base_url=url, trust_env=False, timeout=120, **options)


@contextmanager
def site(handler):
    """An HTTP server on loopback; yields its address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler, bind_and_activate=False) as server:
        server.request_queue_size = 32
        server.server_bind()
        server.server_activate()
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def site_of(folder):
    return site(partial(SimpleHTTPRequestHandler, directory=folder))


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.005)


def ranking(index, sketch, **options):
    return [(hit.path, round(hit.score, 3)) for hit in index.search(sketch, 1000, **options)]


def paths(hits):
    return [hit.path for hit in hits]


def strokes_of(file):
    return json.loads(file.read_text())["drawing"]


def encoded(image, kind="PNG", **options):
    data = io.BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(data, kind, **options)
    return data.getvalue()


def add_variations(photos, count):
    """More distinct photos, by stretching the ones that are there."""
    originals = sorted(photos.glob("*/*.jpg"))
    for number in range(count):
        with Image.open(originals[number % len(originals)]) as image:
            image.resize((150 + number, 240)).save(photos / f"variation-{number}.jpg")


def collect_misleading_pairs(index, demo):
    """Pairs that only learning can get right: each kind is drawn as another kind."""
    for drawn, meant in (("teapot", "lamp"), ("mug", "bottle"), ("lamp", "teapot")):
        for n in range(1, 5):
            index.add_pair(demo / "sketches" / f"{drawn}-0{n}.ndjson", f"{meant}s/{meant}-0{n}.jpg")


def disk_of(size):
    """A `preexec_fn` after which no file can grow past `size`."""

    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    return limit


def sql(file, statement, *parameters):
    with closing(sqlite3.connect(file, isolation_level=None)) as db:
        return db.execute(statement, parameters).fetchall()


@contextmanager
def opened(*arguments, **options):
    """`sketchspace open` on a free loopback port; yields its address."""
    command = ("open", *arguments, "--no-browser", "--port", 0)
    with start(*command, stdout=subprocess.PIPE, **options) as server:
        try:
            yield server.stdout.readline().split()[2]
        finally:
            server.kill()


def xmp(rating, *keywords, caption=""):
    return f"""<x:xmpmeta xmlns:x="adobe:ns:meta/">
        <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
        <rdf:Description xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:Rating="{rating}"
        xmlns:dc="http://purl.org/dc/elements/1.1/">
        <dc:subject><rdf:Bag>{"".join(f"<rdf:li>{k}</rdf:li>" for k in keywords)}</rdf:Bag>
        </dc:subject><dc:description><rdf:Alt><rdf:li>{caption}</rdf:li></rdf:Alt></dc:description>
        </rdf:Description></rdf:RDF></x:xmpmeta>""".encode()


def exif(taken, model="Canon EOS 5D", orientation=1):
    tags = Image.Exif()
    tags.update({271: "Canon", 272: model, 274: orientation})
    tags.get_ifd(0x8769)[36867] = taken
    return tags


def write_dng(file, picture, orientation=1):
    """A sensor of noise, so that only the preview can look like the picture; None for none."""
    import tifffile

    sensor = np.random.default_rng(0).integers(0, 4000, (600, 800), np.uint16)
    camera = [(50706, "B", 4, (1, 4, 0, 0)), (271, "s", 0, "Leica"), (272, "s", 0, "M9")]
    camera += [(274, "H", 1, orientation), (36867, "s", 0, "2015:03:04 05:06:07")]
    mosaic = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
    with tifffile.TiffWriter(file) as tiff:
        if picture is not None:
            tiff.write(np.asarray(picture), subfiletype=1, subifds=1, extratags=camera)
        tiff.write(sensor, photometric="cfa", extratags=mosaic + camera * (picture is None))
