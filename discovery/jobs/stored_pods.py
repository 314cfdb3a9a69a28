"""Describes existing pods for the scheduler: pending pods, and the replacements of running ones."""

from collections.abc import Hashable, Iterable

from msgspec.structs import replace

from nodecensus.discovery.causes.caveats import Caveats
from nodecensus.discovery.jobs.admit import replica_of
from nodecensus.discovery.jobs.pod_sets import PodSet, PodSetRef, PodSets
from nodecensus.discovery.kube.cluster import Cluster
from nodecensus.discovery.kube.device_requests import ClaimSpec
from nodecensus.discovery.kube.kinds import CLAIMS, VOLUME_CLAIMS
from nodecensus.discovery.kube.pod_spec import PodClaim, PodSpec
from nodecensus.discovery.kube.pods import SHARE_MARKS, Pod
from nodecensus.discovery.scheduling.other_schedulers import note_marks
from nodecensus.discovery.scheduling.pod_info import PodInfo
from nodecensus.discovery.scheduling.trial import Trial
from nodecensus.discovery.workloads.roles import Lifetime


def job_of_pods(trial: Trial, pods: Iterable[Pod], lifetime: Lifetime = Lifetime.STAYS) -> PodSets:
    shapes: dict[Hashable, list[Pod]] = {}
    for pod in pods:
        shapes.setdefault(shape_of(trial, pod), []).append(pod)
    keys = frozenset(pod.key for alike in shapes.values() for pod in alike)
    caveats, pod_sets = Caveats(), []
    for number, [first, *others] in enumerate(shapes.values()):
        replica = replace(replica_of_pod(trial, first, caveats), stands_for=keys)
        ref = PodSetRef(number, "Pod", first.name)
        pod_sets.append(PodSet(ref, replica, 1 + len(others), lifetime=lifetime))
    return PodSets(trial, pod_sets, caveats)


def replica_of_pod(trial: Trial, pod: Pod, caveats: Caveats) -> PodInfo:
    spec, own_claims = _with_its_claims(trial.cluster, pod)
    replica = replica_of(spec, pod.namespace, pod.labels, trial.cluster, caveats)
    shares = {key: text for key, text in pod.marks if key in SHARE_MARKS}
    note_marks(shares, caveats)
    return replace(
        replica, stands_for=frozenset([pod.key]), own_claims=own_claims, shares_a_card=bool(shares)
    )


def shape_of(trial: Trial, pod: Pod) -> Hashable:
    """Return a key shared by pods that schedule alike. It ignores labels that no selector uses."""
    spec, own_claims = _with_its_claims(trial.cluster, pod)
    read = trial.derived(_keys_that_terms_read)
    labels = frozenset(value for value in pod.labels.items() if read and value[0] in read)
    names_objects = spec.claims or spec.volume_claims
    namespace = pod.namespace if read is not None or names_objects else None
    return spec, own_claims, labels, namespace, pod.nominated_node, pod.marks


def _keys_that_terms_read(cluster: Cluster) -> set[str] | None:
    """Return the label keys that pods' affinity and spread rules use, or None if there are none."""
    pods = (*cluster.bound_pods(), *cluster.waiting_pods.values())
    specs = {id(pod.spec): pod.spec for pod in pods}.values()
    terms = [term for spec in specs for term in (*spec.pod_affinity, *spec.pod_anti_affinity)]
    selectors = [term.selector for term in terms]
    selectors += [constraint.selector for spec in specs for constraint in spec.spread]
    if not selectors:
        return None
    return {requirement.key for selector in selectors for requirement in selector or ()}


def _with_its_claims(cluster: Cluster, pod: Pod) -> tuple[PodSpec, tuple[ClaimSpec, ...]]:
    """Return the pod's spec, and the specs of the generated claims that still need devices.

    A pending pod keeps its allocated claims and bound volumes. A pod that has a node is treated
    as if it were recreated, so it needs new ones.
    """
    spec, waits = pod.spec, pod.node is None
    if not pod.generated_claims and not spec.own_volumes:
        return spec, ()
    generated, claims, own_claims = dict(pod.generated_claims), [], []
    for claim in spec.claims:
        name = generated.get(claim.name, "")
        made = cluster.all(CLAIMS).get(f"{pod.namespace}/{name}")
        if made is None:
            claims.append(claim)
        elif waits and made.is_allocated:
            claims.append(PodClaim(claim.name, resource_claim_name=name))
        else:
            own_claims.append(made.spec)
    volume_claims, own_volumes = list(spec.volume_claims), []
    for volume in spec.own_volumes:
        stored = cluster.all(VOLUME_CLAIMS).get(f"{pod.key}-{volume.name}")
        if waits and stored and stored.volume:
            volume_claims.append(stored.name)
        else:
            own_volumes.append(volume)
    volumes = {"volume_claims": tuple(volume_claims), "own_volumes": tuple(own_volumes)}
    return replace(spec, claims=tuple(claims), **volumes), tuple(own_claims)
