"""The causes, in words for someone who submits jobs and doesn't run the cluster."""

from collections import Counter
from collections.abc import Iterator

from nodecensus.discovery.accelerators.node_info import allocatable
from nodecensus.discovery.basics.spelling import listed
from nodecensus.discovery.jobs.causes import CAPACITY, WORDS, cause_of
from nodecensus.discovery.jobs.nearest import meant_nodes
from nodecensus.discovery.jobs.outcome import Outcome
from nodecensus.discovery.jobs.pod_sets import PodSet
from nodecensus.discovery.kube.quantity import format_amount, is_extended
from nodecensus.discovery.kube.tolerations import untolerated
from nodecensus.discovery.scheduling.rejection import Code, Rejection

_OBSTACLES = {
    Code.UNSCHEDULABLE: "on cordoned nodes",
    Code.UNTOLERATED_TAINT: "behind taints",
    Code.USAGE_UNKNOWN: "on nodes whose usage is unknown",
}
_NAMES = {"cpu": "CPU", "pods": "room for pods"}


def some(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def why_not_now(outcome: Outcome, shows_names: bool) -> str:
    pod_set = outcome.short()[0]
    placement, trial, replica = outcome.placements[pod_set], outcome.trial, pod_set.replica
    if message := _for_every_node(outcome, pod_set, shows_names):
        return f"No node can take it: {message}."
    resource = _main_resource(pod_set)
    if resource is None:
        cause = cause_of(trial, replica, placement)
        return "No node has room for it." if cause == CAPACITY else f"It is held back by {cause}."
    needed, places, pieces = replica.spec.requests[resource], Counter[str](), []
    for name, rejections in meant_nodes(outcome, pod_set).items():
        free = max((trial.node(name).unrequested or {}).get(resource, 0), 0)
        if free < needed and rejections[0].shortage is not None:
            pieces.append(free)
        else:
            places[_place(rejections[0])] += free
    if pieces:
        places[f"in pieces of at most {max(pieces)}"] = sum(pieces)
    asks = f"It needs {needed} {resource} on one node"
    if not places.total():
        return f"{asks}, and none is free" + (" for its further pods." if outcome.placed else ".")
    parts = [f"{count} {place}" for place, count in places.most_common() if count]
    return f"{asks}. {places.total()} free = {' + '.join(parts)}."


def what_would_fit(outcome: Outcome, shows_names: bool) -> str:
    """For an outcome on emptied nodes."""
    pod_set = outcome.short()[0]
    requested = sum(each.count for each in outcome.placements)
    if message := _for_every_node(outcome, pod_set, shows_names):
        return f"No node can take it: {message}."
    if outcome.placed:
        cause = cause_of(outcome.trial, pod_set.replica, outcome.placements[pod_set])
        limit = "" if cause == CAPACITY else f", limited by {cause}"
        most = f"at most {outcome.placed} of its {requested} waiting pods"
        return f"Even on empty nodes, {most} would fit{limit}."
    return " ".join(
        ["It would not fit even on empty nodes.", *_remedies(outcome, pod_set, shows_names)]
    )


def _for_every_node(outcome: Outcome, pod_set: PodSet, shows_names: bool) -> str | None:
    """Return what is wrong with the pod itself, such as a missing claim."""
    if not outcome.trial.nodes:
        return "the cluster has no nodes"
    if not (blocked := outcome.placements[pod_set].blocked):
        return None
    return blocked[0].message if shows_names else f"it is held back by {WORDS[blocked[0].code]}"


def _main_resource(pod_set: PodSet) -> str | None:
    replica = pod_set.replica
    devices = {name: each for name, each in replica.spec.requests.items() if is_extended(name)}
    if replica.has_claims or replica.device_classes or not devices:
        return None
    return max(devices, key=lambda name: ("gpu" in name, devices[name]))


def _place(rejection: Rejection) -> str:
    if rejection.shortage:
        resource = rejection.shortage.resource
        return f"on nodes short of {_NAMES.get(resource, resource)}"
    return _OBSTACLES.get(rejection.code) or f"ruled out by {WORDS[rejection.code]}"


def _remedies(outcome: Outcome, pod_set: PodSet, shows_names: bool) -> Iterator[str]:
    trial, spec, rejected = outcome.trial, pod_set.replica.spec, meant_nodes(outcome, pod_set)
    if not rejected:
        offered = {name for state in trial.states(trial.nodes) for name in allocatable(state.node)}
        # What no node has is the pod's own text, and may name its team.
        lacking = [name for name in spec.requests if name not in offered and shows_names]
        others = listed(sorted(filter(is_extended, offered))) or "no devices"
        wanted = ", ".join(lacking) or "the devices that it asks for"
        yield f"No node has {wanted}; the nodes offer {others}."
        return
    states = trial.states(rejected)
    too_small = False
    for resource, needed in pod_set.replica.requests_on(states[0].node).items():
        most = max((state.unrequested or {}).get(resource, 0) for state in states)
        if most < needed:
            too_small = True
            asked, limit = (format_amount(resource, each) for each in (needed, max(most, 0)))
            yield f"It asks for {asked} {resource}, and a pod of at most {limit} would fit."
    codes = {rejections[0].code for rejections in rejected.values()}
    if not any(spec.selects_node(state.node) for state in states):
        terms = (each for term in spec.node_affinity or () for each in term.match_expressions)
        keys = list(dict.fromkeys(each.key for each in (*spec.node_selector, *terms)))
        labels = {
            f"{key}={state.node.labels[key]}"
            for state in states
            for key in keys
            if key in state.node.labels
        }
        absent = (listed(keys) or "such name") if shows_names else "such label"
        have = listed(sorted(labels)) or f"no {absent}"
        yield f"It selects none of the nodes that could run it, which have {have}."
    elif codes == {Code.UNTOLERATED_TAINT} or (Code.UNTOLERATED_TAINT in codes and not too_small):
        taints = {
            str(each)
            for state in states
            if (each := untolerated(state.node.taints, spec.tolerations))
        }
        yield f"It would need a toleration for {listed(sorted(taints))}."
    elif not too_small:
        yield f"It is held back by {cause_of(trial, pod_set.replica, outcome.placements[pod_set])}."
