"""Places several PodSets together, those with the largest pods first."""

from collections.abc import Collection, Hashable, Sequence

from nodecensus.discovery.jobs.domains import place_within
from nodecensus.discovery.jobs.outcome import Outcome
from nodecensus.discovery.jobs.pod_sets import PodSet
from nodecensus.discovery.scheduling.placement import Placement, place
from nodecensus.discovery.scheduling.trial import Trial

_MOST_ORDERS = 4
_MOST_DETAILED = 100  # After this many PodSets, those that fit drop their per-node details.

Gang = list[PodSet]


def place_pod_sets(trial: Trial, pod_sets: Sequence[PodSet], nodes: Collection[str]) -> Outcome:
    """Place all the PodSets. If no order that we try works, return the largest-first attempt."""
    gangs = _gangs(pod_sets)
    first = outcome = _in_order(trial, gangs, nodes)
    for _ in range(min(len(gangs), _MOST_ORDERS) - 1):
        short = outcome.short()
        if not short or outcome.placements[short[0]].refusal or short[0] in gangs[0]:
            break
        gangs = sorted(gangs, key=lambda gang: short[0] not in gang)
        outcome = _in_order(trial, gangs, nodes)
    # Workloads with pod affinity to each other need a domain with room for all of them.
    for key in _affinity_keys(pod_sets):
        if len(gangs) > 1 and not outcome.is_complete:
            in_order = [member for gang in gangs for member in gang]
            outcome = place_within(trial, in_order, nodes, key, _in_turn)
    chosen = outcome if outcome.is_complete else first
    chosen.domain = None
    return chosen


def _gangs(pod_sets: Sequence[PodSet]) -> list[Gang]:
    gangs: dict[Hashable, Gang] = {}
    for pod_set in sorted(pod_sets, key=lambda pod_set: pod_set.replica.size, reverse=True):
        gangs.setdefault(pod_set if pod_set.gang is None else pod_set.gang, []).append(pod_set)
    return list(gangs.values())


def _affinity_keys(pod_sets: Sequence[PodSet]) -> list[str]:
    terms = (term for pod_set in pod_sets for term in pod_set.replica.spec.pod_affinity)
    return list(dict.fromkeys(term.topology_key for term in terms))


def _in_order(trial: Trial, gangs: Sequence[Gang], nodes: Collection[str]) -> Outcome:
    whole = Outcome(trial)
    for gang in gangs:
        outcome = _place_gang(whole.trial, gang, nodes)
        for pod_set, placement in outcome.placements.items():
            if len(whole.placements) >= _MOST_DETAILED and placement.placed == pod_set.count:
                placement.rejections, placement.rooms = {}, {}
        whole.trial = outcome.trial
        whole.placements |= outcome.placements
    if len(gangs) > 1:
        _give_another_turn(whole, nodes)
    return whole


def _place_gang(trial: Trial, gang: Gang, nodes: Collection[str]) -> Outcome:
    """Place a gang, and try other domains if its first pod ties it to one that is too small."""
    best = _in_turn(trial, gang, nodes)
    anchors = [key for placement in best.placements.values() for key in placement.anchors]
    for key in dict.fromkeys(anchors):
        if not best.is_complete:
            outcome = place_within(trial, gang, nodes, key, _in_turn)
            best = outcome if outcome.placed > best.placed else best
    return best


def _in_turn(trial: Trial, pod_sets: Sequence[PodSet], nodes: Collection[str]) -> Outcome:
    outcome = Outcome(trial.fork())
    for pod_set in pod_sets:
        if pod_set.refusal:
            outcome.add(pod_set, Placement(refusal=pod_set.refusal))
        else:
            outcome.add(pod_set, place(outcome.trial, nodes, pod_set.replica, pod_set.count))
    if len(pod_sets) > 1:
        _give_another_turn(outcome, nodes)
    return outcome


def _give_another_turn(outcome: Outcome, nodes: Collection[str]) -> None:
    """Retry the unplaced pods, whose affinity or spread may be satisfied by pods placed later."""
    before = -1
    while outcome.placed > before and not outcome.trial.effort.is_spent:
        before = outcome.placed
        for pod_set in outcome.short():
            spec, earlier = pod_set.replica.spec, outcome.placements[pod_set]
            if (spec.pod_affinity or spec.spread) and not earlier.refusal:
                unplaced = pod_set.count - earlier.placed
                outcome.add(pod_set, place(outcome.trial, nodes, pod_set.replica, unplaced))
