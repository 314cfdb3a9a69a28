"""The cluster as it would be with nothing running but DaemonSet and static pods."""

from collections.abc import Sequence

from msgspec.structs import replace

from nodecensus.discovery.accelerators.node_info import node_state
from nodecensus.discovery.cluster_state import ClusterState
from nodecensus.discovery.kube.claims import ResourceClaim
from nodecensus.discovery.kube.kinds import CLAIMS
from nodecensus.discovery.kube.pods import Pod
from nodecensus.discovery.kube.selector import Selector, selects
from nodecensus.discovery.kube.slices import DeviceId


def emptied(cluster_state: ClusterState, sought: Sequence[Selector] = ()) -> ClusterState:
    """Pods that a job's affinity seeks stay too, or it could never run without them."""

    def stays(pod: Pod) -> bool:
        return pod.belongs_to_its_node or any(selects(each, pod.labels) for each in sought)

    cluster = cluster_state.cluster
    by_node = {
        node: {key: pod for key, pod in pods.items() if stays(pod)}
        for node, pods in cluster.pods_by_node.items()
    }
    kept = {key for pods in by_node.values() for key in pods}
    claims = {
        key: claim.deallocated() if kept.isdisjoint(claim.pods) else claim
        for key, claim in cluster.all(CLAIMS).items()
    }
    by_device: dict[DeviceId, dict[str, ResourceClaim]] = {}
    for claim in claims.values():
        for device in claim.devices:
            by_device.setdefault(device, {})[claim.key] = claim
    cluster = replace(
        cluster,
        objects={**cluster.objects, CLAIMS.resource: claims},
        pods_by_node=by_node,
        waiting_pods={},
        pods_with_anti_affinity={
            key: pod for key, pod in cluster.pods_with_anti_affinity.items() if key in kept
        },
        claims_by_device=by_device,
    )
    states = {
        name: node_state(each.node, each.offers, cluster.pods_on(name), by_device)
        for name, each in cluster_state.states.items()
    }
    return replace(cluster_state, cluster=cluster, states=states, selected=states)
