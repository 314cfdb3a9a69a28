"""Checks whether running pods or cordons keep the job off the nodes for now."""

from collections.abc import Iterable

from nodecensus.discovery.causes.caveats import Assumed
from nodecensus.discovery.causes.codes import Cause, CauseCode
from nodecensus.discovery.diagnosis.inquiry import Inquiry
from nodecensus.discovery.diagnosis.shortage import why_it_waits
from nodecensus.discovery.workloads.roles import Lifetime


def check(inquiry: Inquiry) -> Iterable[Cause]:
    return () if inquiry.has("never", "scaling") or inquiry.needs_repair else inquiry.once(_causes)


def _causes(inquiry: Inquiry) -> list[Cause]:
    if (pod_set := inquiry.first_unplaced) is None:
        return []
    causes = why_it_waits(inquiry.outcome, pod_set, inquiry.job.within)
    takes_turns = pod_set.lifetime is Lifetime.FINISHES and inquiry.job.requested > 1
    if takes_turns and any(cause.code is CauseCode.NO_VOLUME for cause in causes):
        inquiry.caveats.add(Assumed.ENOUGH_VOLUMES)
    return causes
