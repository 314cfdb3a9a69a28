"""The verdict on a pod or a workload: the first that applies, in the order of `Verdict`."""

from collections import Counter
from collections.abc import Hashable
from typing import Literal, NamedTuple

from msgspec.structs import replace

from nodecensus.discovery.basics.spelling import listed
from nodecensus.discovery.causes.caveats import Caveat, Caveats, Effect, Undecided
from nodecensus.discovery.causes.wording import Wording
from nodecensus.discovery.cluster_state import ClusterState
from nodecensus.discovery.diagnosis.wording import some, what_would_fit, why_not_now
from nodecensus.discovery.diagnosis.workload_status import WorkloadStatus
from nodecensus.discovery.jobs.caveats import caveats_of
from nodecensus.discovery.jobs.evictions import with_preemption
from nodecensus.discovery.jobs.gangs import place_pod_sets
from nodecensus.discovery.jobs.nearest import nodes_worth_trying
from nodecensus.discovery.jobs.outcome import Outcome
from nodecensus.discovery.jobs.pod_sets import PodSets
from nodecensus.discovery.jobs.stages import submit
from nodecensus.discovery.jobs.stored_pods import job_of_pods, shape_of
from nodecensus.discovery.kube.pod_spec import DEFAULT_SCHEDULER
from nodecensus.discovery.kube.selector import Selector, selects
from nodecensus.discovery.moves.evictability import Evictability
from nodecensus.discovery.moves.for_job import search_for
from nodecensus.discovery.scheduling.quota_tracker import Cost
from nodecensus.discovery.scheduling.trial import MOST_STEPS, Effort, Trial
from nodecensus.discovery.workloads.submission import Submission
from nodecensus.errors import InputError

Verdict = Literal[
    "scheduled", "gated", "refused", "unknown", "fits", "never", "preempts", "move", "wait"
]

_STUCK_ROLLOUT = (
    "Its own old pods hold the room, and stay until the new ones run: "
    "raise maxUnavailable, or use the Recreate strategy."
)


_ODD = "its spec has a value that is invalid, or past one of our limits"
_NOT_JUDGED = "Too many different workloads wait for one answer to judge them all. Ask `why`."
_STEPS_TO_EXPLAIN_A_NODE = 6


class Diagnosis(NamedTuple):
    verdict: Verdict
    summary: str
    outcome: Outcome | None = None  # If its pods were tried, and some don't fit.
    caveats: Caveats | None = None


