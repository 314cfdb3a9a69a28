"""Wires the labeling branch: node cache, predicate, patcher."""

import math
import time
from collections.abc import Callable, Sequence
from functools import partial

import trio

from nodecensus.actors.label_writes import write_labels
from nodecensus.actors.patcher import Patcher, PatchSettings, PatchStats
from nodecensus.actors.predicate import Verdicts, predicate
from nodecensus.discovery.labels import LabelPlan, LabelRule, plan_labels
from nodecensus.discovery.objects import Node, ResourceSlice
from nodecensus.discovery.pools import Pools
from nodecensus.informers.api import Api
from nodecensus.informers.cache import Cache
from nodecensus.informers.changes import Change, ChangeChannel


class Labeler:
    """Each `run` starts from the whole cache, so a new leader misses nothing."""

    def __init__(
        self,
        api: Api,
        nodes: Cache[Node],
        slices: Cache[ResourceSlice],
        rules: Sequence[LabelRule],
        settings: PatchSettings,
        wall_clock: Callable[[], float] = time.time,
    ) -> None:
        self._api, self._nodes, self._slices = api, nodes, slices
        self._rules, self._wall_clock = rules, wall_clock
        self._pools: Pools | None = None  # None while ResourceSlices are unknown or stale.
        self.settings, self.stats, self.verdicts = settings, PatchStats(), Verdicts()
        self.patcher: Patcher | None = None  # None between runs.

    async def run(self) -> None:
        write = partial(write_labels, self._api.request)
        self.patcher = Patcher(self._nodes.objects, self._plan, write, self.settings, self.stats)
        changes, due = self._nodes.subscribe(), ChangeChannel[Node]()
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(predicate, changes, due, self._needs_patch, self.verdicts)
                nursery.start_soon(self.patcher.run, due)
                if any(rule.drivers for rule in self._rules):
                    nursery.start_soon(self._follow_slices, changes)
        finally:
            self.patcher = self._pools = None

    def _plan(self, node: Node) -> LabelPlan:
        drivers = self._pools.drivers_on(node.name) if self._pools else None
        return plan_labels(self._rules, node, drivers, self._wall_clock())

    def _needs_patch(self, change: Change[Node]) -> bool:
        # Only the new node is judged. If someone reverts our patch and the two events coalesce,
        # old equals new, and comparing them would leave the node wrong for good.
        if change.new is None:
            return False
        plan = self._plan(change.new)
        return bool(plan.changes) or plan.review_in < math.inf

    async def _follow_slices(self, node_changes: ChangeChannel[Node]) -> None:
        """Have a node judged again when what we know of its DRA drivers changes."""
        pools, nodes = Pools(), self._nodes.objects
        async with self._slices.subscribe() as slice_changes:
            async for batch in slice_changes:
                touched = set[str]()
                for change in batch.changes:
                    touched |= pools.update(change.old, change.new)
                known = batch.status.is_current
                if known and not self._pools:
                    touched = set(nodes)
                self._pools, now = pools if known else None, trio.current_time()
                again = sorted(touched & nodes.keys())
                node_changes.publish(Change(name, nodes[name], nodes[name], now) for name in again)
