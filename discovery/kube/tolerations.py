"""Tolerations, which pods have for node taints and DRA claims have for device taints."""

from collections.abc import Iterable

import msgspec

from nodecensus.discovery.kube.nodes import Taint
from nodecensus.discovery.kube.selector import Requirement


class Toleration(msgspec.Struct, frozen=True, rename="camel", gc=False):
    key: str = ""
    operator: str = "Equal"
    value: str = ""
    effect: str = ""

    def tolerates(self, taint: Taint) -> bool:
        if self.effect not in ("", taint.effect) or self.key not in ("", taint.key):
            return False
        if self.operator in ("", "Equal"):
            return self.value == taint.value
        if self.operator in ("Gt", "Lt"):
            comparison = Requirement(taint.key, self.operator, (self.value,))
            return comparison.matches({taint.key: taint.value})
        return self.operator == "Exists"


def untolerated(taints: Iterable[Taint], tolerations: tuple[Toleration, ...]) -> Taint | None:
    """Return the first NoSchedule or NoExecute taint that is not tolerated, or None."""
    for taint in taints:
        if taint.blocks_scheduling and not any(
            toleration.tolerates(taint) for toleration in tolerations
        ):
            return taint
    return None
