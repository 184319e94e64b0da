"""The docs' examples run, and the names that the docs give exist."""

import os
import re
import shlex
import shutil
import subprocess
from contextlib import ExitStack, chdir, contextmanager
from pathlib import Path
from pkgutil import resolve_name
from typing import get_args

import numpy as np
import pytest
from helpers import client, start
from PIL import Image, ImageOps
from scipy.io import savemat
from typer.main import get_command
from typer.testing import CliRunner

import sketchspace
from sketchspace import Index, UpdateOptions
from sketchspace.cli import app
from sketchspace.common.work import silent
from sketchspace.indexing.update import Update
from sketchspace.search.results import NoticeCode
from sketchspace.store.catalog.catalog import writing
from sketchspace.store.database.connection import locked
from sketchspace.store.database.formats import CATALOG

ROOT = Path(__file__).parents[1]
FILES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
PAGES = {file.name: file.read_text(encoding="utf-8") for file in FILES}
BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.DOTALL | re.MULTILINE)
SPANS = {span for text in PAGES.values() for span in re.findall("`([^`]+)`", BLOCK.sub("", text))}

# All that is not run. Anything else that the tests do not know is a failure.
OTHER_LANGUAGES = {"css", "diff", "html", "nginx", "text"}
OTHER_PROGRAMS = {"cat", "cp", "dask", "make", "pip", "podman", "systemctl", "useradd"}
OTHER_PROGRAMS |= {"python", "python3", "uv"}
NEED_A_NETWORK = re.compile(r"\bfetch\b|--scheduler|encoder\.py:ResNet")
BENCHMARKS_FLAGS = {"--train"}

ADDED_FLAGS = {
    "open": ["--port", "0", "--no-browser"],
    "serve": ["--port", "0"],
    "study": ["--repeats", "2", "--no-sweep"],
}


@pytest.fixture(scope="module")
def files(demo, tmp_path_factory):
    """What the examples name, and a spare copy of it. An index knows its photos' place."""
    folder = tmp_path_factory.mktemp("docs") / "work"
    shutil.copytree(demo, folder, ignore=shutil.ignore_patterns("index"))
    with chdir(folder):
        shutil.copytree(".", "../shoes")
        shutil.move("../shoes", "shoes")
        for name, kind in (("Pictures", "mugs"), ("scans", "vases")):
            shutil.copytree(f"photos/{kind}", name)
        for name, kind in (("lamp.jpg", "lamp"), ("sofa.jpg", "mug")):
            shutil.copy(f"photos/{kind}s/{kind}-01.jpg", name)
        rows = Path("feed.csv").read_text().splitlines(keepends=True)
        Path("export.csv").write_text("".join(rows))
        Path("new-export.csv").write_text("".join(rows[:-1]))
        Path("feed-de.csv").write_text("id,title\nteapot-01,Rote Kanne\n")
        Path("synonyms.txt").write_text("mug, cup\n")
        classes, rng = np.arange(60) % 3, np.random.default_rng(0)
        images = rng.normal(classes[:, None], size=(60, 8))
        texts = images[:, :5] + rng.normal(size=(60, 5))
        savemat("data.mat", {"images": images, "texts": texts, "classes": classes})
        Index("my.index").update("photos", tags="tags.csv")
        Index("shop.index").update("photos", products="export.csv")
        lines = Index("my.index").lines("sketches/teapot-01.ndjson")
        ImageOps.invert(Image.fromarray(lines)).save("sketch.png")
    return folder, shutil.copytree(folder, folder.with_name("spare"))


