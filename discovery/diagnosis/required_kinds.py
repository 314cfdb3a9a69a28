"""The API kinds that a diagnosis reads. It needs many, since any running pod may have to move."""

from nodecensus.discovery.cluster_state import ClusterState
from nodecensus.discovery.kube.kinds import FOR_FIT, WORKLOADS, Kinds


def required_kinds_of_diagnosis(cluster_state: ClusterState) -> Kinds:
    return tuple(
        kind for kind in (*FOR_FIT, *WORKLOADS) if not cluster_state.cluster.was_asked_for(kind)
    )
