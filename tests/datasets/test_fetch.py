"""`datasets fetch`, against a server on loopback."""

import shutil

import pytest
from helpers import cli, site_of

from sketchspace.datasets import fetch
from sketchspace.errors import InputError, StorageError


@pytest.mark.parametrize("name", ["shoes", "chairs"])
def test_fetch_verifies_credits_and_derives_the_pairs(name, data, tmp_path):
    with site_of(data) as url:
        done = cli("datasets", "fetch", name, "-o", tmp_path, "--mirror", url)
        assert "Sketch Me That Shoe" in done.stderr
        assert (tmp_path / "pairs.csv").read_text() == (data / name / "pairs.csv").read_text()
        (tmp_path / "train" / "images" / "7.jpg").write_bytes(b"changed")
        with pytest.raises(StorageError, match="checksum"):
            fetch(name, tmp_path, mirror=url)


def test_a_missing_file_or_unknown_name_is_one_sentence(tmp_path):
    with site_of(tmp_path) as url, pytest.raises(InputError, match="Cannot fetch"):
        fetch("shoes", tmp_path / "shoes-copy", mirror=url)
    with pytest.raises(InputError, match="shoes or chairs"):
        fetch("hats")


def test_a_zipped_set_takes_one_request(data, tmp_path):
    shutil.make_archive(tmp_path / "sets", "zip", data, "chairs")
    with site_of(tmp_path) as url:
        folder = fetch("chairs", tmp_path / "copy", mirror=f"{url}/sets.zip")
    assert (folder / "pairs.csv").read_text() == (data / "chairs" / "pairs.csv").read_text()
