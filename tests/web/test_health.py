"""What a monitor is told."""

import os
import shutil
import time

import pytest
from helpers import OWNER, in_process, wait_until
from prometheus_client.parser import text_string_to_metric_families


def gauges(api, headers=OWNER):
    families = text_string_to_metric_families(api.get("/metrics", headers=headers).text)
    return {f.name.removeprefix("sketchspace_"): f.samples[0].value for f in families if f.samples}


def test_lost_photos_are_told_of_until_they_are_back_or_indexed(index, home, photos):
    def becomes(status, lost):
        wait_until(lambda: gauges(api)["photos_lost"] == lost, 70)
        answer = api.get("/healthz")
        assert (answer.status_code, answer.json()["status"]) == (200, status)
        assert ("gone" in answer.text, "photos/" in answer.text) == (lost > 0, False)

    with in_process(home) as api:
        becomes("ok", 0)
        away = photos.rename(photos.with_name("away"))
        becomes("degraded", 20)
        away.rename(photos)
        (photos / "mugs/mug-01.jpg").unlink()
        shutil.copy(photos / "lamps/lamp-01.jpg", photos / "mugs/mug-02.jpg")
        becomes("degraded", 2)
        index.update()
        becomes("ok", 0)


def test_the_feeds_age_is_that_of_the_export_and_a_monitor_needs_no_owners_token(
    index, home, demo, tmp_path
):
    feed, monitor = shutil.copy(demo / "feed.csv", tmp_path), {"authorization": "Bearer watch"}
    with in_process(home) as api:
        assert "feed_age_seconds" not in gauges(api)
        assert api.get("/metrics", headers={"authorization": "Bearer "}).status_code == 401
    for days in (3, 1):
        os.utime(feed, (0, time.time() - days * 86_400))
        index.update(products=feed)
        with in_process(home, metrics_token="watch") as api:
            read = gauges(api, monitor)
            assert (read["products"], read["photos"], read["index_up"]) == (20, 20, 1)
            assert read["feed_age_seconds"] == pytest.approx(days * 86_400, abs=600)
            assert api.get("/metrics").status_code == 401
            assert api.get("/api/pairs", headers=monitor).status_code == 401
