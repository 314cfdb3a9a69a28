"""Diagnosis is this list of checks. Each is one file, and yields the causes that it finds."""

from nodecensus.discovery.causes.codes import Cause, Verdict
from nodecensus.discovery.diagnosis.checks import (
    held,
    movable_pods,
    never_fits,
    no_pods,
    no_room,
    preemption,
    refused,
    rollout,
    unchecked,
)
from nodecensus.discovery.diagnosis.inquiry import Inquiry

# The checks follow the stages of a job. Each may read the causes that earlier checks found.
CHECKS = (
    held.check,
    refused.check,
    no_pods.check,
    preemption.check,
    never_fits.check,
    rollout.check,
    no_room.check,
    movable_pods.check,
    unchecked.check,
)
# The deciding cause is reported first. Preemption and moves are remedies, so they come last.
_ORDER: tuple[Verdict, ...] = ("gated", "refused", "never", "unknown", "wait", "preempts", "move")


def diagnose(inquiry: Inquiry) -> list[Cause]:
    for check in CHECKS:
        inquiry.causes += list(check(inquiry))
        if inquiry.has("gated"):  # A queue may still change the pods, so we can't judge them yet.
            break
    return sorted(inquiry.causes, key=lambda cause: _ORDER.index(cause.verdict))
