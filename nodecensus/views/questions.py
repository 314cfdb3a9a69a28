"""The questions that both a command and a server answer. See also `job_questions.py`.

A question's fields are the command's flags, and under the same names the route's parameters.
"""

import math
from functools import partial
from typing import Annotated, ClassVar, Generic, Literal, NamedTuple, Self, TypeVar

import msgspec
from msgspec import Meta

from nodecensus.discovery.accelerators.device_filter import DeviceFilter, device_filter
from nodecensus.discovery.accelerators.rows import UnitKind
from nodecensus.discovery.autoscaling.added_nodes import parse_added_nodes
from nodecensus.discovery.cluster_state import RequiredKinds
from nodecensus.discovery.config import check_namespace
from nodecensus.discovery.diagnosis.required_kinds import (
    required_kinds_of_problems,
    required_kinds_of_queues,
    required_kinds_of_summary,
)
from nodecensus.discovery.kube.kinds import FOR_INVENTORY, FOR_USAGE, Kinds
from nodecensus.discovery.reports import usage
from nodecensus.discovery.scheduling.trial import MOST_STEPS
from nodecensus.discovery.snapshot import Snapshot, used_in, with_more_nodes
from nodecensus.errors import InputError
from nodecensus.views.document import Document
from nodecensus.views.explain import ExplainDocument, explain_document
from nodecensus.views.nodes import NodesDocument, nodes_document
from nodecensus.views.problems import ProblemsDocument, problems_document
from nodecensus.views.queues import QueuesDocument, queues_document
from nodecensus.views.summary import FamiliesDocument, SummaryDocument, summary_document
from nodecensus.views.usage import (
    UsageByDocument,
    UsageByPodDocument,
    UsageDocument,
    usage_document,
)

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


class NodesQuestion(OfDevices[NodesDocument], frozen=True, kw_only=True):
    """The accelerators on each node."""

    route = "nodes"
    documents = (NodesDocument,)

    name: Annotated[tuple[str, ...], Meta(description="Only these nodes.")] = ()
    no_usage: Annotated[bool, Meta(description="Leave `used` and `free` unknown.")] = False

    def required_kinds(self) -> Kinds:
        return FOR_INVENTORY if self.no_usage else FOR_USAGE

    def answer(self, snapshot: Snapshot, context: RequestContext) -> NodesDocument:
        return nodes_document(snapshot, self.wanted(), self.name, with_usage=not self.no_usage)


class SummaryQuestion(OfDevices[SummaryDocument], frozen=True, kw_only=True):
    """The total, allocated and free devices, for each model or family."""

    route = "summary"
    documents = (SummaryDocument, FamiliesDocument)

    model: Model = None
    by: Literal["model", "family"] = "model"
    cpu: PodQuantity = None
    memory: PodQuantity = None
    add_nodes: AddNodes = ()

    def check(self, most_pods: float = math.inf) -> None:
        parse_added_nodes(self.add_nodes)

    def required_kinds(self) -> RequiredKinds:
        return partial(required_kinds_of_summary, bool(self.add_nodes))

    def document_type(self) -> type[Document]:
        return FamiliesDocument if self.by == "family" else SummaryDocument

    def answer(self, snapshot: Snapshot, context: RequestContext) -> SummaryDocument:
        snapshot = with_more_nodes(snapshot, parse_added_nodes(self.add_nodes))
        return summary_document(snapshot, self.wanted(), self.by == "family", self.cpu, self.memory)


class UsageQuestion(OfDevices[UsageDocument], frozen=True, kw_only=True):
    """The accelerators in use, for each model."""

    route = "usage"
    documents = (UsageDocument, UsageByDocument, UsageByPodDocument)

    by: Annotated[
        str | None,
        Meta(description="node; with --show-names also namespace, pod, owner or label=KEY."),
    ] = None
    namespace: OnlyNamespace = None

    def document_type(self) -> type[Document]:
        return {None: UsageDocument, "pod": UsageByPodDocument}.get(self.by, UsageByDocument)

    def required_kinds(self) -> Kinds:
        if self.by is None:
            return FOR_USAGE
        return usage.required_kinds(
            "owner" if self.by == "pod" else self.by
        )  # A pod is shown with its owner.

    def answer(self, snapshot: Snapshot, context: RequestContext) -> UsageDocument:
        self.required_kinds()
        check_namespace_is_shown(self.namespace, context)
        if self.by not in (None, "node") and not context.shows_names:
            raise InputError("without --show-names, this server breaks usage down only by node")
        return usage_document(snapshot, self.wanted(), self.by, self.namespace)


class ProblemsQuestion(Question[ProblemsDocument], frozen=True, kw_only=True):
    """What is out of order on the nodes that have accelerators."""

    route = "problems"
    documents = (ProblemsDocument,)

    name: Annotated[tuple[str, ...], Meta(description="Only these nodes.")] = ()

    def required_kinds(self) -> RequiredKinds:
        return required_kinds_of_problems

    def answer(self, snapshot: Snapshot, context: RequestContext) -> ProblemsDocument:
        return problems_document(snapshot, self.name)


class QueuesQuestion(Question[QueuesDocument], frozen=True, kw_only=True):
    """The quota of each of Kueue's ClusterQueues, its use, and what it could still get."""

    route = "queues"
    documents = (QueuesDocument,)

    def required_kinds(self) -> RequiredKinds:
        return required_kinds_of_queues

    def answer(self, snapshot: Snapshot, context: RequestContext) -> QueuesDocument:
        return queues_document(snapshot)


class ExplainQuestion(Question[ExplainDocument], frozen=True, kw_only=True):
    """Why a node has each label, model and count."""

    route = "explain"
    documents = (ExplainDocument,)
    prefers_the_cluster = True

    node: Annotated[str, Meta(description="The node's name.")]
    namespace: OnlyNamespace = None

    def answer(self, snapshot: Snapshot, context: RequestContext) -> ExplainDocument:
        check_namespace_is_shown(self.namespace, context)
        node, snapshot = self.node.removeprefix("node/"), used_in(snapshot, self.namespace)
        return explain_document(snapshot, node, context.now, shows_pods=context.shows_names)


def check_namespace_is_shown(namespace: str | None, context: RequestContext) -> None:
    if namespace is not None:
        if not context.shows_names:
            raise InputError("without --show-names, this server tells nothing by namespace")
        check_namespace(namespace)
