"""Makes a Snapshot whose answers and warnings name no pod, workload or namespace.

Warnings are regenerated instead of filtered, since an error from the API server or from a
decoder can quote any name.
"""

import dataclasses

from msgspec.structs import replace

from nodecensus.discovery import coverage_warnings
from nodecensus.discovery.cluster_state import ClusterState
from nodecensus.discovery.kube.cluster import Cluster
from nodecensus.discovery.kube.coverage import Coverage, Known, Unavailable
from nodecensus.discovery.snapshot import Snapshot, state_of

_OTHER_WARNINGS = "the server has further warnings, which may hold names; they are in its log"


def redact(snapshot: Snapshot) -> Snapshot:
    cluster_state = state_of(snapshot)
    has_dra = any(offer.dra for state in cluster_state.states.values() for offer in state.offers)
    # Keep the keys of unreadable objects, since they show which answers are affected.
    cluster = _without_reasons(cluster_state.cluster, keeps_keys=True)
    warnings = _gap_warnings(
        cluster_state, _without_reasons(cluster_state.cluster, keeps_keys=False), has_dra
    )
    if set(snapshot.warnings).difference(
        _gap_warnings(cluster_state, cluster_state.cluster, has_dra)
    ):
        warnings.append(_OTHER_WARNINGS)
    why_unknown = coverage_warnings.why_usage_is_unknown(cluster, has_dra)
    return dataclasses.replace(
        snapshot,
        warnings=tuple(warnings),
        _shows_names=False,
        _state=replace(cluster_state, cluster=cluster, why_usage_is_unknown=why_unknown),
    )


def _gap_warnings(cluster_state: ClusterState, cluster: Cluster, has_dra: bool) -> list[str]:
    unknown_on = [name for name, state in cluster_state.states.items() if not state.usage_is_known]
    why_unknown = coverage_warnings.why_usage_is_unknown(cluster, has_dra)
    return list(coverage_warnings.gap_warnings(cluster, why_unknown, unknown_on, has_dra))


def _without_reasons(cluster: Cluster, keeps_keys: bool) -> Cluster:
    def plain(resource: str, coverage: Coverage) -> Coverage:
        if isinstance(coverage, Unavailable):
            return Unavailable(f"the server can't read {resource}")
        if isinstance(coverage, Known) and not keeps_keys:
            hidden = {"key": "(name hidden)", "reason": "the server's log says why"}
            return replace(
                coverage,
                skipped=tuple(unreadable._replace(**hidden) for unreadable in coverage.skipped),
            )
        return coverage

    coverage = {resource: plain(resource, known) for resource, known in cluster.coverage.items()}
    return replace(cluster, coverage=coverage)
