"""The answer of `pending`."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache

from nodecensus.discovery.cluster_state import ClusterState
from nodecensus.discovery.diagnosis.judge import Judge, Verdict
from nodecensus.discovery.diagnosis.workload_status import WorkloadStatus, workloads_that_wait
from nodecensus.discovery.kube.quantity import is_extended
from nodecensus.discovery.scheduling.trial import MOST_STEPS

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
    cluster_state: ClusterState, namespace: str | None = None, shows_names: bool = True
) -> list[Waiting]:
    """Return each workload that waits for accelerators, the oldest first."""
    judge, rows = Judge(cluster_state, shows_names, _MOST_STEPS_FOR_ONE), []
    is_accelerator = cache(cluster_state.config.vendor_table().explains)
    for status in sorted(workloads_that_wait(cluster_state.cluster), key=_place_in_line):
        resources, has_claims = _asked_by(status)
        needs_accelerators = has_claims or any(map(is_accelerator, resources))
        if not needs_accelerators or namespace not in (None, status.namespace):
            continue
        held = judge.before_scheduling(status)
        if not status.waiting and (held is None or held.verdict == "scheduled"):
            continue  # Its controller has yet to make the pods, and nothing keeps it from that.
        verdict, summary, *_ = held or judge.judge(status)
        pods = len(status.waiting) + (status.missing if held else 0)
        rows.append(
            Waiting(status.namespace, str(status.owner), pods, _since(status), verdict, summary)
        )
    return rows


def _place_in_line(status: WorkloadStatus) -> tuple[bool, datetime, str, str]:
    since = _since(status)
    return since is None, since or _EPOCH, status.namespace, str(status.owner)


def _asked_by(status: WorkloadStatus) -> tuple[set[str], bool]:
    """Return the extended resources of its pods that wait or are missing, and if any has claims."""
    resources = {name for pod in status.waiting for name in pod.spec.requests}
    has_claims = any(pod.spec.claims for pod in status.waiting)
    if status.workload and status.missing:
        for spec in (role.template.spec for role in status.workload.roles):
            resources.update(name for each in spec.containers for name in each.resources.limits)
            has_claims |= bool(spec.resource_claims)
    if status.why_unreadable and status.stored and status.stored.spec:
        keys = re.findall(r'"([^"]+)"\s*:', status.stored.spec.decode(errors="replace"))
        resources.update(keys)
        has_claims |= "resourceClaimTemplateName" in keys or "resourceClaimName" in keys
    return set(filter(is_extended, resources)), has_claims


def _since(status: WorkloadStatus) -> datetime | None:
    times = [pod.created for pod in status.waiting]
    if not times and status.stored:
        times = [status.stored.created]
    known = [each for each in times if each is not None]
    return _EPOCH + timedelta(seconds=min(known)) if known else None
