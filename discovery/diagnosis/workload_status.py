"""Finds what a question is about: a pod or a workload, with its pods."""

from collections.abc import Iterator

import msgspec

from nodecensus.discovery.basics.spelling import suggest
from nodecensus.discovery.config import check_namespace
from nodecensus.discovery.kube.cluster import Cluster
from nodecensus.discovery.kube.kinds import PODS, WORKLOADS, ApiKind, Kinds
from nodecensus.discovery.kube.owners import Owner, StoredWorkload
from nodecensus.discovery.kube.ownership import owners_of
from nodecensus.discovery.kube.pods import Pod
from nodecensus.discovery.workloads.stored import stored_workload
from nodecensus.discovery.workloads.submission import Workload
from nodecensus.errors import InputError

_SHORT_NAMES = {
    "po": "Pod",
    "deploy": "Deployment",
    "rs": "ReplicaSet",
    "sts": "StatefulSet",
    "ds": "DaemonSet",
    "cj": "CronJob",
    "lws": "LeaderWorkerSet",
    "vcjob": "Job",
    "vj": "Job",
}


class WorkloadStatus(msgspec.Struct):
    namespace: str
    owner: Owner
    pods: list[Pod] = []  # Neither finished nor terminating.
    stored: StoredWorkload | None = None
    workload: Workload | None = None  # If `stored` still wants pods.
    why_unreadable: str | None = None  # If the spec of `stored` can't be read.

    def read(self, kind: ApiKind[StoredWorkload], stored: StoredWorkload) -> None:
        self.owner, self.stored = Owner.of(kind.name, self.owner.name, kind.group), stored
        try:
            self.workload = stored_workload(kind, stored)
        except InputError as error:
            self.why_unreadable = str(error)

    @property
    def waiting(self) -> list[Pod]:
        return [pod for pod in self.pods if pod.node is None]

    @property
    def missing(self) -> int:
        """Count the pods that it wants, and that don't exist."""
        wanted = sum(role.total for role in self.workload.roles) if self.workload else 0
        is_between_runs = self.owner.kind == "CronJob" and self.pods
        # In a rollout it wants more than `replicas`, and only its status tells.
        has_failed = bool(wanted and self.stored and self.stored.failure)
        return 0 if is_between_runs else max(wanted - len(self.pods), int(has_failed))


def parse_name(text: str) -> tuple[str, str]:
    """Return the kind as it is written, and the name, of POD or KIND/NAME."""
    if not isinstance(text, str) or text.count("/") > 1 or not all(text.split("/")):
        raise InputError(f"{text!r} is neither POD nor KIND/NAME; give the namespace by itself")
    kind, _, name = text.rpartition("/")
    return kind or "Pod", name


def _kinds_meant(written: str) -> list[ApiKind[StoredWorkload]]:
    return [kind for kind in WORKLOADS if _means(written, kind.name)]


def find_workload(cluster: Cluster, text: str, namespace: str) -> WorkloadStatus:
    check_namespace(namespace)
    written, name = parse_name(text)
    status, others = WorkloadStatus(namespace, Owner(written, name)), set()
    pods = (*cluster.waiting_pods.values(), *cluster.bound_pods())
    for pod in (each for each in pods if each.namespace == namespace):
        for owner in owners_of(cluster, pod):
            if _means(written, owner.kind):
                others.add(owner.name)
                if owner.name == name and (owner.kind == "Pod" or not pod.is_terminating):
                    status.owner = owner
                    status.pods.append(pod)
                    break
    for kind in _kinds_meant(written):
        if (stored := cluster.all(kind).get(f"{namespace}/{name}")) and not status.stored:
            status.read(kind, stored)
    if status.pods or status.missing or status.why_unreadable:
        return status
    if status.stored:
        raise InputError(f"{namespace}/{status.owner} has no pods, and wants none")
    kinds: Kinds = (PODS, *_kinds_meant(written))
    gaps = (cluster.why_unknown(kind, f"{namespace}/{name}") for kind in kinds)
    if gap := next(filter(None, gaps), None):
        raise InputError(f"no pod of {text} was found in the namespace {namespace}, and {gap}")
    unfinished = "unfinished pod" if _means(written, "Pod") else written
    raise InputError(
        f"there is no {unfinished} {name} in the namespace {namespace}{suggest(name, others)}"
    )


def workloads_that_wait(cluster: Cluster) -> Iterator[WorkloadStatus]:
    """Yield each top-level workload that has waiting pods, or lacks some."""
    statuses: dict[tuple[str, Owner], WorkloadStatus] = {}
    for kind in WORKLOADS:
        if kind.name == "CronJob":  # Its runs stand for themselves.
            continue
        for key, stored in cluster.all(kind).items():
            namespace, _, name = key.partition("/")
            status = WorkloadStatus(namespace, Owner(kind.name, name))
            status.read(kind, stored)
            if status.workload or status.why_unreadable:
                statuses[namespace, status.owner] = status
    namespaces = {namespace for namespace, _ in statuses}
    bound = (pod for pod in cluster.bound_pods() if pod.controller and pod.namespace in namespaces)
    for pod in (*cluster.waiting_pods.values(), *bound):
        if not pod.is_terminating:
            keys = [(pod.namespace, owner) for owner in owners_of(cluster, pod)]
            owning = next((each for each in keys if each in statuses), keys[-1])
            if pod.node is None or owning in statuses:
                statuses.setdefault(owning, WorkloadStatus(*owning)).pods.append(pod)
    return (
        each for each in statuses.values() if each.missing or each.waiting or each.why_unreadable
    )


def _means(written: str, kind: str) -> bool:
    """As kubectl takes it: in any case, in the plural, short, or with its group."""
    word = written.partition(".")[0].lower()
    return _SHORT_NAMES.get(word) == kind or word in (kind.lower(), f"{kind.lower()}s")
