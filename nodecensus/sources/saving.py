"""Saves a cluster as a dump. Only the fields named here are kept, so that no secret is."""

import dataclasses
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec

from nodecensus.discovery.kube import kinds
from nodecensus.discovery.kube.kinds import KINDS, NODES, ApiKind
from nodecensus.discovery.kube.nodes import is_register
from nodecensus.discovery.kube.owners import places_pods
from nodecensus.discovery.kube.pods import (
    DO_NOT_DISRUPT,
    DO_NOT_EVICT,
    INDEX_FAILURES,
    MIRROR,
    SAFE_TO_EVICT,
)
from nodecensus.discovery.kube.storage import IS_DEFAULT_CLASS
from nodecensus.discovery.kube.volumes import SELECTED_NODE
from nodecensus.discovery.workloads.stored import fields_read
from nodecensus.errors import ClusterError, Unreadable
from nodecensus.informers.client.api import Api
from nodecensus.informers.client.faults import status_of
from nodecensus.informers.listing import list_objects
from nodecensus.sources.files.items import DUMP_API_VERSION, DUMP_KIND
from nodecensus.terminal import Progress

# A tree of the fields to keep. WHOLE keeps all of one, and `*` stands for any other key.
Shape = Mapping[str, "Shape | None"]
WHOLE = None


def _whole(names: str, **nested: Shape) -> Shape:
    return dict.fromkeys(names.split(), WHOLE) | nested


_METADATA = _whole(
    "name namespace uid resourceVersion creationTimestamp deletionTimestamp labels ownerReferences"
)
_CONDITIONS = _whole("type status reason")
_CONTAINERS = _whole(
    "name resources restartPolicy",
    restartPolicyRules=_whole("action"),
    ports=_whole("containerPort hostPort hostIP protocol"),
)
_CONTAINER_STATUSES = _whole("name resources allocatedResources")
_VOLUME_REQUEST = _whole("storageClassName accessModes resources volumeMode selector volumeName")
_VOLUMES = {
    "name": WHOLE,
    "persistentVolumeClaim": _whole("claimName"),
    "ephemeral": {"volumeClaimTemplate": {"spec": _VOLUME_REQUEST}},
    "*": {},
}
# Not the `config` of a claim or a class, which is opaque and may hold anything.
_CLAIM_SPEC: Shape = {"devices": _whole("requests constraints")}
_ANNOTATIONS = (
    IS_DEFAULT_CLASS,
    SELECTED_NODE,
    MIRROR,
    SAFE_TO_EVICT,
    DO_NOT_DISRUPT,
    DO_NOT_EVICT,
    INDEX_FAILURES,
)
_WORKLOAD_STATUS = _whole(
    "succeeded failed jobDeploymentStatus replicatedJobsStatus replicaStatuses",
    conditions=_CONDITIONS,
    state=_whole("phase"),
)
_SHAPES: dict[ApiKind[Any], Shape] = {  # Beside the metadata, which is all that the others need.
    NODES: {
        "spec": _whole("unschedulable taints"),
        "status": _whole("capacity allocatable", conditions=_CONDITIONS),
    },
    kinds.PODS: {
        "spec": _whole(
            "nodeName nodeSelector affinity tolerations topologySpreadConstraints priority "
            "priorityClassName preemptionPolicy schedulerName schedulingGates runtimeClassName "
            "overhead resources resourceClaims hostNetwork hostUsers activeDeadlineSeconds "
            "workloadRef schedulingGroup",
            containers=_CONTAINERS,
            initContainers=_CONTAINERS,
            volumes=_VOLUMES,
        ),
        "status": _whole(
            "phase nominatedNodeName resourceClaimStatuses extendedResourceClaimStatus startTime "
            "resources allocatedResources",
            conditions=_CONDITIONS,
            containerStatuses=_CONTAINER_STATUSES,
            initContainerStatuses=_CONTAINER_STATUSES,
        ),
    },
    kinds.SLICES: _whole("spec"),
    kinds.TAINT_RULES: _whole("spec"),
    kinds.CLAIMS: {
        "spec": _CLAIM_SPEC,
        "status": _whole(
            "reservedFor", allocation=_whole("nodeSelector", devices=_whole("results"))
        ),
    },
    kinds.CLAIM_TEMPLATES: {"spec": {"spec": _CLAIM_SPEC}},
    kinds.DEVICE_CLASSES: {"spec": _whole("selectors extendedResourceName")},
    kinds.QUOTAS: _whole("spec status"),
    kinds.LIMIT_RANGES: _whole("spec"),
    kinds.BUDGETS: {
        "spec": _whole("selector unhealthyPodEvictionPolicy"),
        "status": _whole("disruptionsAllowed currentHealthy desiredHealthy"),
    },
    kinds.PRIORITY_CLASSES: _whole("value globalDefault preemptionPolicy"),
    kinds.RUNTIME_CLASSES: _whole("overhead scheduling"),
    kinds.VOLUME_CLAIMS: {"spec": _VOLUME_REQUEST},
    kinds.VOLUMES: {
        "spec": _whole(
            "nodeAffinity storageClassName accessModes capacity volumeMode",
            claimRef=_whole("namespace name"),
            csi=_whole("driver"),
        ),
        "status": _whole("phase"),
    },
    kinds.STORAGE_CLASSES: _whole("provisioner volumeBindingMode allowedTopologies"),
    kinds.CSI_DRIVERS: {"spec": _whole("storageCapacity")},
    kinds.CSI_NODES: {"spec": {"drivers": _whole("name allocatable")}},
}


