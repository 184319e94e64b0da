import json
import os
import subprocess
import sys

import numpy as np
import pytest
from helpers import cli, encoded
from PIL import Image

from sketchspace.cli.output import progress_line


def test_help_and_search_import_only_what_they_need(demo, sketch):
    def imported(*arguments):
        command = [sys.executable, "-X", "importtime", "-m", "sketchspace", *arguments]
        log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        return {line.split("|")[-1].strip() for line in log.splitlines()}

    assert "numpy" not in imported("--help")
    searching = imported("search", sketch, "--index", demo / "index")
    assert "numpy" in searching
    assert not searching & {"sklearn", "scipy", "torch", "faiss", "matplotlib", "fastapi"}


def test_search_prints_a_line_a_drawing_and_goes_on_after_a_bad_file(demo, sketch, tmp_path):
    (tmp_path / "two.ndjson").write_text(sketch.read_text() * 2)
    arguments = ("missing.png", sketch, "./two.ndjson", "--index", demo / "index", "-k", 3)
    done = cli("search", *arguments, "--json", "--sheet", "sheet.png", status=1, cwd=tmp_path)
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    expected = [(str(sketch), None), ("./two.ndjson", 1), ("./two.ndjson", 2)]
    assert [(line["query"], line.get("drawing")) for line in lines] == expected
    assert [len(line["results"]) for line in lines] == [3, 3, 3]
    assert "missing.png: no such file" in done.stderr
    assert Image.open(tmp_path / "sheet.png").height > 3 * 160


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ("search blank.png --index INDEX", "the sketch is blank"),
        ("search blank.png --index nowhere", "no index at nowhere"),
        ("index empty --index new", "no photos in"),
        ("index nowhere --index new", "no folder at nowhere"),
        ("index . --index blank.png", "Cannot write to blank.png"),
        ("index . --index new --model blank.png", "not a sketchspace model"),
        ("index . --index new --features sift", "no features named"),
        ("train empty -o model", "no pairs.csv"),
        ("train empty -o model --method magic", "no method named"),
        ("study -o out", "either PAIRS or --views"),
        ("serve --index INDEX --public --port 0", "add --show-unlisted"),
        ("serve --index INDEX --public --port 0 --workers 2", "add --show-unlisted"),
        ("serve --index empty --port 0", "no index at empty"),
        ("retrain --index nowhere", "no index at nowhere"),
    ],
)
def test_bad_input_gets_one_sentence(command, complaint, demo, tmp_path):
    (tmp_path / "blank.png").write_bytes(encoded(np.full((64, 64), 255, np.uint8)))
    (tmp_path / "empty").mkdir()
    words = [demo / "index" if word == "INDEX" else word for word in command.split()]
    done = cli(*words, status=1, cwd=tmp_path)
    assert (done.stdout, len(done.stderr.splitlines())) == ("", 1)
    assert complaint in done.stderr


@pytest.mark.parametrize(
    ("module", "option", "extra"),
    [("torch", "--features=deep", "deep"), ("distributed", "--scheduler=127.0.0.1:1", "cluster")],
)
def test_a_missing_extra_says_how_to_install_it(module, option, extra, photos, tmp_path):
    without = f"import sys; sys.modules['{module}'] = None; import sketchspace.cli as c; c.main()"
    command = [
        sys.executable,
        "-c",
        without,
        "index",
        photos,
        "--index",
        tmp_path / "index",
        option,
    ]
    asking = os.environ | {"SKETCHSPACE_RUNTIME": "pytorch"}
    done = subprocess.run(command, capture_output=True, text=True, env=asking)
    assert done.returncode == 1
    assert f'pip install ".[{extra}]"' in done.stderr


@pytest.mark.parametrize(("seconds", "said"), [(14, "14 s"), (344, "6 min"), (70_000, "19 h")])
def test_the_time_left_is_given_in_one_unit(seconds, said):
    status = {"task": "Reading", "done": 1, "total": 9, "seconds_left": seconds}
    assert progress_line(status) == f"Reading: 1/9, about {said} left"
