"""The answers of `why`, and of `make-room` for what exists."""

from dataclasses import dataclass

from nodecensus.discovery.causes.caveats import Caveats, Effect
from nodecensus.discovery.causes.wording import Wording
from nodecensus.discovery.cluster_state import ClusterState
from nodecensus.discovery.diagnosis.claims import explain_claims
from nodecensus.discovery.diagnosis.judge import Judge, Verdict
from nodecensus.discovery.diagnosis.workload_status import find_workload
from nodecensus.discovery.jobs.nearest import NearNode, meant_nodes, nearest_nodes
from nodecensus.discovery.moves.for_job import make_room
from nodecensus.discovery.moves.plan import Plan
from nodecensus.discovery.scheduling.framework import Framework
from nodecensus.discovery.scheduling.rejection import Code


@dataclass(frozen=True, slots=True)
class Why:
    verdict: Verdict
    summary: str
    nearest: tuple[NearNode, ...] = ()
    other_nodes: int = 0  # Of other hardware, or that the pod doesn't select.
    claims: tuple[str, ...] = ()  # What rules out how many DRA devices.
    unchecked: tuple[str, ...] = ()
    assumed: tuple[str, ...] = ()


def why(cluster_state: ClusterState, name: str, namespace: str) -> Why:
    status = find_workload(cluster_state.cluster, name, namespace)
    verdict, summary, outcome, caveats = Judge(cluster_state).judge(status)
    caveats = caveats or Caveats()
    unchecked = Wording().caveats(caveats, Effect.UNCHECKED | Effect.UNDECIDED)
    assumed = Wording().caveats(caveats, Effect.ASSUMED)
    if outcome is None or outcome.placements[pod_set := outcome.short()[0]].blocked:
        return Why(verdict, summary, unchecked=unchecked, assumed=assumed)
    trial, meant = outcome.trial, meant_nodes(outcome, pod_set)
    lack_devices = [
        trial.node(name).node for name, each in meant.items() if each[0].code is Code.DEVICES
    ]
    return Why(
        verdict=verdict,
        summary=summary,
        nearest=nearest_nodes(outcome, pod_set),
        other_nodes=len(cluster_state.states) - len(meant),
        claims=tuple(explain_claims(Framework(pod_set.replica, trial), lack_devices)),
        unchecked=unchecked,
        assumed=assumed,
    )


def make_room_for(cluster_state: ClusterState, name: str, namespace: str) -> Plan:
    judge, status = Judge(cluster_state), find_workload(cluster_state.cluster, name, namespace)
    held = judge.before_scheduling(status)
    if held and held.verdict == "scheduled":
        return Plan(True, "It is scheduled already, and nothing has to move.")
    if held and held.verdict == "unknown":
        return Plan(False, held.summary, is_fewest=False)
    if held and held.verdict == "refused" and not status.waiting:
        return Plan(False, f"No move can help. {held.summary}")
    return make_room(judge.job_of(status))
