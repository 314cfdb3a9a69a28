"""What each kind of workload is read into: its pod templates, and how many pods each makes."""

from collections.abc import Iterator, Mapping
from enum import Enum, auto
from typing import Annotated

import msgspec
from msgspec import field

from nodecensus.discovery.causes.caveats import Unchecked
from nodecensus.discovery.kube.pod_spec import WireClaimTemplate, WirePodSpec
from nodecensus.discovery.kube.wire import Wire

Count = Annotated[int, msgspec.Meta(ge=0)]
# For a label that a controller fills with a hash or a uid: no running pod has the new pods' value.
NEW_REVISION = "new-revision"


class Lifetime(Enum):
    """Whether a workload's waiting pods can ever get the room of its running ones."""

    TOGETHER = auto()  # None can finish until all of them run, as in distributed training.
    FINISHES = auto()  # Each pod is independent, and gives its room back when it is done.
    STAYS = auto()  # Each pod is independent, and keeps its room, as a server does.


class WrittenMetadata(Wire):
    name: str = ""
    namespace: str = ""
    labels: dict[str, str] = field(default_factory=dict)
    annotations: dict[str, str] = field(default_factory=dict)


class Template(Wire):
    spec: WirePodSpec
    metadata: WrittenMetadata = field(default_factory=WrittenMetadata)


class VolumeTemplate(WireClaimTemplate):
    metadata: WrittenMetadata = field(default_factory=WrittenMetadata)


class Groups(msgspec.Struct, frozen=True):
    """Copies of some roles that are told apart by a label, as a LeaderWorkerSet's groups are."""

    count: int
    key_label: str  # Its value is unique to each group.
    index_label: str
    name: str = ""  # Where a workload has several sorts of group.
    exclusive_topology: str | None = None  # Each group has one such domain to itself.
    excludes_other_namespaces: bool = False


class Role(msgspec.Struct, frozen=True):
    name: str  # Empty where the workload has one template.
    template: Template
    pods: int  # In each group, if it has groups.
    labels: Mapping[str, str] = {}  # Those that the controller adds.
    groups: Groups | None = None
    volume_templates: tuple[VolumeTemplate, ...] = ()
    first_ordinal: int | None = None  # Of a StatefulSet, whose pods find their old volumes by it.
    unchecked: tuple[Unchecked, ...] = ()
    after: tuple[str, ...] = ()  # The roles that must finish before this one's pods are made.
    existing: int = 0  # Of a stored workload: the pods that it has already, beside `pods`.

    @property
    def total(self) -> int:
        return self.pods * (self.groups.count if self.groups else 1)


class WorkloadSpec(Wire, kw_only=True):
    """Base of each kind's `spec`."""

    suspend: bool = False

    @property
    def is_suspended(self) -> bool:
        return self.suspend

    @property
    def lifetime(self) -> Lifetime:
        return Lifetime.TOGETHER  # As for most operators' kinds.

    def roles(self, metadata: WrittenMetadata) -> Iterator[Role]:
        raise NotImplementedError
