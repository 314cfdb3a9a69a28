"""Checks whether a queue holds the job, or it is suspended, or its pods have a scheduling gate."""

from collections.abc import Iterable, Mapping, Sequence

from nodecensus.discovery.causes.codes import Cause, CauseCode, cause
from nodecensus.discovery.causes.facts import Private, in_utc
from nodecensus.discovery.causes.phrases import Words
from nodecensus.discovery.diagnosis.inquiry import Inquiry
from nodecensus.discovery.diagnosis.references import pod_refs
from nodecensus.discovery.kube.kinds import QUEUED_WORKLOADS
from nodecensus.discovery.kube.kueue import PRIORITY_LABEL, QUEUE_LABEL
from nodecensus.discovery.kube.kueue_workloads import QueuedWorkload
from nodecensus.discovery.queueing.blockers import find_queue, in_doubt, missing_priority_class
from nodecensus.discovery.queueing.kueue import Kueue, pending_checks
from nodecensus.discovery.queueing.queues import job_ref, place_in_queue


def check(inquiry: Inquiry) -> Iterable[Cause]:
    if (status := inquiry.status) is None:
        held = (one for one in inquiry.job.decisions if one.state in ("waits", "never"))
        return [found for decision in held for found in decision.causes]
    gated = [pod for pod in status.waiting if pod.spec.has_scheduling_gates]
    is_suspended = status.missing is not None and status.missing.is_suspended
    if not (gated or is_suspended or (status.unadmitted and not status.pods)):
        return ()
    if status.unadmitted:
        return _of_workload(inquiry.workbench.kueue, min(status.unadmitted, key=place_in_queue))
    labels = {
        **(gated[0].labels if gated else {}),
        **(status.stored.labels if status.stored else {}),
    }
    if QUEUE_LABEL in labels and not status.queued:
        return [_without_a_workload(inquiry.workbench.kueue, status.namespace, labels)]
    if is_suspended:
        return [cause(CauseCode.SUSPENDED)]
    return [cause(CauseCode.SCHEDULING_GATE, pods=pod_refs(gated))]


def _of_workload(kueue: Kueue, workload: QueuedWorkload) -> Sequence[Cause]:
    if not workload.is_active:
        return [cause(CauseCode.WORKLOAD_DEACTIVATED, is_permanent=True)]
    if workload.reservation:
        checks = workload.pending_checks
        return [pending_checks(checks) if checks else in_doubt(workload, Words.IS_DUE())]
    decision = kueue.decide(workload)
    if workload.requeue_at and kueue.queues.is_backing_off(workload) and decision.state != "never":
        return [cause(CauseCode.QUEUE_BACKOFF, time=in_utc(workload.requeue_at))]
    if decision.victims:
        victims = Private(tuple(map(job_ref, decision.victims)))
        return [in_doubt(workload, Words.IS_PREEMPTING(victims=victims))]
    is_due = not decision.causes or decision.causes[0].code is CauseCode.ADMISSION_CHECK
    return [in_doubt(workload, Words.IS_DUE())] if is_due else decision.causes


def _without_a_workload(kueue: Kueue, namespace: str, labels: Mapping[str, str]) -> Cause:
    cluster = kueue.queues.cluster
    stand_in = QueuedWorkload(labels[QUEUE_LABEL], (), key=f"{namespace}/")
    if isinstance(blocker := find_queue(kueue.queues, stand_in), Cause):
        return blocker
    why = cluster.why_unknown(QUEUED_WORKLOADS, f"{namespace}/") or Words.NO_WORKLOAD()
    return missing_priority_class(cluster, labels.get(PRIORITY_LABEL)) or in_doubt(stand_in, why)
