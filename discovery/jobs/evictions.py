"""How many of a job's pods would run if the scheduler preempted other pods for it."""

from collections.abc import Collection
from dataclasses import dataclass

from nodecensus.discovery.jobs.domains import domains_of
from nodecensus.discovery.jobs.gangs import place_pod_sets
from nodecensus.discovery.jobs.outcome import Outcome
from nodecensus.discovery.jobs.pod_sets import PodSets
from nodecensus.discovery.scheduling.preemption import may_preempt, preempt


@dataclass(frozen=True, slots=True)
class Preemption:
    placed: int  # This includes the pods that fit without preemption.
    victims: tuple[str, ...]  # namespace/name


def with_preemption(job: PodSets, outcome: Outcome, any_node: bool = False) -> Preemption | None:
    trial, nodes, within = job.trial, job.trial.selected, job.within
    if not any(may_preempt(pod_set.replica, trial.cluster) for pod_set in outcome.short()):
        return None
    if within is None:
        best = _preempting(outcome, nodes, any_node)
    else:
        domains = domains_of(trial, nodes, within).values()
        options = [
            _preempting(place_pod_sets(trial, job.pod_sets, domain), domain) for domain in domains
        ]
        best = max(
            options,
            key=lambda option: (option.placed, -len(option.victims)),
            default=Preemption(0, ()),
        )
    return best if best.placed > outcome.placed else None


def _preempting(outcome: Outcome, nodes: Collection[str], any_node: bool = False) -> Preemption:
    trial, placed = outcome.trial.fork(), outcome.placed
    for pod_set in outcome.short():
        if (
            may_preempt(pod_set.replica, trial.cluster)
            and not pod_set.refusal
            and not trial.effort.is_spent
        ):
            unplaced = pod_set.count - outcome.placements[pod_set].placed
            placed += preempt(trial, nodes, pod_set.replica, unplaced, any_node).placed
    return Preemption(placed, tuple(sorted(pod.key for pod in trial.evicted())))
