"""The questions that both a command and a server answer.

A question's fields are the command's flags, and under the same names the route's parameters.
"""

from typing import Annotated, ClassVar, Generic, Literal, NamedTuple, TypeVar

import msgspec
from msgspec import Meta

from nodecensus.discovery.accelerators.device_filter import DeviceFilter, device_filter
from nodecensus.discovery.accelerators.rows import UnitKind
from nodecensus.discovery.cluster_state import RequiredKinds
from nodecensus.discovery.config import check_namespace
from nodecensus.discovery.diagnosis.required_kinds import required_kinds_of_diagnosis
from nodecensus.discovery.jobs.fit_request import FitRequest
from nodecensus.discovery.kube.kinds import FOR_INVENTORY, FOR_USAGE, Kinds
from nodecensus.discovery.reports import usage
from nodecensus.discovery.scheduling.trial import MOST_STEPS
from nodecensus.discovery.snapshot import Snapshot
from nodecensus.discovery.workloads.client_models import Manifest
from nodecensus.discovery.workloads.validation import parse_toleration
from nodecensus.errors import InputError
from nodecensus.views.document import Document
from nodecensus.views.fit import FitDocument, fit_document
from nodecensus.views.nodes import NodesDocument, nodes_document
from nodecensus.views.pending import PendingDocument, pending_document
from nodecensus.views.summary import FamiliesDocument, SummaryDocument, summary_document
from nodecensus.views.usage import (
    UsageByDocument,
    UsageByPodDocument,
    UsageDocument,
    usage_document,
)

D = TypeVar("D", bound=Document, covariant=True)

MOST_PODS = 10_000  # In one request to a server. A `Meta` binds only those.

_Model = Annotated[str | None, Meta(description="Only this model.")]
_Quantity = Annotated[str | None, Meta(description="A Kubernetes quantity, for one pod.")]
_Namespace = Annotated[str | None, Meta(description="Only its pods. It needs --show-names.")]


class RequestContext(NamedTuple):
    """On which a question is answered."""

    now: float
    shows_names: bool = True
    most_steps: int = MOST_STEPS


class Question(
    msgspec.Struct, Generic[D], frozen=True, kw_only=True, rename="kebab", omit_defaults=True
):
    route: ClassVar[str]
    documents: ClassVar[tuple[type[Document], ...]]  # Each that it may be answered with.

    selector: Annotated[str, Meta(description="A label selector: only these nodes.")] = ""

    def document_type(self) -> type[Document]:
        return self.documents[0]

    def required_kinds(self) -> Kinds | RequiredKinds:
        """Return the kinds that it needs, or how to find those beyond the kinds of usage."""
        return FOR_USAGE

    def answer(self, snapshot: Snapshot, context: RequestContext) -> D:
        """`snapshot` is narrowed to `selector` already."""
        raise NotImplementedError


class _OfDevices(Question[D], frozen=True, kw_only=True):
    family: Annotated[str | None, Meta(description="Only this chip, such as H100.")] = None
    min_memory: Annotated[str | None, Meta(description="Only units of so many GB or more.")] = None
    kind: Annotated[UnitKind | None, Meta(description="Whole, with a family or min-memory.")] = None

    def __post_init__(self) -> None:
        self.wanted()  # A mistake is reported before a long read.

    def wanted(self) -> DeviceFilter:
        return device_filter(getattr(self, "model", None), self.family, self.min_memory, self.kind)


class NodesQuestion(_OfDevices[NodesDocument], frozen=True, kw_only=True):
    """The accelerators on each node."""

    route = "nodes"
    documents = (NodesDocument,)

    name: Annotated[tuple[str, ...], Meta(description="Only these nodes.")] = ()
    no_usage: Annotated[bool, Meta(description="Leave `used` and `free` unknown.")] = False

    def required_kinds(self) -> Kinds:
        return FOR_INVENTORY if self.no_usage else FOR_USAGE

    def answer(self, snapshot: Snapshot, context: RequestContext) -> NodesDocument:
        return nodes_document(snapshot, self.wanted(), self.name, with_usage=not self.no_usage)


