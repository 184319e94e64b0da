"""The flags of `serve`, `board` and `backup` that no other test gives."""

import os
import zipfile

from helpers import OWNER, cli, client, running

from sketchspace import Index

MUG, LAMP, VASE = "mugs/mug-01.jpg", "lamps/lamp-01.jpg", "vases/vase-01.jpg"


def test_a_board_is_arranged_exported_backed_up_and_deleted(index, home, photos, tmp_path):
    def board(*words, **options):
        return cli("board", *words, "--index", home, **options)

    index.boards.add("old", [MUG, LAMP, VASE, "mugs/mug-02.jpg"])
    board("remove", "old", "mugs/mug-02.jpg")
    board("move", "old", MUG, "--to", 2)
    board("rename", "old", "new")
    assert [pin.path for pin in index.boards.photos("new")] == [LAMP, MUG, VASE]
    (photos / VASE).unlink()
    (out := tmp_path / "out.zip").write_text("mine")
    assert "--force" in board("export", "new", out, "--skip-missing", status=1).stderr
    board("export", "new", out, "--skip-missing", "--force")
    assert zipfile.ZipFile(out).namelist() == ["lamp-01.jpg", "mug-01.jpg"]
    (home / "token").write_text("secret")
    cli("backup", tmp_path / "copy", "--index", home)
    board("delete", "new")
    assert (index.boards.counts(), Index(tmp_path / "copy").boards.counts()) == ({}, {"new": 3})
    assert not (tmp_path / "copy" / "token").exists()


def test_serve_listens_trusts_and_counts_as_it_is_told(shop, home):
    flags = ["--public", "--host", "localhost", "--trust-proxy", "192.0.2.9"]
    flags += ["--analytics", "--analytics-days", 3]
    monitored = os.environ | {"SKETCHSPACE_TOKEN": "sesame", "SKETCHSPACE_METRICS_TOKEN": "watch"}
    with running(home, *flags, env=monitored) as (_, url, stop), client(url) as api:
        assert url.startswith("http://localhost:")
        for proxy in ("192.0.2.9", "192.0.2.10"):
            api.get("/api/info", headers={"x-forwarded-for": f"198.51.100.7, {proxy}"})
        assert api.get("/metrics", headers={"authorization": "Bearer watch"}).is_success
        assert api.get("/api/analytics", headers=OWNER).json()["retention_days"] == 3
        log = stop().splitlines()
    clients = [line.split()[1] for line in log if "/api/info" in line]
    assert clients == ["198.51.100.7", "192.0.2.10"]
