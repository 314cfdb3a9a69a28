"""Creates, on a Trial, the claims, classes and policies that come in a file with its workloads."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from nodecensus.discovery.basics.effort import Effort
from nodecensus.discovery.cluster_state import ClusterState
from nodecensus.discovery.kube.cluster import Cluster
from nodecensus.discovery.kube.kinds import CLAIMS, QUOTAS, VOLUME_CLAIMS, VOLUMES, ApiKind
from nodecensus.discovery.kube.wire import namespace_of
from nodecensus.discovery.scheduling.admission.resource_quota import (
    ONE,
    QuotaUsage,
    usage_of_claim,
    usage_of_volume,
)
from nodecensus.discovery.scheduling.quota_tracker import Cost
from nodecensus.discovery.scheduling.rejection import Refusal
from nodecensus.discovery.scheduling.trial import Trial
from nodecensus.discovery.workloads.submission import Submission, Workload

ObjectId = tuple[str, str]  # The object's kind name and its key.


def trial_with(
    cluster_state: ClusterState, submission: Submission, effort: Effort | None
) -> tuple[Trial, dict[ObjectId, Refusal]]:
    """Return a trial with the file's objects created, and the objects that a quota refused."""
    trial = Trial(
        replace(cluster_state, cluster=_applied(cluster_state.cluster, submission)), effort
    )
    refusals = {}
    for (kind, key), usage in _usages(submission, cluster_state.cluster, trial.cluster):
        quotas = trial.cluster.in_namespace(QUOTAS, namespace_of(key))
        cost = Cost(None, {}, {quota.key: usage for quota in quotas if not quota.scopes})
        headroom = trial.quotas.headroom(cost)
        if headroom.refusal and not headroom.replicas:
            refusals[kind, key] = headroom.refusal
        else:
            trial.quotas.charge(cost)
    return trial, refusals


def id_of(workload: Workload) -> ObjectId:
    return workload.kind.name, f"{workload.metadata.namespace}/{workload.metadata.name}"


def _applied(cluster: Cluster, submission: Submission) -> Cluster:
    objects: dict[str, dict[str, Any]] = {}
    for kind, new in submission.created:
        if kind.resource not in objects:
            objects[kind.resource] = dict(cluster.all(kind))
        objects[kind.resource][new.key] = _merged(kind, cluster.all(kind).get(new.key), new)
    return replace(cluster, objects={**cluster.objects, **objects})


def _merged(kind: ApiKind[Any], old: Any, new: Any) -> Any:
    """Return the object after `kubectl apply`. Existing claims, volumes and quota usage stay."""
    if old and kind in (CLAIMS, VOLUME_CLAIMS, VOLUMES):
        return old
    return replace(new, used=old.used) if old and kind is QUOTAS else new


def _usages(
    submission: Submission, before: Cluster, after: Cluster
) -> Iterator[tuple[ObjectId, QuotaUsage]]:
    for kind, new in submission.created:
        if kind is CLAIMS and new.key not in before.all(kind):
            yield (kind.name, new.key), usage_of_claim(new.spec)
        elif kind is VOLUME_CLAIMS and new.key not in before.all(kind):
            yield (kind.name, new.key), usage_of_volume(new.request, after)
    for workload in submission.workloads:
        if workload.kind.group and not workload.is_stored:  # Pods are charged as they are placed.
            counted_as = f"count/{workload.kind.name.lower()}s.{workload.kind.group}"
            yield id_of(workload), QuotaUsage({counted_as: ONE})
