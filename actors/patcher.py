"""The patcher: makes each node's labels right, at a bounded rate."""

import logging
import math
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from http import HTTPStatus

import msgspec
import trio
from cachetools import LRUCache, TTLCache

from nodecensus.actors.fights import Fights
from nodecensus.actors.label_writes import UNDONE, log_changes, took_effect
from nodecensus.actors.token_bucket import TokenBucket
from nodecensus.actors.work_queue import WorkQueue
from nodecensus.discovery.labels import LabelPatch, LabelPlan
from nodecensus.discovery.objects import Node
from nodecensus.errors import ClusterError
from nodecensus.informers.changes import ChangeChannel, Status
from nodecensus.informers.faults import LONGEST_BACKOFF, ApiError, is_refusal, retry_delay

logger = logging.getLogger("nodecensus")

Write = Callable[[Node, LabelPatch], Awaitable[Node | None]]
_Key = tuple[str, str]  # Name and uid: a node made again under its name starts afresh.

IN_FLIGHT = 16
RESULTS = ("success", "error", "gone", "undone", "dry_run")
_LONGEST_BACKOFF_WHEN_REFUSED = 60.0
_AWAIT_OWN_EVENT_FOR = 120.0  # Longer than it takes to notice and replace a silent watch.
_STALE_PAUSE = 0.5
_MOST_NODES = 100_000


class PatchSettings(msgspec.Struct, frozen=True):
    qps: float = 20
    burst: int = 30
    dry_run: bool = False


class PatchStats:
    """Outlives a patcher, which lasts only for one term as leader."""

    def __init__(self) -> None:
        self.results = Counter(dict.fromkeys(RESULTS, 0))
        self.fights = 0
        self.observe_latency: Callable[[float], None] = lambda _seconds: None


class Queued(msgspec.Struct, frozen=True):
    node: str
    wait_seconds: float
    failures: int
    last_error: str | None


class _Trouble(msgspec.Struct, frozen=True):
    failures: int = 0
    last_error: str | None = None


class _Written(msgspec.Struct, frozen=True):
    version: str
    at: float


