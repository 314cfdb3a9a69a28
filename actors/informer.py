"""The informer: keeps one kind's cache current through every fault."""

import logging
import math
import random

import msgspec
import trio

from nodecensus.errors import ClusterError
from nodecensus.informers.api import Api
from nodecensus.informers.cache import Cache, T
from nodecensus.informers.faults import LostPlaceError, UnreachableError, retry_delay, status_of
from nodecensus.informers.listing import list_objects
from nodecensus.informers.watching import watch_once

logger = logging.getLogger("nodecensus")

_LOOK_FOR_ABSENT_API_EVERY = 60.0
_SETTLED_AFTER = 10.0  # Working for this long resets the backoff.


class Timing(msgspec.Struct, frozen=True):
    watch_timeout: float = 45.0  # A silent connection is noticed about a tenth later.
    relist_period: float = 1800.0  # No watch reports an etcd that was restored to an older state.


async def informer(api: Api, cache: Cache[T], timing: Timing) -> None:
    relist_at, failures, reported = -math.inf, 0, set[object]()
    while True:
        started = trio.current_time()
        try:
            if started >= relist_at:
                # Sharing the unchanged objects keeps a relist from doubling our memory.
                listed = list_objects(api, cache.kind, lambda slim: cache.deduplicate(slim)[0])
                cache.replace(*await listed)
                relist_at = trio.current_time() + timing.relist_period * random.uniform(0.9, 1.1)
                started = trio.current_time()
            if cache.resource_version:
                with trio.move_on_at(relist_at):
                    await watch_once(api, cache, timing.watch_timeout)
            else:
                await trio.sleep(min(_LOOK_FOR_ABSENT_API_EVERY, timing.relist_period))
                relist_at = -math.inf
            failures = 0
            reported.clear()
        except ClusterError as fault:
            if not cache.status.fault and trio.current_time() - started > _SETTLED_AFTER:
                failures = 0
                reported.clear()
            failures += 1
            # An outage is when a restore may have happened, so it too ends in a list.
            if isinstance(fault, LostPlaceError | UnreachableError):
                relist_at = -math.inf
            _report(fault, reported)
            cache.fail(fault)
            await trio.sleep(retry_delay(fault, failures))


def _report(fault: ClusterError, reported: set[object]) -> None:
    """Warn once for each sort of fault in a spell of trouble. A lost place is routine."""
    sort = (type(fault), status_of(fault))
    routine = sort in reported or isinstance(fault, LostPlaceError)
    logger.log(logging.DEBUG if routine else logging.WARNING, "%s; retrying", fault)
    reported.add(sort)
