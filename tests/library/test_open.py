"""`open` and `index --watch`, and who may use the library's routes."""

import os
import shutil
import subprocess

from helpers import cli, client, exif, opened, owner, serving, start, wait_until, xmp
from PIL import Image

from sketchspace import Index


def test_open_remembers_watches_pauses_and_obeys_only_this_machine(photos, tmp_path):
    usual = {"env": os.environ | {"SKETCHSPACE_INDEX": str(tmp_path / "usual")}}
    first = {"env": usual["env"] | {"SKETCHSPACE_TOKEN": "sesame"}}

    def counts():
        status = web.get("api/library").json()
        return status["state"], [folder["photos"] for folder in status["folders"]]

    with opened(photos / "mugs", **first) as url, owner(url) as web:
        wait_until(lambda: counts() == ("idle", [4]))
        shutil.copy(photos / "vases/vase-01.jpg", photos / "mugs")
        wait_until(lambda: counts() == ("idle", [5]))
        web.post("api/library/pause")
        assert url in cli("open", photos / "lamps", "--no-browser", **usual).stdout
        assert counts() == ("paused", [0, 5])
        web.post("api/library/resume")
        wait_until(lambda: counts()[1] == [4, 5])
        for path in ("relative", "/" + "long" * 99, "/\0", 5):
            assert web.post("api/library/add", json={"path": path}).status_code == 400
        for header in ({"x-forwarded-for": "127.0.0.1"}, {"origin": "http://localhost:1"}):
            asked = web.post("api/library/browse", json={"path": str(photos)}, headers=header)
            assert asked.status_code == 403
    (photos / "mugs/vase-01.jpg").unlink()
    with opened(**first) as url, owner(url) as web:
        wait_until(lambda: counts()[1] == [4, 4])


def test_what_the_page_changed_while_paused_is_there_after_a_restart(home, photos, tmp_path):
    other = shutil.copytree(photos / "mugs", tmp_path / "other")
    env = os.environ | {"SKETCHSPACE_TOKEN": "sesame"}
    with opened("--index", home, env=env) as url, owner(url) as web:
        for verb, path in (("pause", None), ("forget", photos), ("add", other)):
            assert web.post(f"api/library/{verb}", json={"path": str(path)}).status_code == 204
    with opened("--index", home):
        wait_until(lambda: Index(home).roots == [other] and len(Index(home)) == 4)


def test_index_watch_notices_a_new_folder(index, home, photos):
    with start("index", "--index", home, "--watch", stdout=subprocess.PIPE) as watcher:
        try:
            assert watcher.stdout.readline().startswith("20 photos")
            shutil.copytree(photos / "mugs", photos / "new")
            wait_until(lambda: len(index) == 24)
        finally:
            watcher.kill()


def test_a_public_server_gives_no_original_board_name_or_metadata(index, home, photos):
    said = {"exif": exif("2012:06:30 10:00:00"), "xmp": xmp(4, "secret")}
    Image.open(photos / "mugs/mug-01.jpg").rotate(9).save(photos / "hush.jpg", **said)
    index.update()
    photo = index.details("hush.jpg")["id"]
    with serving(home, "--public", "--show-unlisted", "--token", "t") as url, client(url) as web:
        routes = ["boards", "library", *(f"photos/{photo}/{r}" for r in ("original", "full"))]
        for headers, status in (({}, 401), ({"authorization": "Bearer t"}, 404)):
            assert {web.get(f"api/{r}", headers=headers).status_code for r in routes} == {status}
        info = web.get("api/info").text
        assert not [word for word in ("secret", "Canon", "2012") if word in info]
        for query in ("text=hush", "where=rating>3", "where=tag=secret"):
            assert "hush" not in web.post(f"api/search?{query}").text
            assert "hush" in web.post(f"api/search?{query}", headers=headers).text
