import pickle
import random

import pytest

from nodecensus.discovery.census import Census
from nodecensus.discovery.config import Config
from nodecensus.discovery.kube.coverage import Known, Unavailable
from nodecensus.discovery.kube.kinds import CLAIMS, KINDS, PODS, SLICES
from nodecensus.discovery.kube.selector import parse_selector
from nodecensus.discovery.snapshot import state_of
from nodecensus.sandbox.manifests import node
from tests.support.builders import (
    BY_NAME,
    claim,
    device,
    gpu_node,
    gpu_pod,
    objects_of,
    resource_slice,
    slim,
)
from tests.support.objects import HOST, anti_affinity, term


def spanning_slice(name, nodes_by_device, generation=1):
    """Return a slice of the pool `wide`, whose devices each name their node."""
    devices = [device(each) | {"nodeName": on} for each, on in nodes_by_device.items()]
    manifest = resource_slice("wide", devices, name, generation)
    del manifest["spec"]["nodeName"]
    return manifest


def random_manifest(rng):
    name, on_node, devices = (
        rng.choice("abc"),
        rng.choice("abc"),
        rng.sample("xyz", rng.randrange(4)),
    )
    model, pool = rng.choice(["T4", "NVIDIA-H100"]), {"pool": rng.choice("112")}
    return rng.choice(
        [
            gpu_node(name, rng.randrange(5), model, pool),
            gpu_pod(name, rng.choice([on_node, on_node, ""]), rng.randrange(4), rng.choice("mn")),
            resource_slice(on_node, [device(each) for each in devices], name, rng.randint(1, 2)),
            spanning_slice(name, {each: rng.choice("abc") for each in devices}, rng.randint(1, 3)),
            claim(name, rng.choice([on_node, "wide"]), devices),
        ]
    )


@pytest.mark.parametrize("seed", range(20))
def test_the_kept_snapshot_equals_one_computed_afresh(seed):
    rng, config, selector = random.Random(seed), Config(quota={"T4": 1}), parse_selector("pool=1")
    census, unread, stored = Census(config, selector), {}, {}
    taken = []
    for kind in KINDS:
        census.cover(kind, Known())
    for _ in range(150):
        if rng.random() < (0.3 if unread else 0.03):
            kind = next(iter(unread), rng.choice([PODS, SLICES, CLAIMS]))
            unread = {} if unread else {kind: "forbidden"}
            census.cover(kind, Unavailable("forbidden") if unread else Known())
        manifest = random_manifest(rng)
        kind, new = BY_NAME[manifest["kind"]], slim(manifest)
        old = stored.pop((kind, new.key), None)
        if rng.random() < 0.8:
            stored[kind, new.key] = manifest
        census.apply(kind, old and slim(old), new if (kind, new.key) in stored else None)
        if rng.random() < 0.5:
            reasons = {kind.resource: why for kind, why in unread.items()}
            objects = objects_of(*stored.values(), unread=reasons)
            afresh = Census.of(objects, config, selector).snapshot()
            assert census.snapshot() == afresh
            taken.append((census.snapshot(), afresh))
    assert all(kept == afresh for kept, afresh in taken), "a later event changed a snapshot"


def test_an_event_leaves_other_nodes_and_earlier_snapshots_alone():
    census = Census.of(objects_of(gpu_node("a"), gpu_node("b")), Config())
    before = census.snapshot()
    assert census.snapshot() is before
    census.apply(PODS, None, slim(gpu_pod("p", "a")))
    after = census.snapshot()
    assert after.nodes["b"] is before.nodes["b"]
    assert (before.usage, after.usage) == ({}, {"H100": 1})


def test_an_event_in_a_pool_of_2000_nodes_redoes_one():
    names = [f"n{number}" for number in range(2000)]
    slices = [spanning_slice(name, {f"gpu-{name}": name}) for name in names]
    census = Census.of(objects_of(*map(node, names), *slices), Config())
    grown = spanning_slice("n7", {"gpu-n7": "n7", "second": "n7"})
    for kind, old, new in (
        (SLICES, slim(slices[7]), slim(grown)),
        (CLAIMS, None, slim(claim("c", "wide", ["second"]))),
    ):
        before = census.snapshot().nodes
        census.apply(kind, old, new)
        after = census.snapshot().nodes
        assert [name for name in names if after[name] is not before[name]] == ["n7"]
    assert census.snapshot().usage == {"NVIDIA-H100": 1}


def test_pods_are_indexed_and_replicas_share_their_spec():
    loner = gpu_pod("loner", "n")
    loner["spec"]["affinity"] = anti_affinity(term(HOST))
    done = gpu_pod("done", "") | {"status": {"phase": "Failed"}}
    objects = objects_of(gpu_node("n"), gpu_pod("bound", "n"), gpu_pod("waits", ""), loner, done)
    snapshot = Census.of(objects, Config()).snapshot()
    cluster = state_of(snapshot).cluster
    assert list(cluster.pods_by_node["n"]) == ["default/bound", "default/loner"]
    assert list(cluster.waiting_pods) == ["default/waits"]
    assert list(cluster.pods_with_anti_affinity) == ["default/loner"]
    assert (
        cluster.waiting_pods["default/waits"].spec
        is cluster.pods_by_node["n"]["default/bound"].spec
    )
    assert pickle.loads(pickle.dumps(snapshot)) == snapshot
