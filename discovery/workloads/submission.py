"""All that a file would create: its workloads, and the claims and classes that come with them."""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from nodecensus.discovery.basics.spelling import listed
from nodecensus.discovery.basics.trees import convert
from nodecensus.discovery.config import check_namespace
from nodecensus.discovery.kube import kinds
from nodecensus.discovery.kube.device_requests import WireClaimSpec, WireTemplateSpec
from nodecensus.discovery.kube.kinds import ApiKind
from nodecensus.discovery.kube.volumes import WireVolumeClaimSpec
from nodecensus.discovery.kube.wire import Wire
from nodecensus.discovery.workload_rows import WorkloadRow
from nodecensus.discovery.workloads.built_in import ReplicaSetSpec
from nodecensus.discovery.workloads.client_models import Manifest, as_manifests
from nodecensus.discovery.workloads.near_misses import refuse_near_misses
from nodecensus.discovery.workloads.roles import (
    Lifetime,
    Role,
    Template,
    WorkloadSpec,
    WrittenMetadata,
)
from nodecensus.discovery.workloads.table import (
    OPAQUE_KINDS,
    WORKLOAD_KINDS,
    WorkloadKind,
    workload_kind,
)
from nodecensus.discovery.workloads.validation import check_pod_spec
from nodecensus.errors import InputError

MOST_TEMPLATES = 500

# Objects of these kinds in the file are treated as if they existed in the cluster. Each value is
# the type that the object's spec is checked against for typos, or None for no check.
_CREATED: dict[ApiKind[Any], type | None] = {
    kinds.CLAIMS: WireClaimSpec,
    kinds.CLAIM_TEMPLATES: WireTemplateSpec,
    kinds.VOLUME_CLAIMS: WireVolumeClaimSpec,
    **dict.fromkeys((kinds.VOLUMES, kinds.STORAGE_CLASSES, kinds.DEVICE_CLASSES, kinds.NAMESPACES)),
    **dict.fromkeys((kinds.PRIORITY_CLASSES, kinds.RUNTIME_CLASSES)),
    **dict.fromkeys((kinds.QUOTAS, kinds.LIMIT_RANGES)),
}
_MAKE_NO_PODS = ("CustomResourceDefinition", "ServingRuntime", "TrainingRuntime", "PodTemplate")


class _Channel(Wire):
    resource_claim_template: WrittenMetadata


class _ComputeDomainSpec(Wire):
    channel: _Channel


class Workload(msgspec.Struct, frozen=True):
    kind: WorkloadKind
    metadata: WrittenMetadata  # With its namespace filled in.
    roles: tuple[Role, ...]
    is_suspended: bool = False
    lifetime: Lifetime = Lifetime.STAYS
    is_stored: bool = False
    job_metadata: WrittenMetadata | None = None  # See `WorkloadSpec.job_metadata`.

    def __str__(self) -> str:
        return f"{self.kind.name} {self.metadata.name}".strip()


class Submission(msgspec.Struct):
    workloads: list[Workload] = []
    created: list[tuple[ApiKind[Any], Any]] = []
    opaque: list[str] = []  # Objects that make pods which we can't work out.
    operators_templates: set[str] = set()  # ResourceClaimTemplates that an operator will make.


def read_submission(
    given: object,
    namespace: str | None = None,
    default_namespace: str = "default",
    replicas: int | None = None,
    rows: tuple[WorkloadRow, ...] | None = (),
) -> Submission:
    """Read manifests into a Submission.

    `namespace` overrides every manifest's namespace. `replicas` overrides the replica count, and
    requires that there is only one workload.
    """
    submission = Submission()
    for manifest in _unlisted(as_manifests(given)):
        kind = str(manifest.get("kind", ""))
        metadata = convert(manifest.get("metadata", {}), WrittenMetadata, f"{kind} metadata")
        metadata.namespace = namespace or metadata.namespace or default_namespace
        try:
            _add(submission, kind, metadata, manifest)
        except InputError as error:
            raise InputError(f"{f'{kind} {metadata.name}'.strip()}: {error}") from None
    if not submission.workloads:
        known = ", ".join(dict.fromkeys(kind.name for kind in WORKLOAD_KINDS))
        problem = "there is no workload"
        if submission.opaque:
            problem = f"the pods of {listed(submission.opaque)} can't be worked out from it"
        raise InputError(f"{problem}; the kinds that can be placed are {known}")
    if replicas is not None:
        submission.workloads = [_scaled(submission.workloads, replicas)]
    return submission


