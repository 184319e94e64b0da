"""A search through HTTP: alone, and with 16 clients for a minute."""

import json
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle

import httpx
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

CLIENTS, SECONDS = 16, 60


def search(client, file):
    response = client.post("/api/search", files={"sketch": file.read_bytes()}).raise_for_status()
    return [hit["path"] for hit in response.json()["results"]]


def keep_searching(url, expected):
    deadline, count = time.monotonic() + SECONDS, 0
    with httpx.Client(base_url=url, trust_env=False, timeout=30) as client:
        for file in cycle(expected):
            if time.monotonic() > deadline:
                break
            require(search(client, file) == expected[file], f"{file}, under load")
            count += 1
    return count


def measure(url, server, expected):
    with httpx.Client(base_url=url, trust_env=False) as client:
        timed = [median_seconds(lambda f=file: search(client, f), 1) for file in expected]
    require([found for _, found in timed] == list(expected.values()), "HTTP and the command line")
    with ThreadPoolExecutor(CLIENTS) as pool:
        clients = [pool.submit(keep_searching, url, expected) for _ in range(CLIENTS)]
        memory = [time.sleep(SECONDS / 4) or f"{resident(server):.0f}" for _ in range(4)]
    total = sum(client.result() for client in clients)
    header("Median search", f"{CLIENTS} clients", "MB, each quarter minute")
    median = 1000 * statistics.median(seconds for seconds, _ in timed)
    row(f"{median:.1f} ms", f"{total / SECONDS:.0f} searches a second, no error", ", ".join(memory))


if __name__ == "__main__":
    sketches = sorted((DATA / "shoes/test/sketches").iterdir())
    with tempfile.TemporaryDirectory() as index:
        sketchspace("index", DATA / "shoe-photos", "--index", index)
        lines = sketchspace("search", *sketches, "--index", index, "--json").output.splitlines()
        lists = ([hit["path"] for hit in json.loads(line)["results"]] for line in lines)
        command = [*COMMAND, "serve", "--index", index, "--port", "0"]
        with psutil.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                url = server.stdout.readline().split()[2]
                measure(url, server, dict(zip(sketches, lists, strict=True)))
            finally:
                server.kill()
