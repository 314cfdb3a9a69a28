"""The answer of `problems`."""

from dataclasses import dataclass

from nodecensus.discovery.causes.facts import ObjectRef
from nodecensus.discovery.causes.wording import Wording
from nodecensus.discovery.cluster_state import ClusterState
from nodecensus.discovery.health.faults import find_faults


@dataclass(frozen=True, slots=True)
class Problem:
    node: str
    code: str
    message: str
    objects: tuple[ObjectRef, ...]
    remedy: str | None
    devices: int | None  # How many it puts out of use. None if we don't know.


def problems(state: ClusterState, wording: Wording) -> list[Problem]:
    found = []
    for fault in (fault for fault in find_faults(state) if fault.node in state.selected):
        said = wording.cause(fault.cause)
        found.append(
            Problem(fault.node, said.code, said.message, said.objects, said.remedy, fault.devices)
        )
    return found
