import pytest
import yaml

from nodecensus.sandbox.manifests import node
from nodecensus.views.fit import pod_spec_lines
from tests.support.builders import GPU, gpu_node, resource_slice, snapshot_of
from tests.support.dra import cards
from tests.support.objects import HOST
from tests.support.site import CLUSTER

RESERVED = [{"key": "team", "value": "true", "effect": "NoExecute"}, {"key": GPU}]


def gke(name, accelerator):
    return node(name, {GPU: "4"}, {"cloud.google.com/gke-accelerator": accelerator})


def by_type(name, instance_type):
    return node(name, {GPU: "1"}, {"node.kubernetes.io/instance-type": instance_type})


@pytest.mark.parametrize(
    ("cluster", "asked"),
    [
        pytest.param(
            [gpu_node("a"), gpu_node("b", model="L4")], {"family": "H100"}, id="a product"
        ),
        pytest.param(
            [gpu_node("a"), gpu_node("b", model="NVIDIA-H100-PCIe"), gpu_node("c", model="L4")],
            {"family": "H100"},
            id="two models of a family",
        ),
        pytest.param(
            [gke("a", "nvidia-l4"), gke("b", "nvidia-tesla-t4")], {"family": "L4"}, id="GKE"
        ),
        pytest.param(
            [by_type("a", "g5.xlarge"), by_type("b", "g4dn.xlarge")],
            {"kind": "whole"},
            id="no product label",
        ),
        pytest.param(
            [gpu_node("a", taints=RESERVED)],
            {"family": "H100", "tolerations": [{"key": "team", "operator": "Exists"}]},
            id="taints",
        ),
        pytest.param(CLUSTER, {"family": "A100", "kind": "partition", "min_memory": 40}, id="MIG"),
        pytest.param(CLUSTER, {"family": "T4", "kind": "shared"}, id="time slices"),
        pytest.param(
            [
                gpu_node(mib, model="A100", labels={"nvidia.com/gpu.memory": mib, HOST: mib})
                for mib in ("81920", "40960")
            ],
            {"min_memory": 80},
            id="one product with two sizes",
        ),
    ],
)
def test_a_pod_with_the_printed_spec_gets_the_same_nodes(cluster, asked):
    snapshot = snapshot_of(*cluster)
    fit = snapshot.fit(**asked, replicas=100)
    [way] = fit.how_to_ask
    pod = {
        "apiVersion": "v1",
        "kind": "Pod",
        "spec": yaml.safe_load("\n".join(pod_spec_lines(way))),
    }
    assert way.pods == fit.placed > 0
    assert snapshot.fit(pod=pod, replicas=100).placements == fit.placements


def test_each_vendor_has_its_own_way():
    amd = node("b", {"amd.com/gpu": "4"})
    ways = snapshot_of(gpu_node("a"), amd).fit(kind="whole", replicas=12).how_to_ask
    assert [(way.pods, way.limits) for way in ways] == [(8, {GPU: "1"}), (4, {"amd.com/gpu": "1"})]


def test_dra_devices_have_no_limit():
    [way] = snapshot_of(node("a"), resource_slice("a", cards(2))).fit(family="H100").how_to_ask
    assert (way.limits, way.dra_driver) == ({}, "gpu.nvidia.com")