class SummaryQuestion(_OfDevices[SummaryDocument], frozen=True, kw_only=True):
    """The total, allocated and free devices, for each model or family."""

    route = "summary"
    documents = (SummaryDocument, FamiliesDocument)

    model: _Model = None
    by: Literal["model", "family"] = "model"
    cpu: _Quantity = None
    memory: _Quantity = None

    def document_type(self) -> type[Document]:
        return FamiliesDocument if self.by == "family" else SummaryDocument

    def answer(self, snapshot: Snapshot, context: RequestContext) -> SummaryDocument:
        return summary_document(snapshot, self.wanted(), self.by == "family", self.cpu, self.memory)


class UsageQuestion(_OfDevices[UsageDocument], frozen=True, kw_only=True):
    """The accelerators in use, for each model."""

    route = "usage"
    documents = (UsageDocument, UsageByDocument, UsageByPodDocument)

    by: Annotated[
        str | None,
        Meta(description="node; with --show-names also namespace, pod, owner or label=KEY."),
    ] = None
    namespace: _Namespace = None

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
        _check_namespace(self.namespace, context)
        if self.by not in (None, "node") and not context.shows_names:
            raise InputError("without --show-names, this server breaks usage down only by node")
        return usage_document(snapshot, self.wanted(), self.by, self.namespace, context.now)


class PendingQuestion(Question[PendingDocument], frozen=True, kw_only=True):
    """The workloads that wait for accelerators, and why."""

    route = "pending"
    documents = (PendingDocument,)

    namespace: _Namespace = None

    def required_kinds(self) -> RequiredKinds:
        return required_kinds_of_diagnosis

    def answer(self, snapshot: Snapshot, context: RequestContext) -> PendingDocument:
        _check_namespace(self.namespace, context)
        return pending_document(snapshot, self.namespace, context.shows_names)


class FitQuestion(_OfDevices[FitDocument], frozen=True, kw_only=True):
    """Where the replicas would fit now."""

    route = "fit"
    documents = (FitDocument,)

    model: _Model = None
    count: Annotated[int, Meta(ge=1, le=10**6, description="One replica's devices.")] | None = None
    cpu: _Quantity = None
    memory: _Quantity = None
    tolerate: Annotated[tuple[str, ...], Meta(description="KEY[=VALUE][:EFFECT]")] = ()
    replicas: Annotated[int, Meta(ge=0, le=MOST_PODS)] | None = None
    namespace: Annotated[str | None, Meta(description="Its quotas, limits and pool apply.")] = None
    within: Annotated[str | None, Meta(description="Keep to one value of this node label.")] = None
    extended_resource_toleration: bool | None = None
    manifests: list[Manifest] | None = None  # A request has them in its body.

    def fit_request(self) -> FitRequest:
        has_file = self.manifests is not None
        if has_file == bool(self.wanted()) or (has_file and self.count):
            raise InputError(
                "give either a manifest (--pod FILE), "
                "or --model, --family or --min-memory with --count N"
            )
        if has_file and (self.cpu or self.memory or self.tolerate):
            raise InputError("--cpu, --memory and --tolerate don't go with --pod; edit the file")
        return FitRequest(
            manifests=self.manifests,
            wanted=self.wanted(),
            count=self.count or 1,
            tolerations=[parse_toleration(each) for each in self.tolerate],
            cpu=self.cpu,
            memory=self.memory,
            replicas=self.replicas,
            namespace=self.namespace or None,
            within=self.within,
            adds_tolerations=self.extended_resource_toleration,
        )

    def required_kinds(self) -> RequiredKinds:
        return self.fit_request().required_kinds

    def answer(self, snapshot: Snapshot, context: RequestContext) -> FitDocument:
        return fit_document(snapshot, self.fit_request(), context.most_steps)


def _check_namespace(namespace: str | None, context: RequestContext) -> None:
    if namespace is not None:
        if not context.shows_names:
            raise InputError("without --show-names, this server tells nothing by namespace")
        check_namespace(namespace)
