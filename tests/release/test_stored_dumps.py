import json
from collections import Counter

import nodecensus
from nodecensus.discovery.kube.kinds import KINDS, PODS
from nodecensus.discovery.snapshot import state_of
from tests.release.surface import H100, LIVE_DUMP, RECORDED


def test_a_dump_of_format_1_opens_whole():
    snapshot = nodecensus.load(RECORDED / "dump-1.json")
    assert snapshot.warnings == ()
    assert snapshot.usage_by("pod") == {
        "default/on-dra": {"NVIDIA-H100": 1},
        "default/on-plugin": {"NVIDIA-L4": 2},
    }
    assert snapshot.nodes["dra"].accelerators["NVIDIA-H100"].count == 2


def test_a_dump_of_format_1_from_a_live_cluster_opens_whole():
    snapshot = nodecensus.load(LIVE_DUMP)
    assert snapshot.warnings == ()
    assert snapshot.usage_by("owner") == {
        "default/Deployment/web": {H100: 1},
        "default/StatefulSet/db": {H100: 1},
        "default/Pod/notebook": {H100: 1},
        "default/Pod/first": {"NVIDIA-H100": 2},
    }
    cluster = state_of(snapshot).cluster
    kinds = Counter(each["kind"] for each in json.loads(LIVE_DUMP.read_text())["items"])
    read = Counter({"Pod": len([*cluster.bound_pods(), *cluster.waiting_pods])})
    read.update(kind.name for kind in KINDS if kind is not PODS for _ in cluster.all(kind))
    assert read == {kind: n for kind, n in kinds.items() if not kind.endswith(("List", "Dump"))}
