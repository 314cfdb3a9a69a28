"""Schedulers and queues that we don't model. Where one has a say, the answer is no plain yes."""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from nodecensus.discovery.accelerators.node_info import NodeState
from nodecensus.discovery.basics.frozen import FrozenDict
from nodecensus.discovery.cluster_state import ClusterState
from nodecensus.discovery.kube.names import matches
from nodecensus.discovery.kube.pod_spec import DEFAULT_SCHEDULER, PodSpec
from nodecensus.discovery.kube.quantity import is_extended
from nodecensus.discovery.scheduling.caveats import Caveats
from nodecensus.discovery.scheduling.pod_info import PodInfo

# These qualify a request for cards. Their scheduler tells kube-scheduler to ignore them.
_PARAMETERS = {
    "HAMi": (
        *("nvidia.com/gpumem*", "nvidia.com/gpucores", "nvidia.com/priority"),
        *("huawei.com/*-memory", "huawei.com/*-core", "hygon.com/dcumem", "hygon.com/dcucores"),
    ),
    "Volcano": ("volcano.sh/vgpu-memory*", "volcano.sh/vgpu-cores"),
}
# Labels and annotations, of a workload or of its pods.
_MARKS = {
    "kueue.x-k8s.io/queue-name": "Kueue, which decides when it starts",
    "gpu-fraction": "KAI's scheduler, which reads gpu-fraction",
    "gpu-memory": "KAI's scheduler, which reads gpu-memory",
    "ray.io/scheduler-name": "the gang scheduler of KubeRay",
    "ray.io/gang-scheduling-enabled": "the gang scheduler of KubeRay",
}
_SHARING_STRATEGY = "nvidia.com/gpu.sharing-strategy"


def as_kube_scheduler_sees(spec: PodSpec, cluster_state: ClusterState, caveats: Caveats) -> PodSpec:
    requests = dict(spec.requests)
    for scheduler, patterns in _PARAMETERS.items():
        if ignored := [name for name in requests if matches(name, patterns)]:
            caveats.unchecked.append(f"{scheduler}'s scheduler, which reads {', '.join(ignored)}")
            requests = {name: amount for name, amount in requests.items() if name not in ignored}
    if spec.scheduler != DEFAULT_SCHEDULER:
        caveats.unchecked.append(f"the scheduler {spec.scheduler}")
        for name in filter(is_extended, requests):
            if not any(name in state.node.allocatable for state in cluster_state.states.values()):
                caveats.undecided.append(
                    f"{name}, which no node has, and {spec.scheduler} may read"
                )
    if spec.has_scheduling_gates:
        caveats.unchecked.append("scheduling gates")
    caveats.unchecked += spec.unmodelled
    return replace(spec, requests=FrozenDict(requests))


def named_by(marks: Mapping[str, str]) -> list[str]:
    return [what for key, what in _MARKS.items() if key in marks]


def of_the_node(replica: PodInfo, state: NodeState) -> Iterator[str]:
    """Yield what else decides whether the replica gets this node's cards."""
    units, node = replica.units_on(state), state.node
    takes_portions = any(
        name in replica.spec.requests for each in state.offers for name in each.portions
    )
    has_portions = any(name in node.allocatable for each in state.offers for name in each.portions)
    if units and node.registers:
        yield f"the scheduler that shares the cards listed in {min(node.registers)}"
    if takes_portions or (units and has_portions):
        yield "the scheduler that hands out portions of these cards"
    if node.labels.get(_SHARING_STRATEGY) == "mps" and any(count > 1 for count in units.values()):
        yield "several MPS replicas for one pod, which the node may refuse"
