"""`shape` searches over HTTP, alone and with 16 clients."""

import http.client
import secrets
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import cycle
from urllib.parse import urlsplit

import psutil

from benchmarks.common import (
    COMMAND,
    DATA,
    header,
    median_seconds,
    require,
    resident,
    row,
    sketchspace,
)

CLIENTS, SECONDS = 16, 10
TOKEN = secrets.token_hex(16)
OWNER = {"authorization": f"Bearer {TOKEN}"}
PART = (
    b'--part\r\ncontent-disposition: form-data; name="sketch"; filename="s"\r\n\r\n%b\r\n--part--'
)


@contextmanager
def served(index, *options, env=None):
    command = [*COMMAND, "serve", "--index", index, "--port", "0", "--token", TOKEN, *options]
    with psutil.Popen(command, stdout=subprocess.PIPE, text=True, env=env) as server:
        try:
            yield server.stdout.readline().split()[2], server
        finally:
            server.terminate()


def connected(url):
    """The lightest client there is, since it shares the server's cores."""
    return closing(http.client.HTTPConnection(urlsplit(url).netloc))


def search(connection, body):
    headers = OWNER | {"content-type": "multipart/form-data; boundary=part"}
    connection.request("POST", "/api/search", body, headers)
    return connection.getresponse().read()


def keep_searching(url, expected):
    deadline, count = time.monotonic() + SECONDS, 0
    with connected(url) as connection:
        for body in cycle(expected):
            if time.monotonic() > deadline:
                break
            require(search(connection, body) == expected[body], "a search, under load")
            count += 1
    return count


def measure(url, server):
    bodies = [PART % file.read_bytes() for file in sorted((DATA / "shoes/test/sketches").iterdir())]
    with connected(url) as connection:
        timed = [median_seconds(lambda b=body: search(connection, b), 1) for body in bodies]
    expected = {body: answer for body, (_, answer) in zip(bodies, timed, strict=True)}
    require(all(b'"results"' in answer for answer in expected.values()), "an error")
    with ThreadPoolExecutor(CLIENTS) as pool:
        total = sum(pool.map(keep_searching, [url] * CLIENTS, [expected] * CLIENTS))
    return (
        1000 * statistics.median(seconds for seconds, _ in timed),
        total / SECONDS,
        resident(server),
    )


if __name__ == "__main__":
    header("Server", "Median search", f"A second, {CLIENTS} clients", "Ratio", "Memory")
    with tempfile.TemporaryDirectory() as index:
        sketchspace("index", DATA / "shoe-photos", "--index", index)
        one_worker = None
        for name, options in (("One worker", ()), ("Two workers", ("--workers", "2"))):
            with served(index, *options) as running:
                median, rate, memory = measure(*running)
            one_worker = one_worker or rate
            row(
                name,
                f"{median:.1f} ms",
                f"{rate:.0f}",
                f"{rate / one_worker:.1f}×",
                f"{memory:.0f} MB",
            )
