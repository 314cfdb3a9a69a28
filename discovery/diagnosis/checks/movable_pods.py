"""Checks with a quick search whether moving pods would make room. `make-room` searches further."""

from collections.abc import Iterable

from nodecensus.discovery.causes.caveats import Assumed, Effect
from nodecensus.discovery.causes.codes import Cause, CauseCode, cause
from nodecensus.discovery.causes.facts import Counted
from nodecensus.discovery.diagnosis.inquiry import Inquiry
from nodecensus.discovery.diagnosis.references import node_refs, pod_refs
from nodecensus.discovery.moves.for_job import search_for


def check(inquiry: Inquiry) -> Iterable[Cause]:
    if not inquiry.has("wait") or inquiry.has("refused", "never", "unknown", "preempts"):
        return ()
    return inquiry.once(_causes)


def _causes(inquiry: Inquiry) -> list[Cause]:
    if inquiry.status is None or inquiry.caveats.of(Effect.UNDECIDED):
        return []  # `fit` doesn't read the workloads and budgets that a move depends on.
    plan, is_proved = None, False
    if inquiry.may_search_moves:
        evictability = inquiry.workbench.evictability
        search, is_proved = search_for(inquiry.job, inquiry.outcome, evictability, any_plan=True)
        plan = search.best
    if plan is None:
        if not is_proved:
            inquiry.caveats.add(Assumed.NO_MOVES)
        return []
    pods = [move.pod for move in plan.moves]
    moved, count = pod_refs(pods), Counted(len(pods), "pod")
    return [cause(CauseCode.MOVABLE_PODS, pods=moved, count=count, nodes=node_refs(plan.targets))]
