"""Names what kept the rest of a batch from being placed."""

from nodecensus.discovery.accelerators.node_info import NodeState
from nodecensus.discovery.causes.caveats import Caveats
from nodecensus.discovery.scheduling.filters.node_resources_fit import NodeResourcesFit
from nodecensus.discovery.scheduling.placement import Placement
from nodecensus.discovery.scheduling.pod_info import PodInfo
from nodecensus.discovery.scheduling.rejection import Code
from nodecensus.discovery.scheduling.trial import Trial

CAPACITY = "capacity"
WORDS = {
    Code.NO_SUCH_MODEL: CAPACITY,
    Code.TOO_MANY_PODS: CAPACITY,
    Code.INSUFFICIENT_RESOURCE: CAPACITY,
    Code.OUTSIDE_TENANT_POOL: "the tenant's pool",
    Code.UNSCHEDULABLE: "cordons",
    Code.OTHER_NODE_NAME: "its nodeName",
    Code.UNTOLERATED_TAINT: "taints",
    Code.NODE_AFFINITY: "its node selector or affinity",
    Code.HOST_PORTS: "host ports",
    Code.USAGE_UNKNOWN: "unknown usage",
    Code.VOLUME_IN_USE: "volumes",
    Code.VOLUME_BINDING: "volumes",
    Code.VOLUME_ZONE: "volumes",
    Code.NO_TOPOLOGY_LABEL: "missing topology labels",
    Code.TOPOLOGY_SKEW: "topology spread",
    Code.POD_AFFINITY: "pod affinity",
    Code.POD_ANTI_AFFINITY: "pod anti-affinity",
    Code.DEVICES: "DRA claims",
    Code.SEARCH_TOO_LONG: "the bound on the search",
}
# The nodes that these rule out were never meant, unless there are no others.
CHOICE_OF_NODES = (Code.OUTSIDE_TENANT_POOL, Code.OTHER_NODE_NAME, Code.NODE_AFFINITY)


def cause_of(trial: Trial, replica: PodInfo, placement: Placement) -> str:
    """A taint is a cause only on a node that has room, and so for the other rules."""
    if placement.refusal:
        return f"{placement.refusal.by}: {placement.refusal.message}"
    resources = NodeResourcesFit(replica, trial, Caveats())
    resources.pre_filter()
    of_meant, of_others = set(), set()
    for name, rejections in placement.last_rejections().items():
        state, first = trial.node(name), rejections[0]
        if has_the_hardware(trial, replica, state):
            is_meant = first.code not in CHOICE_OF_NODES and replica.spec.selects_node(state.node)
            has_room = first.is_undecided or not resources.filter(state)
            if is_meant:
                of_meant.add(WORDS[first.code] if has_room else CAPACITY)
            else:
                of_others.add(
                    WORDS[first.code if first.code in CHOICE_OF_NODES else Code.NODE_AFFINITY]
                )
    causes = sorted(of_meant or of_others, key=lambda each: (each != CAPACITY, each))
    return " and ".join(causes) or CAPACITY


def has_the_hardware(trial: Trial, replica: PodInfo, state: NodeState) -> bool:
    """Tell whether the node is large enough, and of the right sort, whatever runs on it."""
    if replica.devices and not replica.devices.model_on(state):
        return False
    if replica.has_claims or replica.served_by_dra(state.node):
        published = trial.cluster.slices_by_node
        if published and state.node.name not in published:
            return False
    return replica.most_on_empty(state) > 0
