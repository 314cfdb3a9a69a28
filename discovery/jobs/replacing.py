"""`fit --replace`: follows a workload's strategy from the stored pods to those of the file."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import accumulate
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from nodecensus.discovery.basics.effort import Effort
from nodecensus.discovery.basics.trees import as_text
from nodecensus.discovery.causes.caveats import Assumed, Caveats, EitherWay, Unchecked
from nodecensus.discovery.causes.facts import Own
from nodecensus.discovery.causes.phrases import Words
from nodecensus.discovery.cluster_state import ClusterState
from nodecensus.discovery.jobs.caveats import caveats_of
from nodecensus.discovery.jobs.creation import id_of, trial_with
from nodecensus.discovery.jobs.kueue_workloads import local_queue_of
from nodecensus.discovery.jobs.pod_sets import PodSet, PodSetRef, PodSets, Replacement
from nodecensus.discovery.jobs.stages import place_job, submit
from nodecensus.discovery.jobs.strategies import (
    Recreate,
    Roll,
    Scale,
    Strategy,
    old_pods_of,
    strategy_of,
)
from nodecensus.discovery.kube.cluster import Cluster
from nodecensus.discovery.kube.kinds import ApiKind, kind_of_owner
from nodecensus.discovery.kube.owners import Owner, StoredWorkload
from nodecensus.discovery.kube.pods import Pod
from nodecensus.discovery.scheduling.quota_tracker import Cost, cost_on
from nodecensus.discovery.scheduling.trial import Trial
from nodecensus.discovery.workloads.stored import stored_workload
from nodecensus.discovery.workloads.submission import Submission, Workload
from nodecensus.errors import InputError


class _Change(NamedTuple):
    workload: Workload
    old_pods: list[Pod]
    strategy: Strategy
    stored: Workload | None  # None if its spec was not read.


def replacing(
    state: ClusterState,
    submission: Submission,
    adds_tolerations: bool | None,
    effort: Effort | None,
    replicas: int | None,
) -> PodSets:
    """`replicas` is set if the user has given their number in place of the file's."""
    changes = [_change_of(state.cluster, workload, replicas) for workload in submission.workloads]
    workloads = [change.workload for change in changes]
    submission = replace(submission, workloads=workloads)
    trial, refused_objects = trial_with(state, submission, effort)
    # With the old pods out of sight, a StatefulSet's new pods get their volumes.
    old_pods = [pod for change in changes for pod in change.old_pods]
    job = submit(_without(trial, old_pods), submission, adds_tolerations, refused_objects)
    rollout, next_pods = _Rollout(trial.fork(frees_claims=True), job.caveats), []
    ends = accumulate(len(workload.roles) for workload in workloads)
    own_pod_sets = [
        [one for one in job.pod_sets if end - len(workload.roles) <= one.ref.number < end]
        for workload, end in zip(workloads, ends, strict=True)
    ]
    pairs = zip(changes, own_pod_sets, strict=True)
    # Rollouts come last, since they can use the room that the other changes free.
    for change, pod_sets in sorted(pairs, key=lambda pair: isinstance(pair[0].strategy, Roll)):
        _note_queue(trial.cluster, change, job.caveats)
        next_pods += rollout.carry_out(change, pod_sets)
    done = Replacement(job.pod_sets, rollout.settled, rollout.kept)
    trial = rollout.trial.fork(frees_claims=False)
    return replace(job, trial=trial, pod_sets=next_pods, replacement=done)


def _change_of(cluster: Cluster, workload: Workload, replicas: int | None) -> _Change:
    kind, old_pods = stored_kind_of(workload), old_pods_of(cluster, workload)
    found = cluster.all(kind).get(id_of(workload)[1]) if kind else None
    if not old_pods and not found:
        return _Change(workload, [], Recreate(), None)
    stored_spec = as_text(msgspec.json.decode(found.spec)) if found and found.spec else {}
    stored = None
    with suppress(InputError):
        stored = stored_workload(kind, found) if kind and found else None
    has_count = replicas is not None or "replicas" in workload.written
    if workload.kind.group == "apps" and stored and not has_count:
        # An autoscaler owns the number of replicas, and applying the file doesn't change it.
        roles = (replace(workload.roles[0], pods=stored.roles[0].pods),)
        workload = replace(workload, roles=roles)
    strategy = strategy_of(workload, workload.written, stored_spec, workload.roles[0].pods)
    is_running = bool(old_pods) or workload.kind.group == "apps"
    return _Change(replace(workload, is_stored=is_running), old_pods, strategy, stored)


