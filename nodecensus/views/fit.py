"""`fit`."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from nodecensus.discovery.basics.spelling import listed
from nodecensus.discovery.jobs.fit import Fit, fit
from nodecensus.discovery.jobs.fit_request import FitRequest
from nodecensus.discovery.scheduling.trial import Effort
from nodecensus.discovery.snapshot import Snapshot, state_of
from nodecensus.views.document import NONE, Document, Table, common_fields, fields_of
from nodecensus.views.nodes import absent_device_warnings


@dataclass(frozen=True)
class FitDocument(Fit, Document):
    pass


def fit_document(
    snapshot: Snapshot, fit_request: FitRequest, effort: Effort | None = None
) -> FitDocument:
    snapshot.discover_usage()  # Unknown usage is an error, and not a "no".
    answer = fit(fit_request.job(state_of(snapshot), effort))
    common = common_fields(snapshot, *absent_device_warnings(snapshot, fit_request.wanted))
    return FitDocument(**fields_of(answer), **common)


def without_names(document: FitDocument) -> FitDocument:
    """Drop what names the cluster's own pods and policies. The caller's own names stay."""
    preemption = document.with_preemption
    is_refused = document.limited_by in ("quota", "admission")
    return replace(
        document,
        with_preemption=preemption and replace(preemption, victims=()),
        cause=document.limited_by if is_refused else document.cause,
    )


def fit_headlines(document: FitDocument, within: str | None) -> Iterator[str]:
    counted = f"{document.placed} of {document.requested} replicas fit"
    if document.domain is not None:
        counted += f" within {within}={document.domain}"
        counted += ", the best domain" if document.cause else ""
    if document.cause:
        counted += f", limited by {document.cause}"
    yield {
        "yes": f"Yes: {counted}.",
        "no": f"No: {counted}.",
        "unknown": f"It may fit: {counted}, but not all could be checked.",
    }[document.verdict]
    if preemption := document.with_preemption:
        victims = listed(preemption.victims) or "pods of lower priority"
        yield f"With preemption {preemption.placed} would fit, by evicting {victims}."


def workloads_table(document: FitDocument) -> Table:
    """A lone one would only repeat the headline."""
    rows = [
        (f"{each.kind}/{each.name}", each.role or NONE, each.requested, each.placed)
        for each in document.workloads
    ]
    return Table(["WORKLOAD", "ROLE", "REQUESTED", "PLACED"], rows if len(rows) > 1 else [])


def placements_table(document: FitDocument) -> Table:
    names = [f"node/{name}" for name in document.placements]
    return Table(["NODE", "REPLICAS"], list(document.placements.items()), "Nothing fits.", names)


def rejections_table(document: FitDocument, wide: bool) -> Table:
    if wide:
        by_node = [(node, ", ".join(why)) for node, why in sorted(document.rejected.items())]
        return Table(["REJECTED", "REASONS"], by_node)
    counts = Counter(reason for reasons in document.rejected.values() for reason in reasons)
    return Table(["REJECTED", "REASON"], [(nodes, why) for why, nodes in counts.most_common()])
