import math

import pytest
from msgspec.structs import replace

from nodecensus.discovery.labels import (
    DEFAULT_RULES,
    GPU_LABEL,
    NEURON_LABEL,
    LabelRule,
    plan_labels,
)
from nodecensus.discovery.objects import Node

KEY = "example.com/present"
LABELLED = Node("n", labels={KEY: "true"}, created=1000)


@pytest.mark.parametrize(
    ("capacity", "labels", "patch"),
    [
        pytest.param({"nvidia.com/gpu": "0"}, {}, {GPU_LABEL: "true"}, id="quantity zero counts"),
        pytest.param({"nvidia.com/gpu": "1"}, {GPU_LABEL: "no"}, {GPU_LABEL: "true"}, id="wrong"),
        pytest.param({"nvidia.com/gpu": "1"}, {GPU_LABEL: "true", "a": "b"}, {}, id="right"),
        pytest.param({}, {GPU_LABEL: "false"}, {GPU_LABEL: None}, id="stale"),
        pytest.param({"nvidia.com/gpu.shared": "4"}, {}, {}, id="shared alone"),
        pytest.param(
            {"aws.amazon.com/neuroncore": "2"},
            {GPU_LABEL: "true"},
            {GPU_LABEL: None, NEURON_LABEL: "true"},
            id="two changes",
        ),
    ],
)
def test_built_in_rules(capacity, labels, patch):
    node = Node("n", labels=labels, capacity=capacity)
    assert plan_labels(DEFAULT_RULES, node, None, 0).patch == patch


@pytest.mark.parametrize(
    ("resource", "patch"),
    [("x.com/mig-1g.5gb", {KEY: "yes"}), ("xxcom/mig-1", {}), ("x.com/m", {})],
)
def test_only_the_star_is_a_wildcard(resource, patch):
    rule = LabelRule(KEY, ("x.com/mig-*",), value="yes")
    assert plan_labels([rule], Node("n", capacity={resource: "1"}), None, 0).patch == patch


@pytest.mark.parametrize(
    ("node", "drivers", "patch"),
    [
        pytest.param(Node("n"), {"gpu.x.com"}, {KEY: "true"}, id="a driver gives it"),
        pytest.param(LABELLED, {"net.x.com"}, {KEY: None}, id="another driver doesn't"),
        pytest.param(LABELLED, None, {}, id="not removed on missing knowledge"),
        pytest.param(Node("n"), None, {}, id="nor added"),
    ],
)
def test_drivers(node, drivers, patch):
    assert plan_labels([LabelRule(KEY, drivers=("gpu.x.com",))], node, drivers, 0).patch == patch


@pytest.mark.parametrize(
    ("remove_after", "created", "patch", "review_in"),
    [
        ("10m", 1000, {}, 500),
        ("100s", 1000, {KEY: None}, math.inf),
        ("never", 1000, {}, math.inf),
        ("10m", None, {}, math.inf),
        ("0s", 2000, {KEY: None}, math.inf),
    ],
)
def test_remove_after_counts_from_the_nodes_creation(remove_after, created, patch, review_in):
    rule = LabelRule(KEY, ("x.com/npu",), remove_after=remove_after)
    plan = plan_labels([rule], replace(LABELLED, created=created), None, now=1100)
    assert (plan.patch, plan.review_in) == (patch, review_in)
