"""`fit`."""

from collections.abc import Iterator
from dataclasses import dataclass

from nodecensus.discovery.basics.spelling import listed
from nodecensus.discovery.diagnosis.fit import Fit
from nodecensus.discovery.jobs.fit_request import FitRequest
from nodecensus.discovery.snapshot import Snapshot, answer_fit
from nodecensus.views.document import NONE, Document, Table, common_fields, fields_of
from nodecensus.views.nodes import absent_device_warnings
from nodecensus.views.why import WHETHER_WAITING_HELPS


@dataclass(frozen=True)
class FitDocument(Fit, Document):
    pass


def fit_document(snapshot: Snapshot, request: FitRequest, steps: int) -> FitDocument:
    fit = answer_fit(snapshot, request, steps)
    absent = () if fit.with_scale_up else absent_device_warnings(snapshot, request.wanted)
    return FitDocument(**fields_of(fit), **common_fields(snapshot, *absent))


def fit_headlines(document: FitDocument) -> Iterator[str]:
    yield document.summary
    if preemption := document.with_preemption:
        victims = listed(preemption.victims) or "pods of lower priority"
        yield f"With preemption {preemption.placed} would fit, by evicting {victims}."
    if document.placed < document.requested:
        yield from (
            cause.message for cause in document.causes if cause.message not in document.summary
        )
        yield WHETHER_WAITING_HELPS[document.starts]


def workloads_table(document: FitDocument) -> Table:
    """A lone one would only repeat the headline."""
    rows = [
        (
            f"{workload.kind}/{workload.name}",
            workload.role or NONE,
            workload.requested,
            workload.placed,
        )
        for workload in document.workloads
    ]
    return Table(["WORKLOAD", "ROLE", "REQUESTED", "PLACED"], rows if len(rows) > 1 else [])


def placements_table(document: FitDocument) -> Table:
    names = [f"node/{name}" for name in document.placements]
    return Table(["NODE", "REPLICAS"], list(document.placements.items()), "Nothing fits.", names)


def rejections_table(document: FitDocument, wide: bool) -> Table:
    """Unless it is `wide`, it counts only the nodes that have the right hardware."""
    if wide:
        by_node = [(node, ", ".join(why)) for node, why in sorted(document.rejected.items())]
        return Table(["REJECTED", "REASONS"], by_node)
    return Table(["REJECTED", "REASON"], [(nodes, why) for why, nodes in document.reasons.items()])
