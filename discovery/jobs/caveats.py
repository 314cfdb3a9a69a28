"""The caveats that depend on where the pods went, or on why they didn't."""

from collections import Counter
from collections.abc import Iterator, Mapping

from nodecensus.discovery.accelerators.node_info import NodeState
from nodecensus.discovery.basics.spelling import listed
from nodecensus.discovery.jobs.causes import has_the_hardware
from nodecensus.discovery.jobs.outcome import Outcome
from nodecensus.discovery.jobs.pod_sets import PodSet, PodSets
from nodecensus.discovery.scheduling import other_schedulers
from nodecensus.discovery.scheduling.caveats import Caveats
from nodecensus.discovery.scheduling.filter import NODE_NAME
from nodecensus.discovery.scheduling.placement import Placement
from nodecensus.discovery.scheduling.pod_info import PodInfo
from nodecensus.discovery.scheduling.rejection import Code
from nodecensus.discovery.scheduling.trial import Trial

STRANDING = "the scheduler chooses nodes as well as we did; its own choice could strand a replica"
PREEMPTION_ORDER = "the largest pods preempt first; in another order, more or fewer may fit"
SEARCH_CUT_SHORT = "the rest of the search, which reached its bound"
_HELD_UNSEEN = "devices held by DRA claims or under another resource, which the scheduler can't see"
_UNDECIDED = {
    Code.USAGE_UNKNOWN: "the usage of {}",
    Code.SEARCH_TOO_LONG: "the claims on {}, where the search reached its bound",
    Code.UNTOLERATED_TAINT: "the taints of {}, which its RuntimeClass may tolerate",
}


def caveats_of(job: PodSets, outcome: Outcome) -> Caveats:
    caveats, trial = Caveats(), outcome.trial
    caveats.extend(job.caveats)
    for pod_set, placement in outcome.placements.items():
        if pod_set.count:
            caveats.extend(placement.caveats)
            caveats.extend(of_chosen_nodes(trial, pod_set.replica, placement.replicas_by_node))
        if placement.placed < pod_set.count and not placement.refusal:
            caveats.undecided += _of_undecided_nodes(trial, pod_set, placement)
    if trial.effort.is_spent:
        caveats.undecided.append(SEARCH_CUT_SHORT)
    if _depends_on_choices(outcome):
        caveats.assumed.append(STRANDING)
        if not outcome.is_complete:
            caveats.assumed.append("no arrangement that we didn't try places more")
    return caveats


def of_chosen_nodes(trial: Trial, replica: PodInfo, counts: Mapping[str, int]) -> Caveats:
    cluster_state, caveats = trial.cluster_state, Caveats()
    chosen = [cluster_state.states[name] for name in counts]
    for state in chosen:
        caveats.unchecked += other_schedulers.of_the_node(replica, state)
        if not replica.devices and _is_overdrawn(replica, trial.node(state.node.name)):
            caveats.unchecked.append(_HELD_UNSEEN)
    if replica.devices and chosen:
        _note_synthetic_pod(replica, chosen, caveats)
    caps = {} if replica.stands_for else trial.quotas.left(replica.tenant)
    for model in sorted(caps.keys() & cluster_state.allocated.partly_unknown):
        caveats.unchecked.append(f"the quota of {model}, whose use on some nodes is unknown")
    return caveats


def _is_overdrawn(replica: PodInfo, state: NodeState) -> bool:
    entries = (state.info.accelerators[model] for model in replica.units_on(state))
    return any((each.used or 0) > each.count for each in entries)


def _note_synthetic_pod(replica: PodInfo, states: list[NodeState], caveats: Caveats) -> None:
    assert replica.devices is not None
    offers = [
        offer
        for state in states
        for offer in state.offers
        if replica.devices.wanted.takes(offer.model, state.info.accelerators[offer.model])
    ]
    if any(offer.dra for offer in offers):
        caveats.assumed.append("on DRA nodes, the pod's claim takes any free devices of the model")
    if len(kinds := {offer.kind for offer in offers}) > 1:
        sorts = " and ".join(sorted(kinds))
        caveats.unchecked.append(f"the size of a unit: {sorts} devices have this name")
    names = {"cpu": "CPU", "memory": "memory"}
    if unsaid := [resource for resource in names if resource not in replica.spec.requests]:
        left = {state.node.name: state.unrequested or {} for state in states}
        node = min(left, key=lambda name: left[name].get(unsaid[0], 0))
        cpus, memory = (max(left[node].get(resource, 0), 0) for resource in names)
        caveats.assumed.append(
            f"a replica needs no {' or '.join(names[each] for each in unsaid)}; "
            f"{node} has {cpus / 1000:g} CPUs and {memory / 2**30:,.0f} GiB left"
        )


def _of_undecided_nodes(trial: Trial, pod_set: PodSet, placement: Placement) -> Iterator[str]:
    """They are a doubt only if they could make up what is missing."""
    replica, at_most = pod_set.replica, placement.placed
    names: dict[Code, list[str]] = {}
    for name, (first, *_) in placement.last_rejections().items():
        may_be_tolerated = first.code is Code.UNTOLERATED_TAINT and replica.lacks_tolerations
        state = trial.node(name)
        if (first.is_undecided or may_be_tolerated) and has_the_hardware(trial, replica, state):
            names.setdefault(first.code, []).append(name)
            at_most += replica.most_on_empty(state)
    if at_most >= pod_set.count:
        yield from (_UNDECIDED[code].format(listed(sorted(each))) for code, each in names.items())


def _depends_on_choices(outcome: Outcome) -> bool:
    placements = [each for pod_set, each in outcome.placements.items() if pod_set.count]
    if not any(each.rooms or each.placed for each in placements):
        return False
    if len(placements) == 1:
        [lone] = placements
        is_tangled = lone.couplings + bool(lone.anchors) > 1
        return is_tangled or any(_domains_differ(outcome.trial, lone, key) for key in lone.anchors)
    if any(each.one_at_a_time for each in placements):
        return True
    # At worst, each of the other pods spoils one of the roomiest nodes.
    requested = sum(pod_set.count for pod_set in outcome.placements)
    for pod_set, placement in outcome.placements.items():
        rooms = sorted(placement.rooms.values(), reverse=True)
        if sum(rooms[requested - pod_set.count :]) < pod_set.count:
            return True
    return False


def _domains_differ(trial: Trial, placement: Placement, key: str) -> bool:
    """Tell whether the first replica could go to a domain that has no room for the others."""
    rooms = Counter[str | None]()
    for name, room in placement.rooms.items():
        rooms[name if key == NODE_NAME else trial.node(name).node.labels.get(key)] += room
    least = 1 if placement.hides_room else min(rooms.values(), default=0)
    return len(rooms) > 1 and least < placement.placed
