"""The verdict on a pod or a workload: the first that applies, in the order of `Verdict`."""

from collections import Counter
from collections.abc import Hashable
from typing import Literal, NamedTuple

from msgspec.structs import replace

from nodecensus.discovery.basics.spelling import listed
from nodecensus.discovery.diagnosis.emptied import emptied
from nodecensus.discovery.diagnosis.subjects import Subject
from nodecensus.discovery.diagnosis.wording import some, what_would_fit, why_not_now
from nodecensus.discovery.jobs.batches import job_of_submission
from nodecensus.discovery.jobs.doubts import SEARCH_CUT_SHORT, doubts_of
from nodecensus.discovery.jobs.evictions import with_preemption
from nodecensus.discovery.jobs.gangs import place_batches
from nodecensus.discovery.jobs.job import Job
from nodecensus.discovery.jobs.nearest import nodes_worth_trying
from nodecensus.discovery.jobs.outcome import Outcome
from nodecensus.discovery.jobs.stored_pods import job_of_pods, shape_of
from nodecensus.discovery.kube.pod_spec import DEFAULT_SCHEDULER
from nodecensus.discovery.kube.selector import Selector, selects
from nodecensus.discovery.moves.movers import Movers
from nodecensus.discovery.moves.plan import for_moves, search_for
from nodecensus.discovery.scheduling.caveats import Caveats
from nodecensus.discovery.scheduling.ledger import Cost
from nodecensus.discovery.scheduling.trial import MOST_STEPS, Effort, Trial
from nodecensus.discovery.survey import Survey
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


class Judgement(NamedTuple):
    verdict: Verdict
    summary: str
    outcome: Outcome | None = None  # If its pods were tried, and some don't fit.
    caveats: Caveats | None = None


