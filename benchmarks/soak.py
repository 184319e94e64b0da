"""A shop's server under mixed load: python -m benchmarks.soak [MINUTES], an hour by default.

Shoppers come at a steady pace. Every five minutes the feed and some photos change and are indexed,
and in between one client keeps 64 searches open for ten seconds.
"""

import csv
import http.client
import json
import random
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

import numpy as np
from PIL import Image

from benchmarks.common import COMMAND, DATA, header, resident, row
from benchmarks.serving import OWNER, connected, served

VISITS_A_SECOND, NIGHT_SECONDS, GREEDY_SECONDS, GREEDY_AT_ONCE, PERIODS = 0.8, 300, 10, 64, 6
GREEDY, NO_ANSWER = "198.51.100.1", 599
WORDS = ("jacket", "men's hoodie", "yoga pants", "tank", "blue shorts", "bra", "sofa", "tee")
FILTERS = ("", "", "price<50", "color=black", "size=M", "availability=in_stock")
# The rate is high, so that it is the greedy client's share that holds it back.
OPTIONS = ("--public", "--analytics", "--keep-drawings", "--workers", "2", "--rate", "6000")


class Answer(NamedTuple):
    at: float
    client: str
    is_search: bool
    status: int
    seconds: float
    beside_greedy: bool


class Load:
    def __init__(self, url):
        self.url, self.answers, self.start = url, [], time.monotonic()
        self.greedy = threading.Event()
        self.sketches = [json.loads(self.ask("192.0.2.1", "api/example")) for _ in range(20)]

    def now(self):
        return time.monotonic() - self.start

    def ask(self, client, route, method="GET", body=None, **query):
        """The content of a good answer, or None. Clients differ by X-Forwarded-For alone."""
        headers = {"x-forwarded-for": client, "content-type": "application/json"}
        headers |= OWNER if client == "owner" else {}
        at, beside_greedy, status = self.now(), self.greedy.is_set(), NO_ANSWER
        with connected(self.url) as connection:
            connection.timeout = 60
            try:
                target = f"/{route}?{urlencode(query)}"
                connection.request(method, target, body and json.dumps(body), headers)
                response = connection.getresponse()
                content, status = response.read(), response.status
            except (OSError, http.client.HTTPException) as error:
                print(route, error, file=sys.stderr)
        is_search = route.endswith(("search", "similar"))
        self.answers.append(Answer(at, client, is_search, status, self.now() - at, beside_greedy))
        return content if status < 300 else None

    def visit(self, number):
        chance = random.Random(number)
        client, visit = f"2001:db8:{number % 2**16:x}::1", f"visit-{number}"
        self.ask(client, "api/info")
        query = {"k": 12, "visit": visit, "where": chance.choice(FILTERS)}
        sketch = chance.choice(self.sketches) if chance.random() < 0.6 else None
        query |= {"text": chance.choice(WORDS)} if not sketch or chance.random() < 0.3 else {}
        found = self.ask(client, "api/search", "POST", sketch, **query)
        photos = [result["id"] for result in json.loads(found)["results"]] if found else []
        for photo in photos[:4]:
            self.ask(client, f"api/photos/{photo}", size=320)
        if photos and chance.random() < 0.4:
            rank = chance.randrange(len(photos))
            self.ask(client, "api/clicks", "POST", visit=visit, photo=photos[rank], rank=rank + 1)
            self.ask(client, f"api/photos/{photos[rank]}/similar", k=12, visit=visit)

    def be_greedy(self):
        def search(number):
            while self.now() < end:
                if not self.ask(GREEDY, "api/search", "POST", self.sketches[number % 20]):
                    time.sleep(0.5)

        end = self.now() + GREEDY_SECONDS
        self.greedy.set()
        with ThreadPoolExecutor(GREEDY_AT_ONCE) as pool:
            list(pool.map(search, range(GREEDY_AT_ONCE)))
        self.greedy.clear()

    def look_after(self):
        for route in ("healthz", "metrics", "api/analytics"):
            self.ask("owner", route)


