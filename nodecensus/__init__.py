"""Labels Kubernetes nodes from their accelerator capacity, and serves their inventory.

The names in `__all__` are the public API. The modules behind them are not.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nodecensus.api import Discovery, open_discovery
    from nodecensus.blocking import BlockingDiscovery, connect
    from nodecensus.discovery.fit import Fit
    from nodecensus.discovery.grants import Grant, Limiter, Request
    from nodecensus.discovery.inventory import Accelerator, NodeInfo
    from nodecensus.discovery.snapshot import Snapshot
    from nodecensus.discovery.totals import ModelSummary, Summary, TenantShare
    from nodecensus.errors import ClusterError, InputError, NodecensusError, UnknownUsageError
    from nodecensus.files.dumps import load
    from nodecensus.protocols import CapacityDiscovery, FullDiscovery, NodeDiscovery, UsageDiscovery

__all__ = [
    "Accelerator",
    "BlockingDiscovery",
    "CapacityDiscovery",
    "ClusterError",
    "Discovery",
    "Fit",
    "FullDiscovery",
    "Grant",
    "InputError",
    "Limiter",
    "ModelSummary",
    "NodeDiscovery",
    "NodeInfo",
    "NodecensusError",
    "Request",
    "Snapshot",
    "Summary",
    "TenantShare",
    "UnknownUsageError",
    "UsageDiscovery",
    "connect",
    "load",
    "open_discovery",
]

# Imported on use, so that `--help` and work on saved files pay for neither trio nor kubernetes.
_HOMES = {
    "api": ("Discovery", "open_discovery"),
    "blocking": ("BlockingDiscovery", "connect"),
    "discovery.fit": ("Fit",),
    "discovery.grants": ("Grant", "Limiter", "Request"),
    "discovery.inventory": ("Accelerator", "NodeInfo"),
    "discovery.snapshot": ("Snapshot",),
    "discovery.totals": ("ModelSummary", "Summary", "TenantShare"),
    "errors": ("ClusterError", "InputError", "NodecensusError", "UnknownUsageError"),
    "files.dumps": ("load",),
    "protocols": ("CapacityDiscovery", "FullDiscovery", "NodeDiscovery", "UsageDiscovery"),
}

if not TYPE_CHECKING:  # Or a caller's type checker would accept any misspelt name.

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"nodecensus.{home}"), name)
        raise AttributeError(f"module 'nodecensus' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
