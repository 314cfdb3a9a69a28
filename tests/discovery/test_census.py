from hypothesis import given, settings
from hypothesis import strategies as st

from nodecensus.discovery.census import Census
from nodecensus.discovery.config import Config
from nodecensus.discovery.objects import ClusterObjects
from nodecensus.discovery.selector import parse_selector
from tests.support.builders import (
    claim,
    device,
    gpu_node,
    gpu_pod,
    objects_of,
    resource_slice,
    slim,
)

KINDS = ("Node", "Pod", "ResourceSlice", "ResourceClaim")
names = st.sampled_from("abc")
devices = st.lists(st.sampled_from("xyz"), unique=True)
pools = st.fixed_dictionaries({"pool": st.sampled_from("12")})
manifests = st.one_of(
    st.builds(gpu_node, names, st.integers(0, 4), st.sampled_from(["T4", "NVIDIA-H100"]), pools),
    st.builds(gpu_pod, names, names | st.just(""), st.integers(0, 3), st.sampled_from("mn")),
    st.builds(
        resource_slice,
        names,
        devices.map(lambda found: [device(name) for name in found]),
        names,
        st.integers(1, 2),
    ),
    st.builds(claim, names, names, devices),
)
steps = st.one_of(
    st.tuples(st.sampled_from(["put", "put", "put", "delete"]), manifests),
    st.tuples(st.just("toggle"), st.sampled_from(["pods", "resourceslices", "resourceclaims"])),
)


@settings(max_examples=200)
@given(st.lists(st.tuples(steps, st.booleans()), min_size=8, max_size=30))
def test_the_kept_snapshot_equals_one_computed_afresh(script):
    config, selector = Config(quota={"T4": 1}), parse_selector("pool=1")
    census, unread = Census(config, selector), {}
    stored = {kind: {} for kind in KINDS}
    updates = census.update_node, census.update_pod, census.update_slice, census.update_claim
    for (action, subject), look in [*script, (("toggle", "resourceclaims"), True)]:
        if action == "toggle":
            if unread.pop(subject, None) is None:
                unread[subject] = "forbidden"
            census.set_unread(subject, unread.get(subject))
        else:
            new, kept = slim(subject), stored[subject["kind"]]
            old = kept.pop(new.key, None)
            if action == "put":
                kept[new.key] = new
            updates[KINDS.index(subject["kind"])](old, kept.get(new.key))
        if look:
            objects = ClusterObjects(*(list(kept.values()) for kept in stored.values()), unread)
            assert census.snapshot() == Census.of(objects, config, selector).snapshot()


def test_an_event_leaves_other_nodes_and_earlier_snapshots_alone():
    census = Census.of(objects_of(gpu_node("a"), gpu_node("b")), Config())
    before = census.snapshot()
    assert census.snapshot() is before
    census.update_pod(None, slim(gpu_pod("p", "a")))
    after = census.snapshot()
    assert after.nodes["b"] is before.nodes["b"]
    assert (before.usage, after.usage) == ({}, {"H100": 1})
