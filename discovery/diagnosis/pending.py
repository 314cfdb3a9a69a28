"""The answer of `pending`."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache

from nodecensus.discovery.diagnosis.judge import Judge, Verdict
from nodecensus.discovery.diagnosis.subjects import Subject, subjects_that_wait
from nodecensus.discovery.kube.quantity import is_extended
from nodecensus.discovery.scheduling.trial import MOST_STEPS
from nodecensus.discovery.survey import Survey

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MOST_STEPS_FOR_ONE = MOST_STEPS // 5  # So that no workload can use up the budget of all.


@dataclass(frozen=True, slots=True)
class Waiting:
    namespace: str
    owner: str  # Kind/name
    pods: int  # Those that wait, or that can't be created.
    since: datetime | None
    verdict: Verdict
    summary: str


def pending(
    survey: Survey, namespace: str | None = None, shows_names: bool = True
) -> list[Waiting]:
    """Return each workload that waits for accelerators, the oldest first."""
    judge, rows = Judge(survey, shows_names, _MOST_STEPS_FOR_ONE), []
    is_accelerator = cache(survey.config.vendor_table().explains)
    for subject in sorted(subjects_that_wait(survey.cluster), key=_place_in_line):
        resources, has_claims = _asked_by(subject)
        needs_accelerators = has_claims or any(map(is_accelerator, resources))
        if not needs_accelerators or namespace not in (None, subject.namespace):
            continue
        held = judge.before_scheduling(subject)
        if not subject.waiting and (held is None or held.verdict == "scheduled"):
            continue  # Its controller has yet to make the pods, and nothing keeps it from that.
        verdict, summary, *_ = held or judge.judge(subject)
        pods = len(subject.waiting) + (subject.missing if held else 0)
        rows.append(
            Waiting(subject.namespace, str(subject.owner), pods, _since(subject), verdict, summary)
        )
    return rows


def _place_in_line(subject: Subject) -> tuple[bool, datetime, str, str]:
    since = _since(subject)
    return since is None, since or _EPOCH, subject.namespace, str(subject.owner)


def _asked_by(subject: Subject) -> tuple[set[str], bool]:
    """Return the extended resources of its pods that wait or are missing, and if any has claims."""
    resources = {name for pod in subject.waiting for name in pod.spec.requests}
    has_claims = any(pod.spec.claims for pod in subject.waiting)
    if subject.workload and subject.missing:
        for spec in (role.template.spec for role in subject.workload.roles):
            resources.update(name for each in spec.containers for name in each.resources.limits)
            has_claims |= bool(spec.resource_claims)
    if subject.why_unreadable and subject.stored and subject.stored.spec:
        keys = re.findall(r'"([^"]+)"\s*:', subject.stored.spec.decode(errors="replace"))
        resources.update(keys)
        has_claims |= "resourceClaimTemplateName" in keys or "resourceClaimName" in keys
    return set(filter(is_extended, resources)), has_claims


def _since(subject: Subject) -> datetime | None:
    times = [pod.created for pod in subject.waiting]
    if not times and subject.stored:
        times = [subject.stored.created]
    known = [each for each in times if each is not None]
    return _EPOCH + timedelta(seconds=min(known)) if known else None