class Patcher:
    """Level-triggered: it queues names, waits for a token, and only then reads the cache."""

    def __init__(
        self,
        nodes: Mapping[str, Node],
        plan: Callable[[Node], LabelPlan],
        write: Write,
        settings: PatchSettings,
        stats: PatchStats,
    ) -> None:
        self._nodes, self._plan, self._write = nodes, plan, write
        self._dry_run, self._stats = settings.dry_run, stats
        self._bucket = TokenBucket(settings.qps, settings.burst)
        self._queue = WorkQueue[_Key]()
        self._slots = trio.Semaphore(IN_FLIGHT)
        self._fights, self._status = Fights(), Status()
        self._seen_at: dict[_Key, float] = {}
        self._troubles: dict[_Key, _Trouble] = {}
        # The version that our last patch made. Until the cache has it, the node only looks wrong.
        self._written = TTLCache[_Key, _Written](
            _MOST_NODES, _AWAIT_OWN_EVENT_FOR, trio.current_time
        )
        self._rehearsed = LRUCache[_Key, LabelPatch](_MOST_NODES)

    async def run(self, changes: ChangeChannel[Node]) -> None:
        async with changes, trio.open_nursery() as nursery:
            nursery.start_soon(self._dispatch, nursery)
            async for batch in changes:
                if batch.status.lists != self._status.lists:
                    self._forget_writes(before=batch.status.listed_at)
                self._status = batch.status
                for change in batch.changes:
                    if change.new:
                        key = (change.key, change.new.uid)
                        self._seen_at.setdefault(key, change.seen_at)
                        self._queue.add(key)

    def depth(self) -> int:
        return len(self._queue)

    def queued(self) -> list[Queued]:
        return [
            Queued(key[0], round(wait, 3), trouble.failures, trouble.last_error)
            for key, wait in sorted(self._queue.waits().items())
            for trouble in [self._troubles.get(key, _Trouble())]
        ]

    def _forget_writes(self, before: float) -> None:
        """A list that began after a write is the truth, even at a lower version."""
        for key, written in list(self._written.items()):
            if written.at < before:
                self._written.pop(key, None)
                self._queue.add(key)

    async def _dispatch(self, nursery: trio.Nursery) -> None:
        while True:
            await self._slots.acquire()
            while (work := await self._next_patch()) is None:
                pass
            self._bucket.spend()
            nursery.start_soon(self._patch, *work)

    async def _next_patch(self) -> tuple[Node, LabelPlan] | None:
        name, uid = key = await self._queue.take()
        await self._bucket.wait()
        node = self._nodes.get(name)
        if node is None or node.uid != uid or _is_before(node, self._written.get(key)):
            self._finish(key)
            return None
        plan = self._plan(node)
        if plan.changes and self._dry_run:
            self._rehearse(node, plan)
        if not plan.changes or self._dry_run:
            self._finish(key, plan.review_in)
            return None
        if None in plan.patch.values() and not self._status.is_current:
            # The node may have gained its capacity meanwhile, and a removal evicts pods.
            self._troubles[key] = _Trouble(0, "no label is removed while the cache is stale")
            self._queue.hold(key, _STALE_PAUSE)
            return None
        if pause := self._fights.pause_before(uid, plan.patch):
            self._troubles[key] = _Trouble(0, "another writer keeps undoing the label")
            self._queue.hold(key, pause)
            return None
        return node, plan

    async def _patch(self, node: Node, plan: LabelPlan) -> None:
        key = (node.name, node.uid)
        try:
            reply = await self._write(node, plan.patch)
        except ClusterError as fault:
            self._retry(key, fault, "error")
            return
        finally:
            self._slots.release()
        if reply is None:
            self._stats.results["gone"] += 1
            self._finish(key)
            return
        if self._fights.note(node.uid, plan.patch):
            self._stats.fights += 1
            fields = {"node": node.name, "key": ",".join(plan.patch)}
            message = "fight: another writer keeps undoing our label, so we slow down on this node"
            logger.warning(message, extra={"fields": fields})
        if not took_effect(plan.patch, reply):
            self._retry(key, ClusterError(UNDONE), "undone")
            return
        self._written[key] = _Written(reply.resource_version, trio.current_time())
        self._stats.results["success"] += 1
        if key in self._seen_at:
            self._stats.observe_latency(trio.current_time() - self._seen_at[key])
        log_changes(node, plan)
        self._finish(key, plan.review_in)

    def _retry(self, key: _Key, fault: ClusterError, result: str) -> None:
        before = self._troubles.get(key, _Trouble())
        self._troubles[key] = trouble = _Trouble(before.failures + 1, str(fault))
        self._stats.results[result] += 1
        level = logging.DEBUG if before.last_error == trouble.last_error else logging.WARNING
        logger.log(level, "%s; retrying", fault, extra={"fields": {"node": key[0]}})
        if isinstance(fault, ApiError) and fault.status == HTTPStatus.TOO_MANY_REQUESTS:
            self._bucket.pause(fault.retry_after or 1)
        longest = _LONGEST_BACKOFF_WHEN_REFUSED if is_refusal(fault) else LONGEST_BACKOFF
        self._queue.hold(key, retry_delay(fault, trouble.failures, longest))

    def _rehearse(self, node: Node, plan: LabelPlan) -> None:
        """Log a patch once, although each heartbeat shows that it is still due."""
        if self._rehearsed.get((node.name, node.uid)) != plan.patch:
            self._rehearsed[node.name, node.uid] = plan.patch
            self._stats.results["dry_run"] += 1
            log_changes(node, plan, dry_run=True)

    def _finish(self, key: _Key, review_in: float = math.inf) -> None:
        self._seen_at.pop(key, None)
        self._troubles.pop(key, None)
        self._queue.done(key, review_in)


def _is_before(node: Node, written: _Written | None) -> bool:
    """Compare versions as the integers that they are; any others count as caught up."""
    cached, version = node.resource_version, written.version if written else ""
    return bool(version and (cached + version).isdecimal() and int(cached) < int(version))
