"""Topology-aware scheduling. On a flavor that names a Topology, Kueue itself looks at the nodes."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from nodecensus.discovery.kube.cluster import Cluster
from nodecensus.discovery.kube.kinds import QUEUED_WORKLOADS, TOPOLOGIES
from nodecensus.discovery.kube.kueue import ResourceFlavor
from nodecensus.discovery.kube.kueue_workloads import QueuedPodSet, QueuedWorkload
from nodecensus.discovery.kube.owners import Owner
from nodecensus.discovery.kube.ownership import owners_of
from nodecensus.discovery.kube.pod_spec import PodSpec
from nodecensus.discovery.kube.pods import Pod
from nodecensus.discovery.kube.selector import Selector, selector_from_labels
from nodecensus.discovery.kube.tolerations import untolerated
from nodecensus.discovery.scheduling.placement import place
from nodecensus.discovery.scheduling.pod_info import PodInfo
from nodecensus.discovery.scheduling.trial import Trial

_OF_CONDITIONS = "node.kubernetes.io/"  # Such taints pass, as with a cordon or a restart.


class TopologyNeed(NamedTuple):
    pod_set: QueuedPodSet
    flavor: ResourceFlavor


class Topologies:
    def __init__(self, trial: Trial) -> None:
        self._trial = trial
        self._rooms: dict[tuple[TopologyNeed, bool], int] = {}

    def levels(self, flavor: ResourceFlavor) -> tuple[str, ...]:
        topology = self._trial.cluster.all(TOPOLOGIES).get(flavor.topology)
        return topology.levels if topology else ()

    def room(self, need: TopologyNeed, when_empty: bool) -> int:
        """Return how many of the pods the best domain holds, now or with all its nodes free."""
        if (need, when_empty) not in self._rooms:
            domains = self._domains(self._trial, need, when_empty).values()
            self._rooms[need, when_empty] = max((sum(one.values()) for one in domains), default=0)
        return self._rooms[need, when_empty]

    def pins(
        self, needs: Sequence[TopologyNeed], evicted: Sequence[QueuedWorkload] = ()
    ) -> dict[str, Selector] | None:
        """Return the selector of each pod set's domain, or None if one of them finds no room."""
        trial, pins = self._trial.fork(), {}
        for pod in pods_of(trial, evicted) if needs else ():
            trial.evict(pod)
        for need in needs:
            count, domains = need.pod_set.count, self._domains(trial, need, when_empty=False)
            holding = [pin for pin, rooms in domains.items() if sum(rooms.values()) >= count]
            if not holding:
                return None
            pin = min(holding, key=lambda pin: (sum(domains[pin].values()), str(pin)))
            place(trial, domains[pin], _replica(need), count)
            pins[need.pod_set.name] = pin
        return pins

    def _domains(
        self, trial: Trial, need: TopologyNeed, when_empty: bool
    ) -> dict[Selector, dict[str, int]]:
        """Return the room on each node of each domain. Racks of one name in two blocks are two."""
        replica, levels = _replica(need), self.levels(need.flavor)
        required, tolerations = need.pod_set.topology.required, replica.spec.tolerations
        bounding = levels[: levels.index(required) + 1] if required in levels else ()
        domains: dict[Selector, dict[str, int]] = {}
        trial.effort.spend(len(trial.nodes))
        for state in trial.states(trial.nodes):
            node = state.node
            if not replica.spec.selects_node(node) or any(key not in node.labels for key in levels):
                continue
            lasting = (taint for taint in node.taints if not taint.key.startswith(_OF_CONDITIONS))
            if when_empty:
                room = 0 if untolerated(lasting, tolerations) else replica.most_on_empty(state)
            elif (
                node.ready and not node.unschedulable and not untolerated(node.taints, tolerations)
            ):
                needs, left = {**replica.spec.requests, "pods": 1}, state.unrequested or {}
                room = min(left.get(name, 0) // amount for name, amount in needs.items())
            else:
                continue
            if room > 0:
                pin = selector_from_labels({key: node.labels[key] for key in bounding})
                domains.setdefault(pin, {})[node.name] = room
        return domains


def on_flavors(spec: PodSpec, flavors: Iterable[ResourceFlavor]) -> PodSpec:
    """Return the spec with the node labels and tolerations that Kueue adds when it admits."""
    for flavor in flavors:
        selector = spec.node_selector + selector_from_labels(flavor.node_labels)
        spec = replace(
            spec,
            node_selector=tuple(dict.fromkeys(selector)),
            tolerations=spec.tolerations + flavor.tolerations,
        )
    return spec


def pods_of(trial: Trial, workloads: Iterable[QueuedWorkload]) -> list[Pod]:
    """Return the bound pods of the jobs that these Workloads stand for."""
    owners = [(one.namespace, owner) for one in workloads for owner in one.owners]
    by_owner = trial.derived(_bound_pods_by_owner) if owners else {}
    pods = (pod for owner in owners for pod in by_owner.get(owner, ()))
    return list({pod.key: pod for pod in pods if pod.node in trial.nodes}.values())


def _bound_pods_by_owner(cluster: Cluster) -> dict[tuple[str, Owner], list[Pod]]:
    namespaces = {workload.namespace for workload in cluster.all(QUEUED_WORKLOADS).values()}
    by_owner: dict[tuple[str, Owner], list[Pod]] = {}
    for pod in (pod for pod in cluster.bound_pods() if pod.namespace in namespaces):
        for owner in owners_of(cluster, pod):
            by_owner.setdefault((pod.namespace, owner), []).append(pod)
    return by_owner


def _replica(need: TopologyNeed) -> PodInfo:
    """Kueue ignores pod affinity, spread, ports and volumes."""
    spec = on_flavors(need.pod_set.spec, [need.flavor])
    return PodInfo(PodSpec(spec.requests, spec.tolerations, spec.node_selector, spec.node_affinity))
