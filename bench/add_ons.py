"""What predicting the autoscalers adds to reading the full fleet."""

from functools import partial

from bench.diagnosis import asking
from bench.meters import run_command, seconds
from bench.report import US, Report
from bench.stage import NODECENSUS, Stage
from nodecensus import connect
from nodecensus.discovery.kube.kinds import NODE_POOLS
from nodecensus.sandbox.add_ons import installed
from nodecensus.sandbox.admin import Object

_READ = "reading the cluster"
_POOLS, _REPLICAS = 20, 100


def node_pools(stage: Stage, report: Report, rounds: int) -> None:
    """Every node has some pods, and none has the eight free GPUs that a replica needs."""
    with installed(stage.admin, NODE_POOLS):
        for number in range(_POOLS):
            stage.admin.create(_node_pool(number))
        with connect(stage.sandbox.kubeconfig, timeout=600) as discovery:
            snapshot = discovery.snapshot()
    pod = asking({"nvidia.com/gpu": "8", "cpu": "64"})
    answer = partial(snapshot.fit, pod=pod, replicas=_REPLICAS)
    fit = answer()
    assert (fit.placed, fit.with_scale_up and fit.with_scale_up.placed) == (0, _REPLICAS)
    measure = report.measure(f"`fit` on full nodes with {_POOLS} NodePools", "s", {_READ: 0.1})
    for _ in range(min(rounds, 3)):
        measure.add(US, seconds(answer))
        measure.add(_READ, _read(stage))


def _read(stage: Stage) -> float:
    return run_command([*NODECENSUS, "usage", f"--kubeconfig={stage.sandbox.kubeconfig}"])[0]


def _node_pool(number: int) -> Object:
    """Each may add only 64 GPUs, and one in four has a taint, so that most pools are tried."""
    category = {"key": "karpenter.k8s.aws/instance-category", "operator": "In"}
    spec = {
        "nodeClassRef": {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "default"},
        "requirements": [category | {"values": ["g", "p"]}],
        "taints": [] if number % 4 else [{"key": "team", "effect": "NoSchedule"}],
    }
    return {
        "apiVersion": "karpenter.sh/v1",
        "kind": "NodePool",
        "metadata": {"name": f"pool-{number}"},
        "spec": {"template": {"spec": spec}, "limits": {"nvidia.com/gpu": "64"}},
        "status": {"conditions": [{"type": "Ready", "status": "True"}]},
    }
