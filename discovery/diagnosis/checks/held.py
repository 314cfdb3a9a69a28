"""Checks whether an existing workload is suspended, or its pods have a scheduling gate."""

from collections.abc import Iterator

from nodecensus.discovery.causes.codes import Cause, CauseCode, cause
from nodecensus.discovery.causes.facts import ObjectRef, Own
from nodecensus.discovery.diagnosis.inquiry import Inquiry
from nodecensus.discovery.diagnosis.references import pod_refs
from nodecensus.discovery.scheduling.other_schedulers import QUEUE_LABEL


def check(inquiry: Inquiry) -> Iterator[Cause]:
    if (status := inquiry.status) is None:
        return
    gated = [pod for pod in status.waiting if pod.spec.has_scheduling_gates]
    is_suspended = status.missing is not None and status.missing.is_suspended
    labelled = [status.stored.labels if status.stored else {}, *(pod.labels for pod in gated)]
    queue = next((labels[QUEUE_LABEL] for labels in labelled if QUEUE_LABEL in labels), None)
    if queue and (gated or is_suspended):
        local_queue = ObjectRef("LocalQueue", status.namespace, queue)
        yield cause(CauseCode.QUEUED, queue=Own(local_queue))
    elif is_suspended:
        yield cause(CauseCode.SUSPENDED)
    elif gated:
        yield cause(CauseCode.SCHEDULING_GATE, pods=pod_refs(gated))