def _unlisted(manifests: Iterable[Manifest]) -> Iterator[Manifest]:
    for manifest in manifests:
        kind, items = str(manifest.get("kind", "")), manifest.get("items")
        if kind.endswith("List") and isinstance(items, list):
            of_items = {"kind": kind.removesuffix("List")}
            yield from _unlisted(of_items | dict(item) for item in as_manifests(items))
        else:
            yield manifest


def _add(submission: Submission, name: str, metadata: WrittenMetadata, manifest: Manifest) -> None:
    version = manifest.get("apiVersion")
    group = None if version is None else str(version).rpartition("/")[0]
    created = [kind for kind in _CREATED if kind.name == name and group in (None, kind.group)]
    if kind := workload_kind(name, group):
        submission.workloads.append(_workload(kind, metadata, manifest))
        if sum(len(workload.roles) for workload in submission.workloads) > MOST_TEMPLATES:
            raise InputError(f"there are more pod templates than the limit of {MOST_TEMPLATES}")
    elif created:
        submission.created.append((created[0], _created(created[0], metadata, manifest)))
    elif (group, name) == ("resource.nvidia.com", "ComputeDomain"):
        channel = convert(manifest.get("spec"), _ComputeDomainSpec, "spec").channel
        template = channel.resource_claim_template.name
        submission.operators_templates.add(f"{metadata.namespace}/{template}")
    elif name in OPAQUE_KINDS.get(group or "", ()) or (
        not name.endswith(_MAKE_NO_PODS) and _has_containers(manifest)
    ):
        submission.opaque.append(f"{name} {metadata.name}".strip())


def _workload(kind: WorkloadKind, metadata: WrittenMetadata, manifest: Manifest) -> Workload:
    check_namespace(metadata.namespace)
    refuse_near_misses(manifest.get("metadata"), WrittenMetadata, "metadata")
    if kind.name == "Pod":
        refuse_near_misses(manifest, Template, "")
        spec: WorkloadSpec = ReplicaSetSpec(convert(manifest, Template, "its manifest"))
    else:
        refuse_near_misses(manifest.get("spec"), kind.spec, "spec")
        spec = convert(manifest.get("spec"), kind.spec, "spec")
    roles = tuple(spec.roles(metadata))
    if not roles:
        raise InputError("it has no pod template")
    for role in roles:
        check_pod_spec(role.template.spec)
    return Workload(
        kind, metadata, roles, spec.is_suspended, spec.lifetime, job_metadata=spec.job_metadata
    )


def _created(kind: ApiKind[Any], metadata: WrittenMetadata, manifest: Manifest) -> Any:
    refuse_near_misses(manifest.get("spec"), _CREATED[kind], "spec")
    placed = {**manifest.get("metadata", {}), "namespace": metadata.namespace}
    try:
        found = kind.decode_or_raise(msgspec.json.encode({**manifest, "metadata": placed}))
    except (TypeError, UnicodeError) as error:
        raise InputError(f"it holds a value that JSON can't: {error}") from None
    return replace(found, is_new=True) if kind is kinds.VOLUME_CLAIMS else found


def _has_containers(tree: object) -> bool:
    if isinstance(tree, dict):
        resources = tree.get("resources")
        asks = isinstance(resources, dict) and "limits" in resources
        return asks or "containers" in tree or any(map(_has_containers, tree.values()))
    return isinstance(tree, list) and any(map(_has_containers, tree))


def _scaled(workloads: list[Workload], replicas: int) -> Workload:
    if len(workloads) > 1:
        raise InputError(f"replicas can't be given for {len(workloads)} workloads; edit the file")
    [workload] = workloads
    if not workload.kind.has_one_count:
        raise InputError(f"a {workload.kind.name} has no one count of replicas; edit the file")
    roles = (
        replace(role, groups=replace(role.groups, count=replicas))
        if role.groups
        else replace(role, pods=replicas)
        for role in workload.roles
    )
    return replace(workload, roles=tuple(roles))
