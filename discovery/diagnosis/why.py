"""The answers of `why`, and of `make-room` for what exists."""

from dataclasses import dataclass

from nodecensus.discovery.diagnosis.claims import explain_claims
from nodecensus.discovery.diagnosis.judge import Judge, Verdict
from nodecensus.discovery.diagnosis.subjects import find_subject
from nodecensus.discovery.jobs.nearest import NearNode, meant_nodes, nearest_nodes
from nodecensus.discovery.moves.plan import Plan, make_room
from nodecensus.discovery.scheduling.caveats import Caveats
from nodecensus.discovery.scheduling.framework import Framework
from nodecensus.discovery.scheduling.rejection import Code
from nodecensus.discovery.survey import Survey


@dataclass(frozen=True, slots=True)
class Why:
    verdict: Verdict
    summary: str
    nearest: tuple[NearNode, ...] = ()
    other_nodes: int = 0  # Of other hardware, or that the pod doesn't select.
    claims: tuple[str, ...] = ()  # What rules out how many DRA devices.
    unchecked: tuple[str, ...] = ()
    assumed: tuple[str, ...] = ()


def why(survey: Survey, name: str, namespace: str) -> Why:
    subject = find_subject(survey.cluster, name, namespace)
    verdict, summary, outcome, caveats = Judge(survey).judge(subject)
    caveats = caveats or Caveats()
    unchecked = tuple(dict.fromkeys(caveats.unchecked + caveats.undecided))
    assumed = tuple(dict.fromkeys(caveats.assumed))
    if outcome is None or outcome.placements[batch := outcome.short()[0]].blocked:
        return Why(verdict, summary, unchecked=unchecked, assumed=assumed)
    trial, meant = outcome.trial, meant_nodes(outcome, batch)
    lack_devices = [
        trial.node(name).node for name, each in meant.items() if each[0].code is Code.DEVICES
    ]
    return Why(
        verdict=verdict,
        summary=summary,
        nearest=nearest_nodes(outcome, batch),
        other_nodes=len(survey.states) - len(meant),
        claims=tuple(explain_claims(Framework(batch.replica, trial), lack_devices)),
        unchecked=unchecked,
        assumed=assumed,
    )


def make_room_for(survey: Survey, name: str, namespace: str) -> Plan:
    judge, subject = Judge(survey), find_subject(survey.cluster, name, namespace)
    held = judge.before_scheduling(subject)
    if held and held.verdict == "scheduled":
        return Plan(True, "It is scheduled already, and nothing has to move.")
    if held and held.verdict == "unknown":
        return Plan(False, held.summary, is_fewest=False)
    if held and held.verdict == "refused" and not subject.waiting:
        return Plan(False, f"No move can help. {held.summary}")
    return make_room(judge.job_of(subject))
