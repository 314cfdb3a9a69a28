"""The answer of `fit`."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from nodecensus.discovery.causes.caveats import Assumed, Effect, Undecided
from nodecensus.discovery.causes.wording import Wording
from nodecensus.discovery.jobs.causes import cause_of
from nodecensus.discovery.jobs.caveats import caveats_of
from nodecensus.discovery.jobs.evictions import Preemption, with_preemption
from nodecensus.discovery.jobs.outcome import Outcome
from nodecensus.discovery.jobs.pod_sets import PodSetRef, PodSets
from nodecensus.discovery.jobs.stages import place_job
from nodecensus.discovery.kube.kinds import BUDGETS
from nodecensus.discovery.scheduling.rejection import Rejections

FitVerdict = Literal["yes", "no", "unknown"]


@dataclass(frozen=True, slots=True)
class WorkloadFit:
    """One pod template of one workload."""

    kind: str
    name: str
    role: str  # Empty where the workload has one template.
    requested: int
    placed: int
    placements: Mapping[str, int]


@dataclass(frozen=True, slots=True)
class Fit:
    requested: int  # In pods, over all workloads.
    placed: int
    placements: Mapping[str, int]  # Pods by node, in the order that they were placed.
    rejected: Mapping[str, tuple[str, ...]]  # The nodes that can't take even one, with the reasons.
    limited_by: Literal["capacity", "quota", "admission"] | None
    unchecked: tuple[str, ...]  # What we could not evaluate.
    verdict: FitVerdict = "unknown"
    assumed: tuple[str, ...] = ()  # What we took for granted. It doesn't change the verdict.
    workloads: tuple[WorkloadFit, ...] = ()
    with_preemption: Preemption | None = None
    domain: str | None = None  # The value of the label that the pods were kept within.
    cause: str | None = None  # `limited_by`, more exactly and in words.


def fit(job: PodSets) -> Fit:
    outcome, within = place_job(job), job.within
    caveats = caveats_of(job, outcome)
    if outcome.domain is not None:
        caveats.add(Assumed.DOMAIN, label=within, value=outcome.domain)
    preemption = with_preemption(job, outcome)
    if job.trial.effort.is_spent:
        caveats.add(Undecided.SEARCH_BOUND)
    if preemption and (why := job.trial.cluster.why_unknown(BUDGETS)):
        caveats.add(Assumed.NO_BUDGET_FOR_VICTIMS, why=why)
    if preemption and len(outcome.short()) > 1:
        caveats.add(Assumed.PREEMPTION_ORDER)

    limited_by: Literal["capacity", "quota", "admission"] | None = None
    verdict: FitVerdict = "unknown" if caveats.of(Effect.UNCHECKED) else "yes"
    cause, unchecked = None, Effect.UNCHECKED
    if short := outcome.short():
        # A refusal is certain, and so it comes before what the nodes say.
        pod_set = next((each for each in short if outcome.placements[each].refusal), short[0])
        placement = outcome.placements[pod_set]
        limited_by = placement.refusal.by if placement.refusal else "capacity"
        cause = cause_of(outcome.trial, pod_set.replica, placement)
        verdict = "unknown" if caveats.of(Effect.UNDECIDED) and not placement.refusal else "no"
        unchecked |= Effect.UNDECIDED

    placements = Counter[str]()
    for each in outcome.placements.values():
        placements.update(each.replicas_by_node)
    return Fit(
        requested=job.requested,
        placed=outcome.placed,
        placements=dict(placements),
        rejected=_messages(_rejections(outcome), without=placements),
        limited_by=limited_by,
        unchecked=Wording().caveats(caveats, unchecked),
        verdict=verdict,
        assumed=Wording().caveats(caveats, Effect.ASSUMED),
        workloads=_workloads(outcome),
        with_preemption=preemption,
        domain=outcome.domain,
        cause=cause,
    )


def _rejections(outcome: Outcome) -> Mapping[str, Rejections]:
    """Those of the first batch that falls short, or else of the hardest."""
    pod_sets = outcome.short() or [each for each in outcome.placements if each.count]
    return outcome.placements[(pod_sets or list(outcome.placements))[0]].rejections


def _messages(
    by_node: Mapping[str, Rejections], without: Iterable[str]
) -> dict[str, tuple[str, ...]]:
    messages, previous, texts = {}, None, tuple[str, ...]()
    for node, rejections in by_node.items():
        if rejections is not previous:  # Most nodes have the very same as the one before.
            previous, texts = rejections, tuple([each.message for each in rejections])
        messages[node] = texts
    for node in without:
        messages.pop(node, None)
    return messages


def _workloads(outcome: Outcome) -> tuple[WorkloadFit, ...]:
    requested, placements = Counter[PodSetRef](), dict[PodSetRef, Counter[str]]()
    for pod_set, placement in outcome.placements.items():
        if pod_set.ref.kind:  # A sketch is no workload.
            requested[pod_set.ref] += pod_set.count
            placements.setdefault(pod_set.ref, Counter()).update(placement.replicas_by_node)
    return tuple(
        WorkloadFit(ref.kind, ref.name, ref.role, requested[ref], nodes.total(), dict(nodes))
        for ref, nodes in sorted(placements.items())
    )
