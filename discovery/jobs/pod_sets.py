"""What is to be placed."""

from collections.abc import Hashable
from typing import NamedTuple

import msgspec

from nodecensus.discovery.causes.caveats import Caveats
from nodecensus.discovery.scheduling.pod_info import PodInfo
from nodecensus.discovery.scheduling.rejection import Refusal
from nodecensus.discovery.scheduling.trial import Trial


class PodSetRef(NamedTuple):
    """One pod template of one workload."""

    number: int  # Which tells apart those of one name.
    kind: str
    name: str
    role: str


class PodSet(msgspec.Struct, frozen=True, eq=False):
    """Pods that are alike."""

    ref: PodSetRef
    replica: PodInfo
    count: int
    refusal: Refusal | None = None
    gang: Hashable = None  # Batches with the same one depend on where each other goes.


class PodSets(msgspec.Struct, frozen=True):
    trial: Trial  # With the file's other objects created. It is only ever forked.
    pod_sets: list[PodSet]
    caveats: Caveats

    @property
    def requested(self) -> int:
        return sum(pod_set.count for pod_set in self.pod_sets)
