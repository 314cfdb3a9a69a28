import pytest

from nodecensus.sandbox.manifests import node
from tests.support.autoscalers import (
    NOW,
    autoscaler_status,
    machine_deployment,
    node_group,
    unscheduled,
)
from tests.support.builders import GPU, gpu_node, gpu_pod, snapshot_of
from tests.support.placing import wanted

GKE = "https://compute.example/zones/a/instanceGroups/gke-c-gpu-1a2b-grp"
EKS = "eks-gpu-0a1b2c3d-0a1b-0a1b-0a1b-0a1b2c3d4e5f"
CAPI = "MachineDeployment/default/gpu"
both_forms = pytest.mark.parametrize("as_text", [False, True], ids=["yaml", "text"])


def full(name="aks-gpu-1-vmss000000", labels=None):
    return gpu_node(name, labels=labels), gpu_pod("holder", name, 8)


@both_forms
@pytest.mark.parametrize(
    ("group", "member"),
    [
        ("aks-gpu-1-vmss", full()),
        (GKE, full("gke-c-gpu-1a2b-x7k2")),
        (EKS, full("ip-10-0-0-1", {"eks.amazonaws.com/nodegroup": "gpu"})),
    ],
)
def test_a_group_adds_nodes_like_its_own_up_to_its_maximum(group, member, as_text):
    snapshot = snapshot_of(*member, autoscaler_status(node_group(group), as_text=as_text))
    two, three = (snapshot.fit(pod=wanted({GPU: "8"}), replicas=pods) for pods in (2, 3))
    assert (two.starts, two.with_scale_up.pools[0].nodes) == ("after-scale-up", 2)
    assert (three.starts, three.with_scale_up.placed) == ("later", 2)


@both_forms
@pytest.mark.parametrize(
    ("group", "verdict", "text"),
    [
        (node_group(most=1), "wait", "is at its maximum of 1 node"),
        (node_group(state="Backoff"), "broken", "is backing off"),
        (node_group("other", target=0), "unknown", "it has no node"),
    ],
)
def test_why_a_group_adds_none(group, verdict, text, as_text):
    why = snapshot_of(*full(), unscheduled(), autoscaler_status(group, as_text=as_text)).why("new")
    assert why.verdict == verdict
    assert text in why.summary


@pytest.mark.parametrize(
    ("described", "verdict"),
    [
        ({"gpu_count": "8"}, "scaling"),
        ({"gpu_count": "4"}, "never"),
        ({"gpu_count": "8", "taints": "team=a:NoSchedule"}, "never"),
        ({}, "unknown"),
    ],
)
def test_cluster_api_describes_a_group_at_zero(described, verdict):
    deployment = machine_deployment(cpu="32", memory="128G", **described)
    status = autoscaler_status(node_group(CAPI, target=0))
    assert snapshot_of(node("n"), unscheduled(), status, deployment).why("new").verdict == verdict


def test_a_status_that_is_no_longer_written_means_that_it_is_off():
    status = autoscaler_status(node_group(), minute=-50)
    why = snapshot_of(*full(), unscheduled(), status, now=NOW).why("new")
    assert why.verdict == "wait"
    assert "cluster-autoscaler is not running" in str(why.assumed)


@pytest.mark.parametrize("text", ["{", "nodeGroups: 3", "nodeGroups: [{name: a}]", "[" * 5000])
def test_a_status_that_cannot_be_read_is_unknown(text):
    status = autoscaler_status() | {"data": {"status": text}}
    assert snapshot_of(*full(), unscheduled(), status).why("new").verdict == "unknown"
