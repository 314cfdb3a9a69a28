"""What each file in `filters/` implements."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping

from nodecensus.discovery.accelerators.node_info import NodeState
from nodecensus.discovery.accelerators.offer import Units
from nodecensus.discovery.causes.caveats import Caveats
from nodecensus.discovery.kube.nodes import Node
from nodecensus.discovery.kube.pods import Pod
from nodecensus.discovery.scheduling.pod_info import PodInfo, Resident
from nodecensus.discovery.scheduling.rejection import Rejection, Rejections
from nodecensus.discovery.scheduling.trial import Trial

NODE_NAME = "metadata.name"  # As an anchor, it makes each node a domain of its own.


class Filter(ABC):
    """One rule, for one replica. Work that spans nodes belongs in `pre_filter`."""

    def __init__(self, replica: PodInfo, trial: Trial, caveats: Caveats) -> None:
        self.replica, self.trial, self.caveats = replica, trial, caveats
        # `pre_filter` sets these where they apply.
        self.one_at_a_time = False  # `room` is only a bound, so each replica is judged anew.
        self.hides_room = False  # Only trying shows how many replicas a node has room for.
        self.anchors: list[str] = []  # Labels, of whose values the first replica fixes one for all.
        self.couplings = 0  # Other ways in which a replica on one node takes room from another.

    def pre_filter(self) -> bool:
        """Runs once, as the scheduler's PreFilter does. Return False if the rule has no say.

        It may raise UnschedulableError, and so may `filter`.
        """
        return True

    @abstractmethod
    def filter(self, state: NodeState) -> Rejections:
        """Say why the node can't take one more replica. It has passed the filters before this."""

    def in_the_way(self, state: NodeState, rejection: Rejection) -> Iterable[Pod]:
        """Return the pods, on any node, whose leaving would help to lift its rejection."""
        return ()

    def room(self, state: NodeState) -> int:
        """Return how many replicas this rule allows on a node that it doesn't reject."""
        return sys.maxsize

    def units(self, state: NodeState) -> Mapping[str, Units]:
        """Return the units of each model that `reserve` would take."""
        return {}

    def reserve(self, state: NodeState) -> None:  # noqa: B027 - most rules have nothing to do.
        """Take in the trial what else a replica needs on this node, such as its devices."""

    def update_with_pod(self, resident: Resident, node: Node, change: int) -> None:  # noqa: B027
        """Note that so many of a pod have come to a node, or with a negative number have gone."""
