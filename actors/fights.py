"""Notices another writer that keeps undoing our labels."""

import msgspec
import trio
from cachetools import TTLCache

from nodecensus.discovery.labels import LabelPatch

ROUNDS_AT_FULL_SPEED = 8
_LONGEST_PAUSE = 60.0
_FORGET_AFTER = 300.0


class _Record(msgspec.Struct, frozen=True):
    written: LabelPatch
    rounds: int
    last_at: float


class Fights:
    """Counts, per node, the patches that repeat one of ours. Only time resets the count."""

    def __init__(self) -> None:
        self._records = TTLCache[str, _Record](100_000, _FORGET_AFTER, trio.current_time)

    def note(self, uid: str, patch: LabelPatch) -> bool:
        """Record a patch that the server took, and tell whether it starts a fight."""
        before = self._records.get(uid, _Record({}, 1, 0))
        rounds = before.rounds + _repeats(before, patch)
        self._records[uid] = _Record({**before.written, **patch}, rounds, trio.current_time())
        return before.rounds < ROUNDS_AT_FULL_SPEED <= rounds

    def pause_before(self, uid: str, patch: LabelPatch) -> float:
        """Return how much longer this patch should wait."""
        record = self._records.get(uid)
        if record is None or record.rounds < ROUNDS_AT_FULL_SPEED or not _repeats(record, patch):
            return 0
        pause = min(2.0 ** min(record.rounds - ROUNDS_AT_FULL_SPEED + 1, 10), _LONGEST_PAUSE)
        return max(record.last_at + pause - trio.current_time(), 0)


def _repeats(record: _Record, patch: LabelPatch) -> bool:
    return not record.written.items().isdisjoint(patch.items())
