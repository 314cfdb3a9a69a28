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
_ROUTINE_LOSSES = 2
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
                await _relist(api, cache)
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
            _report(fault, failures, reported)
            cache.fail(fault)
            await trio.sleep(retry_delay(fault, failures))


async def _relist(api: Api, cache: Cache[T]) -> None:
    started = trio.current_time()
    # Sharing the unchanged objects keeps a relist from doubling our memory.
    objects, version = await list_objects(api, cache.kind, lambda new: cache.deduplicate(new)[0])
    if cache.objects and not version:
        # More likely a gateway's page, or an older server in an upgrade, than the end of them all.
        raise ClusterError(
            f"cannot list {cache.kind.resource}: they are no longer served (HTTP 404)"
        )
    cache.replace(objects, version, started)


def _report(fault: ClusterError, failures: int, reported: set[object]) -> None:
    """Warn once for each sort of fault in a spell of trouble."""
    sort = (type(fault), status_of(fault))
    if sort in reported or (isinstance(fault, LostPlaceError) and failures <= _ROUTINE_LOSSES):
        logger.debug("%s; retrying", fault)
    else:
        logger.warning("%s; retrying", fault)
        reported.add(sort)
