"""The base of the questions that both a command and a server answer. Each is in its own view.

A question's fields are the command's flags, and under the same names the route's parameters.
"""

import math
from typing import Annotated, ClassVar, Generic, NamedTuple, Self, TypeVar

import msgspec
from msgspec import Meta

from nodecensus.discovery.accelerators.device_filter import DeviceFilter, device_filter
from nodecensus.discovery.accelerators.rows import UnitKind
from nodecensus.discovery.basics.effort import MOST_STEPS
from nodecensus.discovery.cluster_state import RequiredKinds
from nodecensus.discovery.config import check_namespace
from nodecensus.discovery.kube.kinds import FOR_USAGE, Kinds
from nodecensus.discovery.snapshot import Snapshot
from nodecensus.errors import InputError
from nodecensus.views.document import Document

D = TypeVar("D", bound=Document, covariant=True)

Model = Annotated[str | None, Meta(description="Only this model.")]
PodQuantity = Annotated[str | None, Meta(description="A Kubernetes quantity, for one pod.")]
AddNodes = Annotated[
    tuple[str, ...],
    Meta(description="LIKE=N: answer with N more empty nodes, like a node or of an instance type."),
]
OnlyNamespace = Annotated[str | None, Meta(description="Only its pods. It needs --show-names.")]


class RequestContext(NamedTuple):
    """The time, step budget and visibility of one request."""

    now: float  # Unix time. Label rules go by it, and ages by the Snapshot's own time.
    shows_names: bool = True
    most_steps: int = MOST_STEPS
    kubectl: tuple[str, ...] = ("kubectl",)  # With the flags that name the cluster.


class Question(
    msgspec.Struct,
    Generic[D],
    frozen=True,
    kw_only=True,
    dict=True,
    rename="kebab",
    omit_defaults=True,
):
    route: ClassVar[str]
    documents: ClassVar[tuple[type[Document], ...]]  # The types that its answer may have.
    prefers_the_cluster: ClassVar[bool] = False  # NODECENSUS_URL is then only a fallback.

    selector: Annotated[str, Meta(description="A label selector: only these nodes.")] = ""

    def document_type(self) -> type[Document]:
        return self.documents[0]

    def check(self, most_pods: float = math.inf) -> None:
        """Raise InputError for a mistake in the question, before any cluster is read."""

    def in_namespace(self, namespace: str) -> Self:
        """Fill in the kubeconfig's namespace where the question needs one, for a server."""
        return self

    def own_namespace(self, default: str) -> str | None:
        """Return a namespace whose objects give a partial answer, if the cluster is barred."""
        return None

    def required_kinds(self) -> Kinds | RequiredKinds:
        """Return the kinds that it needs, or how to find those beyond the kinds of usage."""
        return FOR_USAGE

    def answer(self, snapshot: Snapshot, context: RequestContext) -> D:
        """`snapshot` is narrowed to `selector` already."""
        raise NotImplementedError


class OfDevices(Question[D], frozen=True, kw_only=True):
    family: Annotated[str | None, Meta(description="Only this chip, such as H100.")] = None
    min_memory: Annotated[str | None, Meta(description="Only units of so many GB or more.")] = None
    kind: Annotated[UnitKind | None, Meta(description="Whole, with a family or min-memory.")] = None

    def __post_init__(self) -> None:
        self.wanted()  # A mistake is reported before a long read.

    def wanted(self) -> DeviceFilter:
        return device_filter(getattr(self, "model", None), self.family, self.min_memory, self.kind)


def check_namespace_is_shown(namespace: str | None, context: RequestContext) -> None:
    if namespace is not None:
        if not context.shows_names:
            raise InputError("without --show-names, this server tells nothing by namespace")
        check_namespace(namespace)