@pytest.fixture
def workplace(files, monkeypatch):
    folder, spare = files
    shutil.rmtree(folder)
    monkeypatch.chdir(shutil.copytree(spare, folder))
    monkeypatch.setenv("SKETCHSPACE_INDEX", str(folder / "usual.index"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.delenv("SKETCHSPACE_TOKEN", raising=False)


def command_of(words):
    """The command that the words begin with, and the rest of them."""
    command = get_command(app)
    while words and words[0] in getattr(command, "commands", ()):
        command, words = command.commands[words[0]], words[1:]
    return command, words


def flags_of(command):
    inner = map(flags_of, getattr(command, "commands", {}).values())
    return {"--help"}.union(*(param.opts for param in command.params), *inner)


def parse(words):
    command, rest = command_of(words)
    assert not hasattr(command, "commands"), words
    command.make_context("sketchspace", rest)


@contextmanager
def server(words):
    with start(*words, stdout=subprocess.PIPE, env=os.environ) as process:
        try:
            url = re.fullmatch(r"Draw at (\S+) .*\n", process.stdout.readline())[1]
            with client(url) as browser:
                assert "token" in browser.get("sign-in").text
            yield url
        finally:
            process.terminate()


class Reader:
    """Follows a page from top to bottom. A server runs until the next one starts."""

    def __init__(self, servers):
        self.servers, self.url, self.names = servers, None, {}

    def python(self, code):
        exec(code, self.names)

    def sh(self, code):
        for line in filter(None, code.replace("\\\n", "").replace("~/", "").splitlines()):
            program, *words = shlex.split(line, comments=True)
            if program == "sketchspace":
                self.sketchspace(words + ADDED_FLAGS.get(words[0], []))
            elif [program, *words[:1]] == ["podman", "run"]:
                parse(words[words.index("sketchspace") + 1 :])
            else:
                assert program in OTHER_PROGRAMS, line

    def bash(self, code):
        if not (shutil.which("bash") and shutil.which("curl")):
            pytest.skip("the rest of this page needs bash and curl")
        code = code.replace("http://127.0.0.1:8000/", self.url)
        subprocess.run(["bash", "-ec", code], check=True, env=os.environ | {"no_proxy": "*"})

    def sketchspace(self, words):
        if NEED_A_NETWORK.search(" ".join(words)):
            parse(words)
        elif words[0] in ("open", "serve"):
            self.servers.close()
            self.url = self.servers.enter_context(server(words))
        else:
            done = CliRunner().invoke(app, words, catch_exceptions=False)
            assert done.exit_code == 0, (words, done.output)
            if words[0] == "search":
                assert ".jpg" in done.stdout, (words, done.output)


@pytest.mark.parametrize("page", [name for name, text in PAGES.items() if "```" in text])
def test_a_pages_examples_run(page, workplace):
    blocks = BLOCK.findall(PAGES[page])
    assert 2 * len(blocks) == PAGES[page].count("```")
    with ExitStack() as servers:
        reader = Reader(servers)
        for language, code in blocks:
            if language not in OTHER_LANGUAGES:
                getattr(reader, language)(code)


def test_the_services_commands_are_valid():
    units = "".join(file.read_text() for file in ROOT.glob("examples/server/*.service"))
    lines = re.findall(r"^ExecStart=\S+ (.*)", units.replace("\\\n", ""), re.MULTILINE)
    assert len(lines) == 2
    for line in lines:
        parse(shlex.split(line))


def mentioned(pattern):
    found = {name for span in SPANS for name in re.findall(pattern, span)}
    assert found, pattern
    return found


def test_each_flag_in_the_text_belongs_to_its_command():
    for span in mentioned(r"^(?:[a-z ]+ )?--(?!sketchspace-)[a-z].*") - BENCHMARKS_FLAGS:
        command, words = command_of(span.removeprefix("sketchspace ").split())
        assert {word for word in words if word.startswith("--")} <= flags_of(command), span


def test_each_name_in_the_text_exists():
    for name in mentioned(r"^(?:Index|Model|Boards|Job)\.\w+"):
        resolve_name(f"sketchspace:{name}")
    for name in mentioned(r"\bbenchmarks\.([a-z_]+)"):
        assert (ROOT / f"benchmarks/{name}.py").exists()
    sources = [*ROOT.glob("src/**/*.py"), *ROOT.glob("tests/**/*.py"), *ROOT.glob("examples/*.py")]
    for name in mentioned(r"^[\w/]+\.py$"):
        assert any(file.match(name) for file in sources), name
    code = "".join(file.read_text(encoding="utf-8") for file in sources)
    for name in mentioned(r"SKETCHSPACE_([A-Z_]+)"):
        assert re.search(f'[_"]{name}"', code), name


def test_the_reference_has_exactly_the_public_names():
    entries = dict(re.findall(r"^::: (\S+)((?:\n +.*)*)", PAGES["reference.md"], re.MULTILINE))
    listed = {name.rpartition(".")[2] for name in entries} | {"SketchspaceError"}
    assert listed >= set(sketchspace.__all__)
    for name, settings in entries.items():
        documented = resolve_name(name)
        if members := re.search(r"\bmembers: \[(.*?)\]", settings, re.DOTALL):
            own = [member for member in vars(documented) if not member.startswith("_")]
            public = set(getattr(documented, "__all__", own))
            public -= getattr(documented, "__dataclass_fields__", {}).keys()
            assert set(re.findall(r"\w+", members[1])) == public, name


def test_every_notice_is_explained():
    table = PAGES["searching.md"].partition("## Notices")[2]
    cells = " ".join(re.findall(r"^\| (`.*?) \|", table, re.MULTILINE))
    assert set(re.findall(r"\w+", cells)) == set(get_args(NoticeCode))


def test_the_example_of_a_source_gives_items(workplace):
    shutil.move("photos", "albums")
    exec(dict(BLOCK.findall(PAGES["development.md"]))["python"], names := {})
    with locked(home := Path("albums.index"), CATALOG), writing(home) as catalog:
        Update(catalog, [names["Albums"](catalog)], UpdateOptions(), None, silent).run()
    assert [hit.key for hit in Index(home).search("sketch.png", 1)] == ["teapots"]
    assert [hit.key for hit in Index(home).search(text="lamp")] == ["lamps"]