class Judge:
    """It remembers what it finds, so pods of one shape are judged once."""

    def __init__(
        self, cluster_state: ClusterState, shows_names: bool = True, steps_for_one: int = MOST_STEPS
    ) -> None:
        """Without `shows_names`, a summary quotes nothing that could name a pod or a namespace."""
        self._shows_names, self._steps_for_one = shows_names, steps_for_one
        self._effort = Effort()  # For all that it judges.
        # The scheduler knows nothing of our node selector, pools and caps.
        config = replace(cluster_state.config, quota={}, tenants={})
        self._state = replace(cluster_state, selected=cluster_state.states, config=config)
        self._trial = Trial(self._state)
        self._evictability = Evictability(self._trial)
        self._emptied: dict[tuple[Selector, ...], Trial] = {}
        self._judged: dict[Hashable, Diagnosis] = {}

    def judge(self, status: WorkloadStatus) -> Diagnosis:
        try:
            return self._judge_status(status)
        except InputError as error:  # The fault is in a stored object, and not in the question.
            return self._unreadable(str(error))

    def _unreadable(self, reason: str) -> Diagnosis:
        return Diagnosis("unknown", f"It can't be judged: {reason if self._shows_names else _ODD}.")

    def _judge_status(self, status: WorkloadStatus) -> Diagnosis:
        if held := self.before_scheduling(status):
            return held
        if not status.waiting:
            return self._judge(self.job_of(status))
        shapes = frozenset(Counter(shape_of(self._trial, pod) for pod in status.waiting).items())
        if shapes not in self._judged:
            if self._effort.is_spent:
                return Diagnosis("unknown", _NOT_JUDGED)
            self._judged[shapes] = self._judge(self.job_of(status))
        diagnosis = self._judged[shapes]
        if diagnosis.verdict == "wait" and self._waits_for_its_old_pods(status):
            return diagnosis._replace(summary=f"{diagnosis.summary} {_STUCK_ROLLOUT}")
        return diagnosis

    def before_scheduling(self, status: WorkloadStatus) -> Diagnosis | None:
        """Return the verdict if it doesn't depend on the nodes."""
        try:
            return self._before_scheduling(status)
        except InputError as error:
            return self._unreadable(str(error))

    def _before_scheduling(self, status: WorkloadStatus) -> Diagnosis | None:
        waiting, workload = status.waiting, status.workload
        if status.why_unreadable and not status.pods:
            return self._unreadable(status.why_unreadable)
        if status.missing and workload and workload.is_suspended:
            return Diagnosis(
                "gated", "It is suspended, as by Kueue, and has no pods until resumed."
            )
        if any(pod.spec.has_scheduling_gates for pod in waiting):
            return Diagnosis(
                "gated", "A scheduling gate holds it, until its controller lifts that."
            )
        if status.missing and (refusal := self._refusal(status)):
            refused = f"The API server refuses {some(status.missing, 'pod')}"
            return Diagnosis(
                "refused", f"{refused}: {refusal}." if self._shows_names else f"{refused}."
            )
        if status.pods and not waiting:
            nodes = listed(sorted({pod.node or "" for pod in status.pods}))
            return Diagnosis(
                "scheduled", f"It is on {nodes}. If it isn't running, the cause is not placement."
            )
        return None

    def job_of(self, status: WorkloadStatus) -> PodSets:
        """Return its waiting pods, or if it has none yet those that it would make."""
        if status.waiting or status.workload is None:
            return job_of_pods(self._trial.fork(self._new_effort()), status.waiting)
        submission = Submission([status.workload])
        return submit(self._trial.fork(self._new_effort()), submission)

    def _new_effort(self) -> Effort:
        return Effort(self._steps_for_one, part_of=self._effort)

    def _waits_for_its_old_pods(self, status: WorkloadStatus) -> bool:
        new = {pod.controller for pod in status.waiting}
        old = [pod for pod in status.pods if pod.controller not in new]
        if status.owner.kind != "Deployment" or not old:
            return False
        trial = self._trial.fork(self._new_effort(), frees_claims=True)
        for pod in old:
            trial.evict(pod)
        return _place(job_of_pods(trial, status.waiting)).placed > 0

    def _refusal(self, status: WorkloadStatus) -> str | None:
        assert status.workload is not None
        job = submit(self._trial, Submission([status.workload]))
        quotas = job.trial.quotas.fork()
        # Which of its templates the missing pods are of isn't known, unless all are missing.
        knows_templates = len(job.pod_sets) == 1 or not status.pods
        for pod_set in job.pod_sets:
            cost = Cost(None, {}, pod_set.replica.quota_charges)
            count = min(pod_set.count, status.missing if knows_templates else 1)
            headroom = quotas.headroom(cost)
            refusal = pod_set.refusal or (headroom.refusal if headroom.replicas < count else None)
            if refusal and count:
                return refusal.message
            quotas.charge(cost, 0 if status.pods else count)
        return status.stored.failure if status.stored else None

    def _judge(self, job: PodSets) -> Diagnosis:
        outcome = _place(job)
        caveats = caveats_of(job, outcome)
        tried = sum(len(each.rejections) + len(each.rooms) for each in outcome.placements.values())
        self._effort.spend(_STEPS_TO_EXPLAIN_A_NODE * tried)
        if outcome.is_complete:
            nodes = listed(
                [name for each in outcome.placements.values() for name in each.replicas_by_node]
            )
            return self._unless_unchecked(
                Diagnosis("fits", f"It fits now, on {nodes}.", None, caveats)
            )
        cause = why_not_now(outcome, self._shows_names)
        if undecided := caveats.of(Effect.UNDECIDED):
            summary = f"{cause} {self._doubt(undecided[0])}"
            return Diagnosis("unknown", summary, outcome, caveats)
        on_empty = _place(replace(job, trial=self._emptied_for(job)))
        if not on_empty.is_complete and not on_empty.trial.effort.is_spent:
            return Diagnosis("never", what_would_fit(on_empty, self._shows_names), outcome, caveats)
        verdict, remedy = self._remedy(job, outcome)
        if verdict == "unknown":
            caveats.add(Undecided.SEARCH_BOUND)
        diagnosis = Diagnosis(verdict, f"{cause} {remedy}", outcome, caveats)
        is_ours = all(
            pod_set.replica.spec.scheduler == DEFAULT_SCHEDULER for pod_set in job.pod_sets
        )
        return diagnosis if verdict == "wait" and is_ours else self._unless_unchecked(diagnosis)

    def _remedy(self, job: PodSets, outcome: Outcome) -> tuple[Verdict, str]:
        preemption = with_preemption(job, outcome, any_node=True)
        if preemption and preemption.placed == job.requested:
            return "preempts", "The scheduler will evict pods of lower priority for it."
        if job.trial.effort.is_spent:
            return "unknown", "The search reached its bound."
        found, is_proved = None, False
        if self._effort.left > MOST_STEPS // 2:  # The rest is kept for the other workloads.
            search, is_proved = search_for(job, outcome, self._evictability, any_plan=True)
            found = search.best
        if found:
            is_named = len(found.moves) == 1 and self._shows_names
            moved = found.moves[0].pod.key if is_named else some(len(found.moves), "pod")
            nodes = listed(list(dict.fromkeys(found.targets)))
            return "move", f"Moving {moved} would make room on {nodes}; make-room has the plan."
        further = (
            "" if is_proved else " A quick search found no moves that help; make-room tries more."
        )
        return "wait", f"It fits when something finishes.{further}"

    def _unless_unchecked(self, diagnosis: Diagnosis) -> Diagnosis:
        if not diagnosis.caveats or not (unchecked := diagnosis.caveats.of(Effect.UNCHECKED)):
            return diagnosis
        doubt = self._doubt(unchecked[0])
        return diagnosis._replace(verdict="unknown", summary=f"{diagnosis.summary} {doubt}")

    def _doubt(self, caveat: Caveat) -> str:
        what = Wording().caveat(caveat) if self._shows_names else "all of it"
        return f"But we could not check {what}."

    def _emptied_for(self, job: PodSets) -> Trial:
        terms = (term for pod_set in job.pod_sets for term in pod_set.replica.spec.pod_affinity)
        own = [pod_set.replica.labels for pod_set in job.pod_sets]
        sought = tuple(
            term.selector
            for term in terms
            if term.selector is not None
            and not any(selects(term.selector, labels) for labels in own)
        )
        if sought not in self._emptied:
            self._emptied[sought] = self._trial.drained(
                lambda pod: pod.belongs_to_its_node or any(selects(s, pod.labels) for s in sought)
            )
        return self._emptied[sought].fork(job.trial.effort)


def _place(job: PodSets) -> Outcome:
    nodes = nodes_worth_trying(job.trial, [pod_set.replica for pod_set in job.pod_sets])
    return place_pod_sets(job.trial, job.pod_sets, nodes)
