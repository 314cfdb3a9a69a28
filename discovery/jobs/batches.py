"""From a file's workloads, or a sketch of a replica, to pods as the scheduler would get them."""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from nodecensus.discovery.causes.caveats import Assumed, Caveats, Unchecked, Undecided
from nodecensus.discovery.causes.facts import Own
from nodecensus.discovery.cluster_state import ClusterState
from nodecensus.discovery.jobs import controllers
from nodecensus.discovery.jobs.creation import id_of, trial_with
from nodecensus.discovery.jobs.pod_sets import PodSet, PodSetRef, PodSets
from nodecensus.discovery.kube.cluster import Cluster
from nodecensus.discovery.kube.kinds import CLAIM_TEMPLATES, CLAIMS, DEVICE_CLASSES, VOLUME_CLAIMS
from nodecensus.discovery.kube.pod_requests import Container, Resources
from nodecensus.discovery.kube.pod_spec import PodSpec, WirePodSpec, slim_pod_spec
from nodecensus.discovery.kube.quantity import format_amount, is_extended
from nodecensus.discovery.scheduling import other_schedulers
from nodecensus.discovery.scheduling.admission import admit, priority
from nodecensus.discovery.scheduling.admission.request import AdmissionRequest
from nodecensus.discovery.scheduling.pod_info import PodInfo
from nodecensus.discovery.scheduling.rejection import Refusal, RefusedError
from nodecensus.discovery.scheduling.trial import Effort, Trial
from nodecensus.discovery.workloads.roles import Role
from nodecensus.discovery.workloads.submission import Submission, Workload

_IMPLICIT_CLASS = "deviceclass.resource.kubernetes.io/"  # Each class has such a resource name.


def job_of_synthetic_pod(
    cluster_state: ClusterState,
    replica: PodInfo,
    replicas: int,
    namespace: str | None,
    effort: Effort | None = None,
) -> PodSets:
    caveats = Caveats()
    replica = admitted_synthetic_pod(cluster_state, replica, namespace, caveats)
    return PodSets(
        Trial(cluster_state, effort), [PodSet(PodSetRef(0, "", "", ""), replica, replicas)], caveats
    )


def admitted_synthetic_pod(
    cluster_state: ClusterState, replica: PodInfo, namespace: str | None, caveats: Caveats
) -> PodInfo:
    """Without a namespace only the default PriorityClass applies, which is the cluster's."""
    if namespace is None:
        pod = AdmissionRequest(
            WirePodSpec(), cluster_state.default_namespace, cluster_state.cluster, caveats
        )
        priority.resolve(pod)
        default = slim_pod_spec(pod.spec, {})
        ranked = replace(replica.spec, priority=default.priority, may_preempt=default.may_preempt)
        return replace(replica, spec=ranked, namespace=cluster_state.default_namespace)
    pool = cluster_state.config.tenant(namespace).pool()
    requests = {name: format_amount(name, each) for name, each in replica.spec.requests.items()}
    spec = WirePodSpec(containers=[Container(resources=Resources(limits=requests))])
    pod = AdmissionRequest(spec, namespace, cluster_state.cluster, caveats, is_synthetic=True)
    admit(pod)
    admitted = slim_pod_spec(pod.spec, {})
    return replace(
        replica,
        spec=replace(
            admitted, tolerations=replica.spec.tolerations, node_selector=replica.spec.node_selector
        ),
        namespace=namespace,
        tenant=namespace,
        tenant_pool=pool,
        quota_charges=pod.quota_charges,
    )


def job_of_submission(
    cluster_state: ClusterState,
    submission: Submission,
    adds_tolerations: bool | None = None,
    effort: Effort | None = None,
) -> PodSets:
    reader = _Reader(cluster_state, submission, adds_tolerations, effort)
    roles = [(workload, role) for workload in submission.workloads for role in workload.roles]
    pod_sets = [
        pod_set for number, each in enumerate(roles) for pod_set in reader.pod_sets(number, *each)
    ]
    for workload in submission.opaque:
        reader.caveats.add(Unchecked.OPAQUE_WORKLOAD, workload=Own(workload))
    return PodSets(reader.trial, pod_sets, reader.caveats)


def replica_of(
    spec: PodSpec,
    namespace: str,
    labels: Mapping[str, str],
    cluster: Cluster,
    caveats: Caveats,
) -> PodInfo:
    """For a pod that has passed admission."""
    spec = other_schedulers.as_kube_scheduler_sees(spec, cluster, caveats)
    classes = _device_classes(spec, cluster, caveats)
    return PodInfo(spec, namespace=namespace, labels=labels, device_classes=classes)


