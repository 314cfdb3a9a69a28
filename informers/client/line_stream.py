"""Reads a watch in a worker thread, and wakes trio only for the lines that can't wait.

Waking the event loop is most of what a heartbeat would cost.
"""

import contextlib
from collections import deque
from collections.abc import Callable, Iterator
from typing import Generic, Protocol, TypeVar

import trio

from nodecensus.errors import ClusterError

E = TypeVar("E")

Digest = Callable[[bytes], tuple[E, bool]]  # From a line to an event, and whether it is urgent.
Deliver = Callable[[list[E]], None]

LONGEST_WAIT = 1.0


async def in_worker_thread(read: Callable[[], E]) -> E:
    # With a limiter of its own, a read neither uses up nor waits for the host program's threads.
    limiter = trio.CapacityLimiter(1)
    return await trio.to_thread.run_sync(read, abandon_on_cancel=True, limiter=limiter)


class ByteSource(Protocol):
    def open(self) -> None: ...
    def lines(self) -> Iterator[bytes]: ...
    def interrupt(self) -> None: ...
    def close(self) -> None: ...


class LineStream(Generic[E]):
    """Calls `digest` in the thread and `deliver` in trio, keeping the order of the lines.

    The thread waits for each urgent delivery, so `digest` sees its effect. A stream that stays
    open and quiet delivers one empty batch, as a sign of life.
    """

    def __init__(self, source: ByteSource, digest: Digest[E], deliver: Deliver[E]) -> None:
        self._source, self._digest, self._deliver = source, digest, deliver
        self._waiting: deque[E] = deque()
        self._just_opened = self._abandoned = False

    async def run(self) -> None:
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._flush_now_and_then)
                fault = await in_worker_thread(self._read)
                nursery.cancel_scope.cancel()
        finally:
            self._abandoned = True
            self._source.interrupt()
        if self._waiting:
            self._hand_over()
        if fault:
            raise fault

    def _read(self) -> ClusterError | None:
        try:
            with contextlib.closing(self._source):
                self._source.open()
                self._just_opened = True
                if self._abandoned:  # While it opened, when there was nothing yet to interrupt.
                    return None
                for line in self._source.lines():
                    event, urgent = self._digest(line)
                    self._waiting.append(event)
                    if urgent:
                        trio.from_thread.run_sync(self._flush)
        except ClusterError as fault:
            return fault
        return None

    async def _flush_now_and_then(self) -> None:
        while True:
            await trio.sleep(LONGEST_WAIT)
            if self._waiting or self._just_opened:
                self._flush()

    def _flush(self) -> None:
        if not self._abandoned:
            self._hand_over()

    def _hand_over(self) -> None:
        self._just_opened = False
        self._deliver([self._waiting.popleft() for _ in range(len(self._waiting))])