def stored_kind_of(workload: Workload) -> ApiKind[StoredWorkload] | None:
    return kind_of_owner(Owner.of(workload.kind.name, "", workload.kind.group))


def _note_queue(cluster: Cluster, change: _Change, caveats: Caveats) -> None:
    workload = change.workload
    labels = {
        key: value
        for role in workload.roles
        for key, value in role.template.metadata.labels.items()
    }
    queue = local_queue_of(cluster, workload.metadata.namespace, labels | workload.metadata.labels)
    if queue and workload.is_stored:
        caveats.add(Unchecked.KUEUE, why=Words.REPLACED())


def _without(trial: Trial, pods: Sequence[Pod]) -> Trial:
    by_node, keys = dict(trial.cluster.pods_by_node), {pod.key for pod in pods}
    for node in {pod.node for pod in pods if pod.node}:
        by_node[node] = {key: pod for key, pod in by_node[node].items() if key not in keys}
    cluster = replace(trial.cluster, pods_by_node=by_node)
    return Trial(replace(trial.before, cluster=cluster), trial.effort)


class _Rollout:
    """Removes old pods and places new ones on a Trial, in the order in which a controller would."""

    def __init__(self, trial: Trial, caveats: Caveats) -> None:
        self.trial, self._caveats = trial, caveats
        self.settled = defaultdict[PodSetRef, Counter[str]](Counter)
        self.kept: list[Pod] = []
        self._old_pod_sets: list[PodSet] = []  # They say what each old pod counts against quotas.

    def carry_out(self, change: _Change, pod_sets: list[PodSet]) -> list[PodSet]:
        """Return the pods that remain to be placed. Of a rollout that is stuck, that is one."""
        name, strategy = Own(str(change.workload)), change.strategy
        self._old_pod_sets = pod_sets
        if change.stored:
            self._old_pod_sets = submit(self.trial, Submission([change.stored])).pod_sets
        # The controller removes the pods that are not ready first, and doesn't wait for them.
        serving = [pod for pod in change.old_pods if self._is_bound(pod)]
        if isinstance(strategy, Roll):
            serving = [pod for pod in serving if pod.is_ready is not False]
        keys = {pod.key for pod in serving}
        self._remove(pod for pod in change.old_pods if pod.key not in keys)
        if isinstance(strategy, Scale):
            return self._scale(_oldest_first(change, serving), pod_sets)
        if isinstance(strategy, Roll):
            return self._roll_in_any_order(change, serving, pod_sets, strategy)
        if not strategy.is_certain:
            self._caveats.add(Unchecked.OPERATORS_ROLLOUT, workload=name)
        self._remove(serving)
        return pod_sets

    def _is_bound(self, pod: Pod) -> bool:
        return pod.node in self.trial.nodes

    def _remove(self, pods: Iterable[Pod]) -> None:
        for pod in pods:
            alike = (
                one for one in self._old_pod_sets if one.replica.spec.requests == pod.spec.requests
            )
            replica = next(alike, self._old_pod_sets[0]).replica
            cost = Cost(replica.tenant, {}, replica.quota_charges)
            if self._is_bound(pod):
                node = self.trial.node(pod.node or "")
                cost = cost_on(node, replica, replica.units_on(node))
                self.trial.evict(pod)
            self.trial.quotas.charge(cost, -1)

    def _scale(self, old: list[Pod], pod_sets: list[PodSet]) -> list[PodSet]:
        staying = old[: sum(pod_set.count for pod_set in pod_sets)]
        self._remove(old[len(staying) :])
        self.settled[pod_sets[0].ref].update(pod.node or "" for pod in staying)
        return _beside(_split(pod_sets, len(staying))[1], len(staying))

    def _roll_in_any_order(
        self, change: _Change, old: list[Pod], pod_sets: list[PodSet], pace: Roll
    ) -> list[PodSet]:
        name = Own(str(change.workload))
        if old:
            self._caveats.add(Assumed.NEW_PODS_GET_READY, workload=name)
        if change.workload.kind.name == "StatefulSet":  # It goes from the highest ordinal down.
            return self._roll(_oldest_first(change, old), pod_sets[::-1], pace)
        # A ReplicaSet first removes pods from the nodes that have the most, and then by age or
        # by chance. So we try a bad order, in which those that make no room for new pods go
        # first, and a good one, in which the nodes that the new pods need are emptied in turn.
        needed = self._nodes_in_the_end(old, pod_sets)
        ranks, rank_of = Counter[str | None](), {}
        for pod in _oldest_first(change, old):
            rank_of[pod.key] = ranks[pod.node] = ranks[pod.node] + 1
        bad = sorted(old, key=lambda pod: (rank_of[pod.key], pod.node not in needed))
        good = sorted(old, key=lambda pod: (pod.node in needed, pod.node or ""))
        other, kept_before = self._fork(), len(self.kept)
        other._roll(good, pod_sets, pace)
        rest = self._roll(bad, pod_sets, pace)
        if bool(other.kept) != (len(self.kept) > kept_before):
            self._caveats.add(EitherWay.ORDER_OF_OLD_PODS, workload=name)
        return rest

    def _fork(self) -> "_Rollout":
        other = _Rollout(self.trial.fork(), Caveats())
        other._old_pod_sets = self._old_pod_sets
        return other

    def _nodes_in_the_end(self, old: list[Pod], pod_sets: list[PodSet]) -> set[str]:
        emptied = self._fork()
        emptied._remove(old)
        return set(place_job(PodSets(emptied.trial, pod_sets, Caveats())).pods_by_node())

    def _roll(self, old: list[Pod], pod_sets: list[PodSet], pace: Roll) -> list[PodSet]:
        """The last of the old pods goes first."""
        replicas, placed = sum(pod_set.count for pod_set in pod_sets), 0
        while True:
            needed = max(replicas - pace.unavailable - placed, 0)
            self._remove(old[needed:])
            if not (old := old[:needed]):
                return _beside(pod_sets, placed)
            batch, later = _split(pod_sets, replicas + pace.surge - len(old) - placed)
            outcome = place_job(PodSets(self.trial, batch, Caveats()))
            if not outcome.placed:
                self.kept += old
                return _beside(_split(pod_sets, 1)[0], placed + len(old))
            self._caveats.extend(caveats_of(PodSets(self.trial, batch, Caveats()), outcome))
            self.trial, placed = outcome.trial, placed + outcome.placed
            self.settled[batch[0].ref].update(outcome.pods_by_node())
            pod_sets = [
                *(replace(one, count=one.count - outcome.placements[one].placed) for one in batch),
                *later,
            ]
            pod_sets = [one for one in pod_sets if one.count] or pod_sets[:1]


def _oldest_first(change: _Change, pods: list[Pod]) -> list[Pod]:
    if change.workload.kind.name == "StatefulSet":
        return sorted(pods, key=lambda pod: (len(pod.key), pod.key))  # By ordinal.
    return sorted(pods, key=lambda pod: (pod.created or 0, pod.key))


def _split(pod_sets: Sequence[PodSet], pods: int) -> tuple[list[PodSet], list[PodSet]]:
    """Return the first so many pods, and the rest. Neither list is empty, but a count may be 0."""
    first, rest = [], []
    for pod_set in pod_sets:
        taken, pods = min(pod_set.count, pods), max(pods - pod_set.count, 0)
        first += [replace(pod_set, count=taken)] * bool(taken)
        rest += [replace(pod_set, count=pod_set.count - taken)] * (taken < pod_set.count)
    none = [replace(pod_sets[0], count=0)]
    return first or none, rest or none


def _beside(pod_sets: list[PodSet], existing: int) -> list[PodSet]:
    """Note the workload's other pods, which count against its quota at the same time."""
    return [replace(pod_sets[0], existing=existing), *pod_sets[1:]]
