"""Why a pod has to stay where it is."""

from typing import Literal, NamedTuple

# What `kubectl drain` would come to. It does harm where it evicts a pod that must not be evicted.
DrainOutcome = Literal["succeeds", "hangs", "leaves-pending", "does-harm", "unknown"]


class Obstacle(NamedTuple):
    reason: str
    on_drain: DrainOutcome