class Judge:
    """It remembers what it finds, so pods of one shape are judged once."""

    def __init__(
        self, survey: Survey, shows_names: bool = True, steps_for_one: int = MOST_STEPS
    ) -> None:
        """Without `shows_names`, a summary quotes nothing that could name a pod or a namespace."""
        self._shows_names, self._steps_for_one = shows_names, steps_for_one
        self._effort = Effort()  # For all that it judges.
        # The scheduler knows nothing of our node selector, pools and caps.
        config = replace(survey.config, quota={}, tenants={})
        self._trial = Trial(replace(survey, selected=survey.states, config=config))
        self._movers = Movers(for_moves(self._trial))
        self._emptied: dict[tuple[Selector, ...], Trial] = {}
        self._judged: dict[Hashable, Judgement] = {}

    def judge(self, subject: Subject) -> Judgement:
        try:
            return self._judge_subject(subject)
        except InputError as error:  # The fault is in a stored object, and not in the question.
            return self._unreadable(str(error))

    def _unreadable(self, reason: str) -> Judgement:
        return Judgement("unknown", f"It can't be judged: {reason if self._shows_names else _ODD}.")

    def _judge_subject(self, subject: Subject) -> Judgement:
        if held := self.before_scheduling(subject):
            return held
        if not subject.waiting:
            return self._judge(self.job_of(subject))
        shapes = frozenset(Counter(shape_of(self._trial, pod) for pod in subject.waiting).items())
        if shapes not in self._judged:
            if self._effort.is_spent:
                return Judgement("unknown", _NOT_JUDGED)
            self._judged[shapes] = self._judge(self.job_of(subject))
        judgement = self._judged[shapes]
        if judgement.verdict == "wait" and self._waits_for_its_old_pods(subject):
            return judgement._replace(summary=f"{judgement.summary} {_STUCK_ROLLOUT}")
        return judgement

    def before_scheduling(self, subject: Subject) -> Judgement | None:
        """Return the verdict if it doesn't depend on the nodes."""
        try:
            return self._before_scheduling(subject)
        except InputError as error:
            return self._unreadable(str(error))

    def _before_scheduling(self, subject: Subject) -> Judgement | None:
        waiting, workload = subject.waiting, subject.workload
        if subject.why_unreadable and not subject.pods:
            return self._unreadable(subject.why_unreadable)
        if subject.missing and workload and workload.is_suspended:
            return Judgement(
                "gated", "It is suspended, as by Kueue, and has no pods until resumed."
            )
        if any(pod.spec.has_scheduling_gates for pod in waiting):
            return Judgement(
                "gated", "A scheduling gate holds it, until its controller lifts that."
            )
        if subject.missing and (refusal := self._refusal(subject)):
            refused = f"The API server refuses {some(subject.missing, 'pod')}"
            return Judgement(
                "refused", f"{refused}: {refusal}." if self._shows_names else f"{refused}."
            )
        if subject.pods and not waiting:
            nodes = listed(sorted({pod.node or "" for pod in subject.pods}))
            return Judgement(
                "scheduled", f"It is on {nodes}. If it isn't running, the cause is not placement."
            )
        return None

    def job_of(self, subject: Subject) -> Job:
        """Return its waiting pods, or if it has none yet those that it would make."""
        if subject.waiting or subject.workload is None:
            return job_of_pods(_with_effort(self._trial, self._new_effort()), subject.waiting)
        submission = Submission([subject.workload])
        return job_of_submission(self._trial.survey, submission, effort=self._new_effort())

    def _new_effort(self) -> Effort:
        return Effort(self._steps_for_one, part_of=self._effort)

    def _waits_for_its_old_pods(self, subject: Subject) -> bool:
        new = {pod.controller for pod in subject.waiting}
        old = [pod for pod in subject.pods if pod.controller not in new]
        if subject.owner.kind != "Deployment" or not old:
            return False
        trial = for_moves(_with_effort(self._trial, self._new_effort()))
        for pod in old:
            trial.evict(pod)
        return _place(job_of_pods(trial, subject.waiting)).placed > 0

    def _refusal(self, subject: Subject) -> str | None:
        assert subject.workload is not None
        job = job_of_submission(self._trial.survey, Submission([subject.workload]))
        ledger = job.trial.ledger.fork()
        # Which of its templates the missing pods are of isn't known, unless all are missing.
        knows_templates = len(job.batches) == 1 or not subject.pods
        for batch in job.batches:
            cost = Cost(None, {}, batch.replica.quota_charges)
            count = min(batch.count, subject.missing if knows_templates else 1)
            allowance = ledger.allowance(cost)
            refusal = batch.refusal or (allowance.refusal if allowance.replicas < count else None)
            if refusal and count:
                return refusal.message
            ledger.charge(cost, 0 if subject.pods else count)
        return subject.stored.failure if subject.stored else None

    def _judge(self, job: Job) -> Judgement:
        outcome = _place(job)
        caveats = doubts_of(job, outcome)
        tried = sum(len(each.rejections) + len(each.rooms) for each in outcome.placements.values())
        self._effort.spend(_STEPS_TO_EXPLAIN_A_NODE * tried)
        if outcome.is_complete:
            nodes = listed(
                [name for each in outcome.placements.values() for name in each.replicas_by_node]
            )
            return self._unless_unchecked(
                Judgement("fits", f"It fits now, on {nodes}.", None, caveats)
            )
        cause = why_not_now(outcome, self._shows_names)
        if caveats.undecided:
            summary = f"{cause} {self._doubt(caveats.undecided[0])}"
            return Judgement("unknown", summary, outcome, caveats)
        on_empty = _place(replace(job, trial=self._emptied_for(job)))
        if not on_empty.is_complete and not on_empty.trial.effort.is_spent:
            return Judgement("never", what_would_fit(on_empty, self._shows_names), outcome, caveats)
        verdict, remedy = self._remedy(job, outcome)
        if verdict == "unknown":
            caveats.undecided.append(SEARCH_CUT_SHORT)
        judgement = Judgement(verdict, f"{cause} {remedy}", outcome, caveats)
        is_ours = all(batch.replica.spec.scheduler == DEFAULT_SCHEDULER for batch in job.batches)
        return judgement if verdict == "wait" and is_ours else self._unless_unchecked(judgement)

    def _remedy(self, job: Job, outcome: Outcome) -> tuple[Verdict, str]:
        preemption = with_preemption(job, outcome, any_node=True)
        if preemption and preemption.placed == job.requested:
            return "preempts", "The scheduler will evict pods of lower priority for it."
        if job.trial.effort.is_spent:
            return "unknown", self._doubt(SEARCH_CUT_SHORT)
        found, is_proved = None, False
        if self._effort.left > MOST_STEPS // 2:  # The rest is kept for the other workloads.
            search, is_proved = search_for(job, outcome, self._movers, any_plan=True)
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

    def _unless_unchecked(self, judgement: Judgement) -> Judgement:
        if not judgement.caveats or not judgement.caveats.unchecked:
            return judgement
        doubt = self._doubt(judgement.caveats.unchecked[0])
        return judgement._replace(verdict="unknown", summary=f"{judgement.summary} {doubt}")

    def _doubt(self, unchecked: str) -> str:
        return f"But we could not check {unchecked if self._shows_names else 'all of it'}."

    def _emptied_for(self, job: Job) -> Trial:
        terms = (term for batch in job.batches for term in batch.replica.spec.pod_affinity)
        own = [batch.replica.labels for batch in job.batches]
        sought = tuple(
            term.selector
            for term in terms
            if term.selector is not None
            and not any(selects(term.selector, labels) for labels in own)
        )
        if sought not in self._emptied:
            self._emptied[sought] = Trial(emptied(self._trial.survey, sought))
        return _with_effort(self._emptied[sought], job.trial.effort)


def _place(job: Job) -> Outcome:
    nodes = nodes_worth_trying(job.trial, [batch.replica for batch in job.batches])
    return place_batches(job.trial, job.batches, nodes)


def _with_effort(trial: Trial, effort: Effort) -> Trial:
    trial = trial.fork()
    trial.effort = effort
    return trial