class SavedObject(msgspec.Struct, frozen=True):
    key: str
    json: bytes  # Without its apiVersion and kind.
    uid: str = ""
    resource_version: str = ""


class SavedCluster(msgspec.Struct):
    items: list[bytes] = []
    unavailable: dict[str, str] = {}  # The reason, by resource.
    warnings: list[str] = []

    def lines(self) -> Iterator[bytes]:
        """Yield a List, one item a line. Its first item says which kinds could not be read."""
        head = {"apiVersion": DUMP_API_VERSION, "kind": DUMP_KIND, "unavailable": self.unavailable}
        yield b'{"apiVersion": "v1", "items": [\n' + msgspec.json.encode(head)
        for item in self.items:
            yield b",\n" + item
        yield b'\n], "kind": "List"}\n'


async def save_cluster(api: Api, report: Progress) -> SavedCluster:
    saved = SavedCluster()
    for kind in KINDS:
        report(f"Reading {kind.resource}")
        try:
            saved.items += await _items(api, kind)
        except ClusterError as fault:
            if kind is NODES:
                raise
            saved.warnings.append(f"the dump will lack {kind.resource}: {fault}")
            # Not the error itself, which names the server and the user.
            status = f" (HTTP {status_of(fault)})" if status_of(fault) else ""
            reason = f"{kind.resource} could not be listed when the dump was made{status}"
            saved.unavailable[kind.resource] = reason
    return saved


async def _items(api: Api, kind: ApiKind[Any]) -> list[bytes]:
    def decode(json: bytes | msgspec.Raw) -> SavedObject:
        tree = msgspec.json.decode(json)
        key = "/".join(tree["metadata"].get(part, "") for part in ("namespace", "name"))
        return SavedObject(key, msgspec.json.encode(trimmed(kind, tree)))

    listing = await list_objects(api, dataclasses.replace(kind, model=SavedObject, decoder=decode))
    version = listing.api_version if listing else kind.versions[0]
    api_version = f"{kind.group}/{version}" if kind.group else version
    if listing is None or not listing.objects:
        return [
            msgspec.json.encode(
                {"apiVersion": api_version, "kind": f"{kind.name}List", "items": []}
            )
        ]
    opening = msgspec.json.encode({"apiVersion": api_version, "kind": kind.name})[:-1] + b","
    found = (each for each in listing.objects.values() if not isinstance(each, Unreadable))
    return [opening + each.json[1:] for each in found]


def trimmed(kind: ApiKind[Any], tree: Mapping[str, Any]) -> dict[str, Any]:
    kept: dict[str, Any] = _keep(tree, {"metadata": _METADATA, **_SHAPES.get(kind, {})})
    annotations = {
        key: value
        for key, value in tree["metadata"].get("annotations", {}).items()
        if key in _ANNOTATIONS or places_pods(key) or (kind is NODES and is_register(key))
    }
    if annotations:
        kept["metadata"]["annotations"] = annotations
    return kept | _of_workload(kind, tree) if kind in kinds.WORKLOADS else kept


def _of_workload(kind: ApiKind[Any], tree: Mapping[str, Any]) -> dict[str, Any]:
    stored = kind.decode(msgspec.json.encode(tree))
    if isinstance(stored, Unreadable):
        return {}
    status = _keep(tree.get("status", {}), _WORKLOAD_STATUS)
    for condition in status.get("conditions") or ():
        if condition.get("type") == "ReplicaFailure" and stored.failure:
            condition["message"] = stored.failure
    spec = _tidied(fields_read(kind, stored))
    return {"status": status} | ({"spec": spec} if spec else {})


def _tidied(tree: Any) -> Any:
    """Drop the fields that are unset, and a template's annotations that we don't read."""
    if isinstance(tree, list | tuple):
        return [_tidied(each) for each in tree]
    if not isinstance(tree, dict):
        return tree
    kept = {key: _tidied(value) for key, value in tree.items() if value is not None}
    if isinstance(annotations := kept.get("annotations"), dict):
        kept["annotations"] = {key: each for key, each in annotations.items() if places_pods(key)}
    return kept


def _keep(tree: Any, shape: Shape | None) -> Any:
    if shape is WHOLE:
        return tree
    if isinstance(tree, list):
        return [_keep(each, shape) for each in tree]
    if not isinstance(tree, dict):
        return None
    keys = tree if "*" in shape else [key for key in tree if key in shape]
    return {key: _keep(tree[key], shape.get(key, shape.get("*"))) for key in keys}
