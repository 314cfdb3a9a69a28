"""Checks whether running pods or cordons keep the job off the nodes for now."""

from collections.abc import Iterable

from nodecensus.discovery.causes.codes import Cause
from nodecensus.discovery.diagnosis.inquiry import Inquiry
from nodecensus.discovery.diagnosis.shortage import why_it_waits


def check(inquiry: Inquiry) -> Iterable[Cause]:
    return () if inquiry.has("never") else inquiry.once(_causes)


def _causes(inquiry: Inquiry) -> list[Cause]:
    pod_set = inquiry.short
    return why_it_waits(inquiry.outcome, pod_set, inquiry.job.within) if pod_set else []
