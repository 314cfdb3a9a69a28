"""Imports trio-asyncio without changing how the host program's own asyncio behaves."""

import asyncio
import sys
import threading
import warnings
from typing import Any

_importing = threading.Lock()


class _HostPolicy:
    """Takes the place of the per-thread record of the loop policy in use outside trio.

    Left as it is, that record starts empty in every thread, and an empty one turns each later
    `asyncio.run`, even under uvloop's policy, into a slow loop backed by trio.
    """

    def __init__(self, policy: asyncio.AbstractEventLoopPolicy) -> None:
        self.policy = policy

    def __setattr__(self, name: str, policy: asyncio.AbstractEventLoopPolicy | None) -> None:
        super().__setattr__(name, policy or asyncio.DefaultEventLoopPolicy())


def import_trio_asyncio() -> Any:
    with _importing, warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*ChildWatcher", DeprecationWarning)
        host_uses_it = "trio_asyncio" in sys.modules
        import trio_asyncio

        if not host_uses_it:
            internals = trio_asyncio._loop
            internals._faked_policy = _HostPolicy(internals._original_policy)
    return trio_asyncio
