"""The answer of `make-room`."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from nodecensus.discovery.basics.spelling import listed
from nodecensus.discovery.jobs.causes import CAPACITY, cause_of
from nodecensus.discovery.jobs.caveats import STRANDING, caveats_of
from nodecensus.discovery.jobs.fit import place_job
from nodecensus.discovery.jobs.gangs import place_pod_sets
from nodecensus.discovery.jobs.outcome import Outcome
from nodecensus.discovery.jobs.pod_sets import PodSets
from nodecensus.discovery.kube.kinds import BUDGETS
from nodecensus.discovery.kube.ownership import kind_of_gang, owners_of
from nodecensus.discovery.moves.blockers import Blocked, blockers_of_job
from nodecensus.discovery.moves.bounds import fewest_for_several, lacks_devices
from nodecensus.discovery.moves.contention import contention_for_job, contention_for_moves
from nodecensus.discovery.moves.evictability import Evictability, lost_by_moving
from nodecensus.discovery.moves.obstacle import DrainOutcome
from nodecensus.discovery.moves.search import PartialPlan, Search, after_moves
from nodecensus.discovery.moves.steps import Step, StepPlanner
from nodecensus.discovery.scheduling.trial import Effort, Trial

THOROUGH, _QUICK, FOR_EACH_POD = 1_000_000, 50_000, 1000  # In steps.
STOPPED = "the search reached its bound, so "


@dataclass(frozen=True, slots=True)
class PodMove:
    pod: str  # namespace/name
    owner: str  # Kind/name
    source: str
    to: str  # A node that has room for it. The scheduler may pick another.
    has_rollout: bool = False  # Its owner's, which ends once the replacement runs.
    uid: str = ""
    controller: str = ""  # Kind/name of the object that makes the replacement.
    controllers_pods: int = 0  # How many of its pods have a node, now and after the move.


@dataclass(frozen=True, slots=True)
class Plan:
    possible: bool
    summary: str
    cordon: tuple[str, ...] = ()
    moves: tuple[PodMove, ...] = ()
    blocked: tuple[Blocked, ...] = ()  # If it is not possible.
    placements: Mapping[str, int] = field(default_factory=dict)  # Of the job, afterwards.
    steps: tuple[Step, ...] = ()
    is_fewest: bool = True  # It is proved that no plan has fewer moves, or that none exists.
    is_sure: bool = True  # The steps work whichever nodes the scheduler picks.
    warnings: tuple[str, ...] = ()
    unchecked: tuple[str, ...] = ()
    assumed: tuple[str, ...] = ()
    emptied: tuple[str, ...] = ()  # The nodes that were to be emptied.
    drain: DrainOutcome | None = None  # What `kubectl drain` of those nodes would come to.


def for_moves(trial: Trial) -> Trial:
    trial = trial.fork()
    trial.frees_claims = True
    return trial


def search_for(
    job: PodSets, outcome: Outcome, evictability: Evictability, any_plan: bool
) -> tuple[Search, bool]:
    """For a job that falls short. Also tell whether the search has proved its result."""
    trial = for_moves(job.trial)
    trial.effort = Effort(
        (_QUICK if any_plan else THOROUGH) + FOR_EACH_POD * min(job.requested, 1000),
        part_of=job.trial.effort,
    )
    search = Search(trial, evictability, job.pod_sets)
    if lacks_devices(trial, job.pod_sets):
        return search, True
    at_least, [pod_set, *others] = 1, job.pod_sets
    spec = pod_set.replica.spec
    if not others and not (spec.pod_affinity or spec.pod_anti_affinity or spec.spread):
        options, unplaced = search.prospects_of(pod_set.replica), job.requested - outcome.placed
        if unplaced == pod_set.count == 1:
            at_least = options[0].at_least.moves if options else 1
        elif not any_plan and not (
            pod_set.replica.has_claims or spec.host_ports or spec.own_volumes
        ):
            nodes = [each.node for each in options]
            at_least = fewest_for_several(trial, pod_set, unplaced, nodes, search.movable_on)
    search.run(at_least=at_least, any_plan=any_plan)
    is_least = search.best is not None and search.best.price.moves <= at_least
    return search, is_least or (
        search.was_exhaustive and not any(each.replica.spec.spread for each in job.pod_sets)
    )


def make_room(job: PodSets) -> Plan:
    outcome = place_job(job)
    if outcome.is_complete:
        return _with_job(Plan(True, "It fits now, and nothing has to move."), job, outcome)
    refused = [pod_set for pod_set in outcome.short() if outcome.placements[pod_set].refusal]
    if refused:
        cause = cause_of(outcome.trial, refused[0].replica, outcome.placements[refused[0]])
        return Plan(False, f"No move can help, as it is limited by {cause}.")
    trial = for_moves(job.trial)
    evictability = Evictability(trial)
    search, is_proved = search_for(job, outcome, evictability, any_plan=False)
    if search.best is None:
        caveats = caveats_of(job, outcome)
        return Plan(
            possible=False,
            summary=f"No moves make room for it{_because(trial, job, outcome)}.",
            blocked=blockers_of_job(trial, evictability, outcome),
            is_fewest=is_proved,
            warnings=() if is_proved else (f"{STOPPED}a plan may exist all the same",),
            unchecked=tuple(dict.fromkeys(caveats.unchecked + caveats.undecided)),
        )
    found, moved = search.best, after_moves(trial, evictability, search.best.moves)
    assert moved is not None
    nodes = listed(list(dict.fromkeys(found.targets)))
    plan = plan_of(
        trial, evictability, found, job, (), f"Move {some_pods(found)}, and it fits on {nodes}."
    )
    warnings = list(contention_for_job(moved, job, found.targets))
    if not is_proved:
        warnings.append(f"{STOPPED}a plan with fewer moves may exist")
    plan = replace(plan, is_fewest=is_proved, warnings=(*plan.warnings, *warnings))
    return _with_job(plan, job, place_pod_sets(moved, job.pod_sets, dict.fromkeys(found.targets)))


def _because(trial: Trial, job: PodSets, outcome: Outcome) -> str:
    pod_set = outcome.short()[0]
    placement = outcome.placements[pod_set]
    if placement.blocked:
        return f": {placement.blocked[0].message}"
    if lacks_devices(trial, job.pod_sets):
        return ": the cluster has too few free devices in all"
    cause = cause_of(outcome.trial, pod_set.replica, placement)
    return "" if cause == CAPACITY else f": it is limited by {cause}"


def some_pods(found: PartialPlan) -> str:
    return found.moves[0].pod.key if len(found.moves) == 1 else f"{len(found.moves)} pods"


def plan_of(
    trial: Trial,
    evictability: Evictability,
    found: PartialPlan,
    job: PodSets | None,
    emptied: Collection[str],
    summary: str,
) -> Plan:
    planner = StepPlanner(trial, evictability, job.pod_sets if job else (), found.targets, emptied)
    moves, steps, is_sure, is_staged, is_a_drain = planner.arrange(found.moves)
    warnings = [
        f"{move.pod.key} loses {lost}" for move in moves if (lost := lost_by_moving(move.pod))
    ]
    unread_jobs = [pod.key for pod, _ in moves if evictability.replacements.has_unread_job(pod)]
    warnings += [
        f"the Job of {key} was not read, so the eviction may fail it" for key in unread_jobs
    ]
    if not is_sure:
        warnings.append(
            "the scheduler picks each moved pod's node, and may pick one that spoils this plan"
        )
    elif is_staged:
        warnings.append("the cordons change between the moves, so keep to the order of the steps")
    contention = list(contention_for_moves(trial, moves))
    assumed, replacements = [], evictability.replacements
    if moves and (why_unknown := trial.cluster.why_unknown(BUDGETS)):
        assumed.append(f"no PodDisruptionBudget forbids it: {why_unknown}")
    if refilling := [step.after_budget for step in steps if step.after_budget]:
        budgets = listed(list(dict.fromkeys(refilling)))
        assumed.append(f"each replacement becomes ready, and so refills the budget {budgets}")
    if unread := [pod.key for pod, _ in moves if not replacements.knows_template(pod)]:
        assumed.append(f"a like pod is admitted in place of {listed(unread)}: no template was read")
    return Plan(
        possible=True,
        summary=summary,
        cordon=tuple(dict.fromkeys(step.target for step in steps if step.action == "cordon")),
        moves=tuple(
            PodMove(
                pod=pod.key,
                owner=str(owners_of(trial.cluster, pod)[-1]),
                source=pod.node or "",
                to=to,
                has_rollout=replacements.has_rollout(pod),
                uid=pod.uid,
                controller=str(pod.controller),
                controllers_pods=sum(
                    each.node is not None and not each.is_terminating
                    for each in replacements.siblings(pod.namespace, pod.controller)
                ),
            )
            for pod, to in moves
        ),
        steps=tuple(steps),
        is_sure=is_sure
        and not contention
        and not unread_jobs
        and not any(kind_of_gang(pod) for pod, _ in moves),
        warnings=(*warnings, *contention),
        assumed=tuple(assumed),
        emptied=tuple(emptied),
        drain="succeeds" if emptied and is_a_drain else "unknown" if emptied else None,
    )


def _with_job(plan: Plan, job: PodSets, outcome: Outcome) -> Plan:
    caveats, placements = caveats_of(job, outcome), Counter[str]()
    for each in outcome.placements.values():
        placements.update(each.replicas_by_node)
    warnings = [f"unchecked: {each}" for each in dict.fromkeys(caveats.unchecked)]
    if could_strand := STRANDING in caveats.assumed:
        warnings.append("the scheduler's own choice of nodes could strand one of the job's pods")
    return replace(
        plan,
        placements=dict(placements),
        is_sure=plan.is_sure and not could_strand and not caveats.unchecked,
        warnings=(*plan.warnings, *warnings),
        unchecked=tuple(dict.fromkeys(caveats.unchecked)),
        assumed=tuple(
            dict.fromkeys((*plan.assumed, *(each for each in caveats.assumed if each != STRANDING)))
        ),
    )
