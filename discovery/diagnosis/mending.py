"""A node as it would be once its faults are mended, for use in a Trial."""

from collections.abc import Collection, Iterable, Sequence

from msgspec.structs import replace

from nodecensus.discovery.accelerators.node_info import NodeState
from nodecensus.discovery.accelerators.table import VendorTable
from nodecensus.discovery.basics.frozen import FrozenDict
from nodecensus.discovery.causes.codes import CauseCode
from nodecensus.discovery.health.faults import Fault
from nodecensus.discovery.health.hardware import Hardware
from nodecensus.discovery.kube.names import matches
from nodecensus.discovery.kube.nodes import Node
from nodecensus.discovery.kube.quantity import parse_units
from nodecensus.discovery.kube.selector import Requirement
from nodecensus.discovery.scheduling.trial import Trial

_ENOUGH = 1000  # The units that a node is given if nothing says how many it has.
_NOT_READY_TAINTS = ("node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable")
# The taints that a new node loses by itself.
_STARTUP_TAINTS = (
    *_NOT_READY_TAINTS,
    *(
        "*not-ready",
        "*/uninitialized",
        "*/unregistered",
        "*/network-unavailable",
        "startup-taint.*",
    ),
)


def mended(
    state: NodeState, faults: Iterable[Fault], table: VendorTable, selector: Sequence[Requirement]
) -> Node:
    """`selector` is the job's node selector, which may ask for labels that only a driver brings."""
    node = state.node
    units, labels, taints = dict[str, str](), dict[str, str](), node.taints
    for fault in faults:
        if fault.hardware:
            units |= _units_of(state, fault.hardware)
            labels |= _labels_to_come(node, fault.hardware, table, selector)
        elif fault.cause.code in (CauseCode.DEVICES_UNHEALTHY, CauseCode.DEVICES_MISSING):
            plugins = (offer for offer in state.offers if offer.resource in node.capacity)
            units |= {offer.resource: str(offer.capacity + offer.missing) for offer in plugins}
        if fault.is_starting or fault.cause.code is CauseCode.NODE_NOT_READY:
            passing = _STARTUP_TAINTS if fault.is_starting else _NOT_READY_TAINTS
            taints = tuple(taint for taint in taints if not matches(taint.key, passing))
    return replace(
        node,
        labels=FrozenDict({**node.labels, **labels}),
        capacity=FrozenDict({**node.capacity, **units}),
        allocatable=FrozenDict({**node.allocatable, **units}),
        taints=taints,
    )


def _units_of(state: NodeState, hardware: Hardware) -> dict[str, str]:
    """Return the allocatable that the node's device plugin would report."""
    capacity, row = state.node.capacity, hardware.row
    offers = [offer for offer in state.offers if offer.vendor == row.vendor]
    listed = {
        name: capacity[name] for offer in offers for name in offer.weights if name in capacity
    }
    if any(map(parse_units, listed.values())) and not any(offer.count for offer in offers):
        return listed  # The kubelet still has its capacity, and only its allocatable is 0.
    if len(offers) > 1:  # The labels show several MIG profiles.
        return {offer.resource: str(offer.promised or _ENOUGH) for offer in offers}
    known = [name for name in row.resources if name in capacity] or row.resources
    units = {known[0]: str(hardware.units or _ENOUGH)}
    # The other names for the same chips. We don't know how many cores a chip has.
    return units | {name: str(_ENOUGH) for name in (*row.aliases, row.cores) if name}


def _labels_to_come(
    node: Node, hardware: Hardware, table: VendorTable, selector: Sequence[Requirement]
) -> dict[str, str]:
    """Return the selected labels that the vendor's labeller may set, once the driver is up."""
    row, labels = hardware.row, {}
    for wanted in selector:
        if wanted.key in row.product_labels and wanted.key not in node.labels and wanted.values:
            families = {
                table.catalogue.family_of(row.vendor, model)
                for model in (hardware.chip, wanted.values[0])
            }
            if None in families or len(families) == 1:
                labels[wanted.key] = wanted.values[0]
    return labels


def close_nodes(trial: Trial, names: Collection[str]) -> None:
    """Give these nodes no pod slots, so that no placement uses them, whatever it tolerates."""
    if nodes := [trial.unchanged(name).node for name in names if name in trial.nodes]:
        trial.add_node(
            *(
                replace(node, allocatable=FrozenDict({**node.allocatable, "pods": "0"}))
                for node in nodes
            )
        )
