"""The fleet as the page draws it: a cell for each device, in groups of nodes."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from nodecensus.discovery.accelerators.node_info import NodeState, units_short
from nodecensus.discovery.cluster_state import ClusterState
from nodecensus.discovery.kube.affinity import ZONE
from nodecensus.discovery.reports.free_devices import Availability, TypicalPods
from nodecensus.discovery.reports.startable import Startable, startable
from nodecensus.discovery.snapshot import Snapshot, state_of

DeviceState = Literal["used", "unhealthy", "unknown"] | Availability

BY_FAMILY = ""  # In place of a label.
_MOST_VALUES = 500


@dataclass(frozen=True)
class Tile:
    """One model on one node."""

    node: str
    family: str
    devices: Counter[DeviceState]


@dataclass(frozen=True)
class Group:
    value: str | None  # None for the nodes that lack the label.
    tiles: list[Tile]

    @property
    def devices(self) -> Counter[DeviceState]:
        total = Counter[DeviceState]()
        for tile in self.tiles:
            total.update(tile.devices)
        return total


@dataclass(frozen=True)
class Fleet:
    startable: list[Startable]
    label: str  # The node label that the groups go by.
    labels: list[str]  # Those that they could go by.
    groups: list[Group]


def startable_pods(snapshot: Snapshot) -> list[Startable]:
    return startable(state_of(snapshot), TypicalPods(state_of(snapshot)))


def fleet_of(snapshot: Snapshot, label: str | None) -> Fleet:
    """Without a label, the nodes are grouped by zone if they differ in it."""
    state = state_of(snapshot)
    typical, labels = TypicalPods(state), _grouping_labels(state)
    if label is None:
        label = ZONE if ZONE in labels else BY_FAMILY
    choices = sorted({*labels, label} - {BY_FAMILY})
    return Fleet(startable(state, typical), label, choices, _groups(state, typical, label))


def _grouping_labels(cluster_state: ClusterState) -> list[str]:
    """Return those that tell accelerator nodes apart, other than one by one."""
    nodes = [state.node for state in cluster_state.selected.values() if state.offers]
    values: dict[str, set[str]] = defaultdict(set)
    for node in nodes:
        for key, value in node.labels.items():
            values[key].add(value)
    most = min(max(len(nodes) - 1, 2), _MOST_VALUES)
    return sorted(key for key, seen in values.items() if 1 < len(seen) <= most)


def _groups(cluster_state: ClusterState, typical: TypicalPods, label: str) -> list[Group]:
    groups: dict[str | None, list[Tile]] = defaultdict(list)
    for _, state in sorted(cluster_state.selected.items()):
        for tile in _tiles(state, typical):
            groups[tile.family if label == BY_FAMILY else state.node.labels.get(label)].append(tile)
    values = sorted(groups, key=lambda value: (value is None, value))
    return [Group(value, groups[value]) for value in values]


def _tiles(state: NodeState, typical: TypicalPods) -> Iterator[Tile]:
    for model, accelerator in state.info.accelerators.items():
        devices = Counter[DeviceState]()
        if accelerator.free is None:
            devices["unknown"] = accelerator.count
        else:
            devices["used"] = (
                accelerator.count - accelerator.free
            )  # Also those that an overlapping cut blocks.
            devices[typical.cause(state, model)] = accelerator.free
        devices["unhealthy"] = units_short(accelerator)
        family = (accelerator.family or model) + (
            "" if accelerator.kind == "whole" else f" {accelerator.kind}"
        )
        if devices.total():
            yield Tile(state.node.name, family, +devices)