class _Reader:
    def __init__(
        self,
        cluster_state: ClusterState,
        submission: Submission,
        adds_tolerations: bool | None,
        effort: Effort | None,
    ) -> None:
        self.trial, self._refusals = trial_with(cluster_state, submission, effort)
        self.caveats = Caveats()
        self._submission, self._adds_tolerations = submission, adds_tolerations

    def pod_sets(self, number: int, workload: Workload, role: Role) -> Iterator[PodSet]:
        ref = PodSetRef(number, workload.kind.name, workload.metadata.name, role.name)
        caveats = self.caveats if role.total else Caveats()
        _note_controller(workload, role, caveats)
        has_affinity = any(
            each.template.spec.affinity.pod_affinity.required for each in workload.roles
        )
        for spec, count in controllers.specs_of(workload, role, self.trial.cluster):
            pod, refusal = self._admitted(workload, spec, caveats)
            for group in controllers.groups_of(workload, role):
                replica = self._replica(pod, role, group)
                if role.groups and group.number is not None:
                    gang = id(workload), role.groups.name, group.number
                    yield PodSet(ref, replica, count, refusal, gang)
                else:
                    total = count * (role.groups.count if role.groups else 1)
                    yield PodSet(
                        ref, replica, total, refusal, id(workload) if has_affinity else None
                    )

    def _admitted(
        self, workload: Workload, spec: WirePodSpec, caveats: Caveats
    ) -> tuple[AdmissionRequest, Refusal | None]:
        namespace, cluster = workload.metadata.namespace, self.trial.cluster
        claims = []
        for claim in spec.resource_claims:
            key = f"{namespace}/{claim.resource_claim_template_name}"
            is_stored = key in cluster.all(CLAIM_TEMPLATES)
            if key in self._submission.operators_templates and not is_stored:
                caveats.add(Unchecked.OPERATORS_TEMPLATE, key=Own(key))
            else:
                claims.append(claim)
        spec = replace(spec, resource_claims=tuple(claims))
        pod = AdmissionRequest(spec, namespace, cluster, caveats, self._adds_tolerations)
        try:
            admit(pod)
        except RefusedError as error:
            return pod, error.refusal
        volumes = (each.persistent_volume_claim for each in spec.volumes)
        needed = [
            id_of(workload),
            *((CLAIMS.name, f"{namespace}/{each.resource_claim_name}") for each in claims),
            *((VOLUME_CLAIMS.name, f"{namespace}/{each.claim_name}") for each in volumes if each),
        ]
        return pod, next(filter(None, map(self._refusals.get, needed)), None)

    def _replica(self, pod: AdmissionRequest, role: Role, group: controllers.Group) -> PodInfo:
        spec = slim_pod_spec(pod.spec, group.labels)
        spec = controllers.with_exclusive_topology(spec, role.groups, group)
        return replace(
            replica_of(spec, pod.namespace, group.labels, self.trial.cluster, pod.caveats),
            node_name=pod.spec.node_name or None,
            tenant=pod.namespace,
            tenant_pool=self.trial.config.tenant(pod.namespace).pool(),
            quota_charges=pod.quota_charges,
            lacks_tolerations=pod.lacks_tolerations,
        )


def _note_controller(workload: Workload, role: Role, caveats: Caveats) -> None:
    for code in role.unchecked:
        caveats.add(code)
    for metadata in (workload.metadata, role.template.metadata):
        other_schedulers.note_marks(metadata.labels | metadata.annotations, caveats)
    if role.template.spec.node_name:
        caveats.add(Unchecked.NODE_NAME)
    if workload.is_suspended:
        caveats.add(Assumed.RESUMED, workload=Own(str(workload)))
    if workload.runs_in_stages:
        caveats.add(Undecided.STAGES, workload=Own(str(workload)))


def _device_classes(spec: PodSpec, cluster: Cluster, caveats: Caveats) -> dict[str, str]:
    """Return the class through which DRA serves each extended resource. The newest one counts."""
    found = {}
    resources = list(filter(is_extended, spec.requests))
    for each in sorted(cluster.all(DEVICE_CLASSES).values(), key=lambda each: each.created):
        for name in (each.extended_resource, _IMPLICIT_CLASS + each.name):
            if name in resources:
                found[name] = each.name
    if resources and cluster.slices_by_node and (why := cluster.why_unknown(DEVICE_CLASSES)):
        caveats.add(Undecided.DRA_RESOURCES, resources=Own(tuple(resources)), why=why)
    return found
