"""What the checks share while they look at one job."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

from msgspec.structs import replace

from nodecensus.discovery.causes.caveats import Caveats
from nodecensus.discovery.causes.codes import Cause, Verdict
from nodecensus.discovery.diagnosis.workload_status import WorkloadStatus
from nodecensus.discovery.jobs.candidates import candidate_nodes
from nodecensus.discovery.jobs.caveats import caveats_of
from nodecensus.discovery.jobs.outcome import Outcome
from nodecensus.discovery.jobs.pod_sets import PodSet, PodSets
from nodecensus.discovery.jobs.stages import place_job
from nodecensus.discovery.kube.nodes import Node
from nodecensus.discovery.kube.pods import Pod
from nodecensus.discovery.kube.selector import Selector, selects
from nodecensus.discovery.moves.evictability import Evictability
from nodecensus.discovery.scheduling.filters.node_unschedulable import CORDON
from nodecensus.discovery.scheduling.trial import Trial

T = TypeVar("T")


class Workbench:
    """Caches the costly objects that the diagnoses of all jobs on one cluster share."""

    def __init__(self, trial: Trial) -> None:
        self.trial = trial
        self._drained: dict[tuple[Selector, ...], Trial] = {}

    @cached_property
    def evictability(self) -> Evictability:
        return Evictability(self.trial)

    def drained_for(self, job: PodSets) -> Trial:
        """Return the cluster with all other workloads finished and all cordons lifted.

        DaemonSet pods stay, and so do the pods that the job's pod affinity selects.
        """
        replicas = [pod_set.replica for pod_set in job.pod_sets]
        selectors = (term.selector for replica in replicas for term in replica.spec.pod_affinity)
        sought = tuple(
            selector
            for selector in dict.fromkeys(selectors)
            if selector is not None and not any(selects(selector, own.labels) for own in replicas)
        )

        def stays(pod: Pod) -> bool:
            return pod.belongs_to_its_node or any(selects(wanted, pod.labels) for wanted in sought)

        if sought not in self._drained:
            self._drained[sought] = trial = self.trial.drained(stays)
            nodes = (state.node for state in trial.states(trial.nodes))
            if cordoned := [node for node in nodes if node.unschedulable]:
                trial.add_node(*map(_uncordoned, cordoned))
        return self._drained[sought].fork(job.trial.effort)


class Inquiry:
    def __init__(
        self,
        make_job: Callable[[], PodSets],
        workbench: Workbench,
        status: WorkloadStatus | None = None,
        memo: dict[object, Any] | None = None,
        may_search_moves: bool = False,
    ) -> None:
        """`status` describes the workload in the cluster, and is None for the `fit` command.

        `memo` caches results. Inquiries about identical pending pods can share one.
        """
        self.workbench, self.status, self.may_search_moves = workbench, status, may_search_moves
        self.causes: list[Cause] = []  # The causes that the checks have found so far.
        self._make_job, self._memo = make_job, {} if memo is None else memo

    def once(self, work: Callable[["Inquiry"], T]) -> T:
        """Return `work(self)`, cached in the memo. It must depend only on the pods to place."""
        if work not in self._memo:
            self._memo[work] = work(self)
        result: T = self._memo[work]
        return result

    @property
    def job(self) -> PodSets:
        """The pods that have no node, including those that have yet to be made."""
        return self.once(_job)

    @property
    def outcome(self) -> Outcome:
        """Where the pods of `job` would go on the nodes as they are now."""
        return self.once(_outcome)

    @property
    def caveats(self) -> Caveats:
        return self.once(_caveats)

    @property
    def short(self) -> PodSet | None:
        """The first PodSet that has unplaced pods for lack of nodes, not because it was refused."""
        placements = self.outcome.placements
        return next(
            (short for short in self.outcome.short() if not placements[short].refusal), None
        )

    def has(self, *verdicts: Verdict) -> bool:
        return any(cause.verdict in verdicts for cause in self.causes)

    def place(self, job: PodSets) -> Outcome:
        """Place the job, on only its candidate nodes where possible, because that is quicker."""
        replicas = [pod_set.replica for pod_set in job.pod_sets]
        if self.status is None or any(replica.has_claims for replica in replicas):
            # `fit` reports on every node, and a claim may already have its devices allocated.
            return place_job(job)
        nodes = (name for replica in replicas for name in candidate_nodes(job.trial, replica))
        return place_job(job, dict.fromkeys(nodes))


def _job(inquiry: Inquiry) -> PodSets:
    return inquiry._make_job()


def _outcome(inquiry: Inquiry) -> Outcome:
    return inquiry.place(inquiry.job)


def _caveats(inquiry: Inquiry) -> Caveats:
    return caveats_of(inquiry.job, inquiry.outcome)


def _uncordoned(node: Node) -> Node:
    taints = tuple(taint for taint in node.taints if taint.key != CORDON.key)
    return replace(node, unschedulable=False, taints=taints)
