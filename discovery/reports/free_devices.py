"""Splits the free devices by what keeps a pod from using them."""

import statistics
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from nodecensus.discovery.accelerators.node_info import NodeState
from nodecensus.discovery.cluster_state import ClusterState
from nodecensus.discovery.kube.quantity import parse_milli, scheduler_amount

Availability = Literal["usable", "not_ready", "cordoned", "tainted", "stranded"]
_SIZED = ("cpu", "memory")


@dataclass(frozen=True, slots=True)
class FreeDevices:
    """The free devices, split by what blocks them. Each counts under the first cause found."""

    usable: int = 0
    not_ready: int = 0
    cordoned: int = 0
    tainted: int = 0
    stranded: int = 0  # Its node lacks the CPU, memory or pod slots for a typical pod.


class TypicalPods:
    """For each model, the median CPU and memory of the pods that hold it."""

    def __init__(
        self, cluster_state: ClusterState, cpu: object = None, memory: object = None
    ) -> None:
        said = {
            name: amount
            for name, amount in zip(_SIZED, (cpu, memory), strict=True)
            if amount is not None
        }
        self._said = {
            name: scheduler_amount(name, parse_milli(str(amount))) for name, amount in said.items()
        }
        holders: dict[str, list[Mapping[str, int]]] = defaultdict(list)
        for name, state in cluster_state.states.items():
            for holding in state.holdings:
                pods = cluster_state.cluster.pods_by_node.get(name, {})
                holders[holding.model] += [
                    pods[key].spec.requests for key in holding.holders if key in pods
                ]
        self._medians = {model: _median(units) for model, units in holders.items() if units}
        self._of_all = _median([request for requests in holders.values() for request in requests])

    def of(self, model: str) -> dict[str, int]:
        """Return a model's typical requests. If no pod holds it, use all models' median."""
        return self._medians.get(model, self._of_all) | self._said

    def cause(self, state: NodeState, model: str) -> Availability:
        node, left = state.node, state.unrequested or {}
        if not node.ready:
            return "not_ready"
        if node.unschedulable:
            return "cordoned"
        offer = next(offer for offer in state.offers if offer.model == model)
        if any(taint.blocks_scheduling and not offer.is_routine(taint) for taint in node.taints):
            return "tainted"
        needs = (*self.of(model).items(), ("pods", 1))
        is_short = any(amount and left.get(name, 0) < amount for name, amount in needs)
        return "stranded" if is_short else "usable"


def split_free(
    typical: TypicalPods, entries: Iterable[tuple[NodeState, str]]
) -> tuple[FreeDevices | None, int | None]:
    """Return the free devices by cause and the most usable on one node, or Nones if unknown."""
    by_cause: dict[Availability, list[int]] = defaultdict(list)
    for state, model in entries:
        if (free := state.info.accelerators[model].free) is not None:
            by_cause[typical.cause(state, model) if free else "usable"].append(free)
    if not by_cause:
        return None, None
    totals = {str(cause): sum(units) for cause, units in by_cause.items()}
    return FreeDevices(**totals), max(by_cause["usable"], default=0)


def _median(requests: list[Mapping[str, int]]) -> dict[str, int]:
    """Return the median requests. With no pods they are 1, so only a full node falls short."""
    return {
        name: statistics.median_low([request.get(name, 0) for request in requests] or [1])
        for name in _SIZED
    }
