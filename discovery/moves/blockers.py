"""Where there is no plan, the pods that stand in the way of one."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import islice

from nodecensus.discovery.jobs.nearest import nearest_nodes
from nodecensus.discovery.jobs.outcome import Outcome
from nodecensus.discovery.kube.pods import Pod
from nodecensus.discovery.moves.movers import Movers
from nodecensus.discovery.moves.obstacle import DrainOutcome, Obstacle
from nodecensus.discovery.scheduling.budgets import Budgets
from nodecensus.discovery.scheduling.framework import Framework
from nodecensus.discovery.scheduling.trial import Trial

_MOST_LISTED = 20
_NO_ROOM = Obstacle("no other node has room for it", "leaves-pending")


@dataclass(frozen=True, slots=True)
class Blocked:
    pod: str  # namespace/name
    reason: str
    on_drain: DrainOutcome | None = None  # What a drain would come to. None in a job's plan.


def blockers_of_job(trial: Trial, movers: Movers, outcome: Outcome) -> tuple[Blocked, ...]:
    """Look at the nodes that come nearest to taking one more of its pods."""
    batch = outcome.short()[0]
    framework, blocked = Framework(batch.replica, outcome.trial), list[Blocked]()
    for near in nearest_nodes(outcome, batch):
        causes = framework.in_the_way(outcome.trial.node(near.node))
        pods = {pod.key: pod for _, each in causes for pod in each}
        reasons = _reasons(trial, movers, list(pods.values()), batch.replica.spec.priority, ())
        blocked += [Blocked(each.pod, each.reason) for each in reasons]
    return tuple(dict.fromkeys(blocked))[:_MOST_LISTED]


def blockers_of_drain(
    trial: Trial, movers: Movers, pods: Sequence[Pod], nodes: Collection[str]
) -> tuple[Blocked, ...]:
    """Say what would keep a plain drain of these nodes from ending well."""
    return tuple(_reasons(trial, movers, pods, None, nodes))


def must_some_stay(movers: Movers, pods: Sequence[Pod]) -> bool:
    """Tell whether some pod can't be moved, however much room other moves might make."""
    return any(
        movers.obstacle(pod, None) or movers.doubt(pod, islice(pods, number))
        for number, pod in enumerate(pods)
    )


def _reasons(
    trial: Trial, movers: Movers, pods: Sequence[Pod], priority: int | None, closed: Collection[str]
) -> list[Blocked]:
    """Move them one after the other, the largest first, and note each that has to stay."""
    trial, evicted, blocked = trial.fork(), list[Pod](), []
    pending = Counter[str]()  # By budget. A replacement without a node never refills it.
    for pod in sorted(pods, key=lambda pod: movers.replica(pod).size, reverse=True):
        obstacle, budget = movers.obstacle(pod, priority), trial.derived(Budgets).drawn_by(pod)
        if not obstacle and budget and pending[budget.key] >= budget.disruptions_allowed:
            reason = f"the PodDisruptionBudget {budget.name} would not refill"
            obstacle = Obstacle(f"{reason}, as another of its pods would be left Pending", "hangs")
        obstacle = obstacle or movers.doubt(pod, evicted)
        if not obstacle:
            evicted.append(pod)
            if not _lands(trial, movers, pod, closed):
                obstacle = _NO_ROOM
                pending.update([budget.key] if budget and pod.is_ready is not False else [])
        if obstacle:
            blocked.append(Blocked(pod.key, *obstacle))
    return blocked


def _lands(trial: Trial, movers: Movers, pod: Pod, closed: Collection[str]) -> bool:
    trial.evict(pod)
    framework = Framework(movers.replica(pod), trial)
    homes = (node for node in movers.homes(framework, ()) if node != pod.node)
    home = next((node for node in homes if node not in closed), None)
    if home:
        framework.assume(trial.node(home), 1)
    else:
        trial.restore(pod)
    return home is not None
