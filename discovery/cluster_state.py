"""A Cluster with all that is derived from it. A Snapshot is its public face."""

from collections.abc import Callable, Mapping

import msgspec

from nodecensus.discovery.accelerators.node_info import NodeState
from nodecensus.discovery.accelerators.rows import UnitKind
from nodecensus.discovery.config import Config
from nodecensus.discovery.kube.cluster import Cluster
from nodecensus.discovery.kube.kinds import Kinds


class AllocatedTotals(msgspec.Struct, frozen=True):
    """The units in use on every node, even those that a selector hides."""

    by_model: Mapping[str, int]
    by_namespace: Mapping[tuple[str, str, UnitKind], int]  # And by model and kind.
    partly_unknown: frozenset[str]  # The models of the nodes whose usage is left out.


class ClusterState(msgspec.Struct, frozen=True):
    cluster: Cluster
    config: Config
    states: Mapping[str, NodeState]  # Of every node, with or without accelerators.
    selected: Mapping[str, NodeState]  # Those that the node selector takes.
    allocated: AllocatedTotals
    why_usage_is_unknown: str | None  # On all nodes. Each NodeState tells of its own.
    default_namespace: str = "default"  # Where kubectl would create a manifest that names none.


# Names the kinds that a question depends on, and that are unread.
RequiredKinds = Callable[[ClusterState], Kinds]
