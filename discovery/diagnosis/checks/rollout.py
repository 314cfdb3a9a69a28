"""Checks whether a Deployment's new pods wait for room that its own old pods hold."""

from collections.abc import Iterator

from msgspec.structs import replace

from nodecensus.discovery.causes.caveats import Effect
from nodecensus.discovery.causes.codes import Cause, CauseCode, cause
from nodecensus.discovery.diagnosis.checks.never_fits import with_pods_staying
from nodecensus.discovery.diagnosis.inquiry import Inquiry
from nodecensus.discovery.diagnosis.references import pod_refs


def check(inquiry: Inquiry) -> Iterator[Cause]:
    status = inquiry.status
    if (
        not status
        or not status.old_pods
        or inquiry.outcome.placed
        or inquiry.has("never", "preempts", "broken", "scaling")
    ):
        return
    trial = inquiry.job.trial.fork(frees_claims=True)
    for pod in status.old_pods:
        if pod.node in trial.nodes:
            trial.evict(pod)
    # The rollout is stuck for good if no new pod fits beside the old ones on a drained cluster.
    beside_them = with_pods_staying(inquiry, [*status.staying, *status.old_pods])
    is_stuck = not inquiry.place(beside_them).placed and not trial.effort.is_spent
    is_permanent = is_stuck and not inquiry.caveats.of(Effect.UNDECIDED)
    if is_permanent or inquiry.place(replace(inquiry.job, trial=trial)).placed:
        yield cause(CauseCode.ROLLOUT, is_permanent=is_permanent, pods=pod_refs(status.old_pods))