def index(folder, night):
    """With other prices, five products withdrawn, and ten photos edited."""
    chance = random.Random(night)
    with (DATA / "luma/magento-export.csv").open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    for record in chance.sample([r for r in rows if r["price"]], 200):
        record["price"] = str(chance.randrange(10, 99))
    for record in chance.sample([r for r in rows if r["product_type"] == "configurable"], 5):
        record["product_online"] = "2"
    with (folder / "export.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    for photo in chance.sample(sorted((folder / "photos").rglob("*.jpg")), 10):
        Image.open(photo).convert("RGB").save(photo, quality=chance.randrange(70, 95))
    options = ("--index", folder / "index", "--features", "shape", "--max-loss", "20")
    command = [*COMMAND, "index", folder / "photos", "--products", folder / "export.csv", *options]
    subprocess.run(command, check=True, capture_output=True)


def soak(folder, load, server, seconds):
    """The server's megabytes and open files, every ten seconds."""
    events = [(n / VISITS_A_SECOND, load.visit, n) for n in range(int(seconds * VISITS_A_SECOND))]
    events += [(at, load.look_after) for at in range(0, seconds, 30)]
    events += [(at, load.be_greedy) for at in range(30, seconds, NIGHT_SECONDS)]
    events += [(at, index, folder, at) for at in range(90, seconds, NIGHT_SECONDS)]
    usage = []

    def weigh():
        files = sum(process.num_fds() for process in server.children(True))
        usage.append((load.now(), resident(server), files))

    events += [(at, weigh) for at in range(5, seconds, 10)]
    with ThreadPoolExecutor(200) as pool:
        jobs = []
        for at, *job in sorted(events, key=lambda event: event[0]):
            time.sleep(max(0, at - load.now()))
            jobs.append(pool.submit(*job))
    for job in jobs:
        job.result()
    return usage


def timing(answers):
    times = [1000 * answer.seconds for answer in answers if answer.is_search]
    return "{:.0f} ms, {:.0f} ms".format(*np.percentile(times, (50, 99))) if times else ""


def report(answers, usage, seconds):
    header("Until minute", "Requests", "5xx or no answer", "Median memory", "Median open files")
    for end in np.linspace(0, seconds, PERIODS + 1)[1:]:
        within = [a.status for a in answers if 0 < end - a.at <= seconds / PERIODS]
        _, memory, files = np.median([u for u in usage if 0 < end - u[0] <= seconds / PERIODS], 0)
        failed = sum(status >= 500 for status in within)
        row(f"{end / 60:.3g}", f"{len(within):,}", failed, f"{memory:.0f} MB", f"{files:.0f}")
    others = [answer for answer in answers if answer.client != GREEDY]
    groups = {
        "Shoppers and the owner": [answer for answer in others if not answer.beside_greedy],
        "The same, beside the greedy client": [answer for answer in others if answer.beside_greedy],
        "The greedy client": [answer for answer in answers if answer.client == GREEDY],
    }
    header("Who", "Answers, by status", "A search: median, 99th percentile")
    for name, group in groups.items():
        statuses = sorted(Counter(answer.status for answer in group).items())
        served_ones = [answer for answer in group if answer.status == 200]
        row(name, "; ".join(f"{s}: {count:,}" for s, count in statuses), timing(served_ones))


if __name__ == "__main__":
    duration = 60 * int(sys.argv[1] if sys.argv[1:] else 60)
    with tempfile.TemporaryDirectory() as scratch:
        shop = Path(scratch)
        shutil.copytree(DATA / "luma/photos", shop / "photos", copy_function=shutil.copyfile)
        index(shop, 0)
        with served(shop / "index", *OPTIONS) as (address, process):
            shoppers, workers = Load(address), process.children(True)
            report(shoppers.answers, soak(shop, shoppers, process, duration), duration)
            if workers != process.children(True):
                raise SystemExit("A worker has ended.")
            busy = sum(sum(worker.cpu_times()[:4]) for worker in workers) / duration
            print(f"\nThe workers took {busy:.0%} of a core.")
    sys.exit(any(answer.status >= 500 for answer in shoppers.answers))
