"""A saved cluster is judged as of the time when it was saved."""

import json
from datetime import UTC, datetime

import pytest

from nodecensus import load
from tests.support.builders import gpu_node, gpu_pod
from tests.support.commands import nodecensus
from tests.support.objects import with_metadata

WAITING = with_metadata(gpu_pod("q", "", 9), uid="1", creationTimestamp="2020-01-01T10:00:00Z")
HEAD = {"apiVersion": "nodecensus/v1", "kind": "NodecensusDump", "unavailable": {}}


def beating(at):
    node = gpu_node("n")
    node["status"]["conditions"][0]["lastHeartbeatTime"] = at
    return node


@pytest.mark.parametrize(
    ("objects", "hour", "age"),
    [
        ([HEAD | {"time": "2020-01-01T17:00:00Z"}, beating("2020-01-01T15:00:00Z")], 17, "7h"),
        ([HEAD, beating("2020-01-01T15:00:00Z")], 15, "5h"),
        ([beating(None)], 10, "0s"),
    ],
    ids=["the dump's head", "the last heartbeat", "the newest object"],
)
def test_ages_count_up_to_the_newest_time_in_the_file(tmp_path, objects, hour, age):
    path = tmp_path / "cluster.json"
    path.write_text(json.dumps([*objects, WAITING]))
    assert load(path).time == datetime(2020, 1, 1, hour, tzinfo=UTC)
    assert age in nodecensus("pending", "-f", path).out.split()


def test_a_file_without_any_time_has_none(tmp_path):
    (path := tmp_path / "cluster.json").write_text(json.dumps([beating(None)]))
    assert load(path).time is None
