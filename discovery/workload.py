"""What one replica asks of a node, from a manifest or as "N of model M"."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal, TypeVar

import msgspec
from msgspec import field

from nodecensus.discovery.frozen import FrozenDict
from nodecensus.discovery.objects import Taint
from nodecensus.discovery.pod_requests import PodResources, pod_requests
from nodecensus.discovery.selector import (
    Requirement,
    Selector,
    parse_selector,
    selector_from_labels,
)
from nodecensus.discovery.trees import as_text
from nodecensus.errors import InputError

T = TypeVar("T")
Manifest = Mapping[str, Any]
NodeSelector = str | Mapping[str, str] | None

WORKLOAD_KINDS = ("Pod", "Deployment", "StatefulSet", "ReplicaSet", "Job")
_NODE_INDEPENDENT_VOLUMES = {"configMap", "secret", "projected", "downwardAPI", "emptyDir"}
_HAMI_PARAMETERS = ("nvidia.com/gpumem", "nvidia.com/gpucores")


class Toleration(msgspec.Struct, frozen=True):
    key: str = ""
    operator: Literal["", "Equal", "Exists"] = "Equal"
    value: str = ""
    effect: Literal["", "NoSchedule", "PreferNoSchedule", "NoExecute"] = ""

    def tolerates(self, taint: Taint) -> bool:
        return (
            self.effect in ("", taint.effect)
            and self.key in ("", taint.key)
            and (self.operator == "Exists" or self.value == taint.value)
        )


class AffinityTerm(msgspec.Struct, frozen=True, rename="camel"):
    match_expressions: Selector = ()
    match_fields: Selector = ()


class Workload(msgspec.Struct, frozen=True):
    requests: Mapping[str, int] = FrozenDict()
    model: str = ""
    count: int = 0
    tolerations: tuple[Toleration, ...] = ()
    selector: Selector = ()
    affinity: tuple[AffinityTerm, ...] | None = None  # Any one term is enough.
    unchecked: tuple[str, ...] = ()
    namespace: str | None = None
    replicas: int = 1


class _Required(msgspec.Struct, rename="camel"):
    node_selector_terms: tuple[AffinityTerm, ...] = ()


class _NodeAffinity(msgspec.Struct):
    required: _Required | None = field(
        default=None, name="requiredDuringSchedulingIgnoredDuringExecution"
    )


class _Affinity(msgspec.Struct, rename="camel"):
    node_affinity: _NodeAffinity = field(default_factory=_NodeAffinity)


class _PodSpec(PodResources, rename="camel"):
    node_name: str = ""
    node_selector: dict[str, str] = field(default_factory=dict)
    affinity: _Affinity = field(default_factory=_Affinity)
    tolerations: tuple[Toleration, ...] = ()


class _Template(msgspec.Struct):
    spec: dict[str, Any]


class _ControllerSpec(msgspec.Struct, rename="camel"):
    template: _Template
    replicas: int = 1
    parallelism: int = 1
    completions: int | None = None
    volume_claim_templates: tuple[Any, ...] = ()


class _Metadata(msgspec.Struct):
    namespace: str | None = None


class _Object(msgspec.Struct):
    spec: dict[str, Any]
    metadata: _Metadata = field(default_factory=_Metadata)


def model_workload(
    model: str, count: int, tolerations: Iterable[Manifest], node_selector: NodeSelector
) -> Workload:
    check_number("the count of devices", count, at_least=1)
    if not model:
        raise InputError("the model's name is empty")
    if isinstance(node_selector, str):
        selector = parse_selector(node_selector, "node_selector")
    else:
        selector = selector_from_labels(node_selector or {})
    tolerated = _convert(as_text(list(tolerations)), tuple[Toleration, ...], "tolerations")
    return Workload(model=model, count=count, tolerations=tolerated, selector=selector)


def manifest_workload(manifest: Manifest) -> Workload:
    kind = manifest.get("kind") if isinstance(manifest, Mapping) else None
    if kind not in WORKLOAD_KINDS:
        raise InputError(f"expected the manifest of a {', '.join(WORKLOAD_KINDS)}, not {kind!r}")
    whole = _convert(as_text(manifest), _Object, kind)
    raw_spec, replicas, claims_volumes = whole.spec, 1, False
    if kind != "Pod":
        owner = _convert(whole.spec, _ControllerSpec, f"{kind} spec")
        raw_spec, claims_volumes = owner.template.spec, bool(owner.volume_claim_templates)
        at_once = min(owner.parallelism, owner.completions or owner.parallelism)
        replicas = at_once if kind == "Job" else owner.replicas
    spec = _convert(raw_spec, _PodSpec, "the pod's spec")
    if not spec.containers:
        raise InputError("the pod's spec has no containers")
    requests = pod_requests(spec)
    try:
        unchecked = tuple(_unchecked(raw_spec, requests, claims_volumes))
    except (AttributeError, TypeError):
        raise InputError("the pod's volumes or ports are not lists of objects") from None
    return Workload(
        requests=requests,
        tolerations=spec.tolerations,
        selector=selector_from_labels(spec.node_selector),
        affinity=_affinity(spec),
        unchecked=unchecked,
        namespace=whole.metadata.namespace,
        replicas=replicas,
    )


def check_number(what: str, number: object, at_least: int) -> None:
    if not isinstance(number, int) or number < at_least:
        raise InputError(f"{what} must be a whole number, {at_least} or more, not {number!r}")


def _affinity(spec: _PodSpec) -> tuple[AffinityTerm, ...] | None:
    if spec.node_name:
        return (
            AffinityTerm(match_fields=(Requirement("metadata.name", "In", (spec.node_name,)),)),
        )
    required = spec.affinity.node_affinity.required
    return None if required is None else required.node_selector_terms


def _unchecked(spec: Manifest, requests: Mapping[str, int], claims_volumes: bool) -> Iterator[str]:
    """Name what the scheduler or admission would look at, and we don't."""
    affinity = spec.get("affinity", {})
    if affinity.get("podAffinity"):
        yield "pod affinity"
    if affinity.get("podAntiAffinity"):
        yield "pod anti-affinity"
    if spec.get("topologySpreadConstraints"):
        yield "topology spread constraints"
    sources = {source for volume in spec.get("volumes", ()) for source in volume} - {"name"}
    if claims_volumes or sources - _NODE_INDEPENDENT_VOLUMES:
        yield "volumes"
    containers = (*spec["containers"], *spec.get("initContainers", ()))
    ports = [port for container in containers for port in container.get("ports", ())]
    on_host = str(spec.get("hostNetwork")).lower() == "true"
    if any(on_host or str(port.get("hostPort", 0)) != "0" for port in ports):
        yield "host ports"
    if spec.get("resourceClaims"):
        yield "DRA claims"
    if spec.get("schedulerName") not in (None, "", "default-scheduler"):
        yield f"the scheduler {spec['schedulerName']}"
    if any(resource.startswith(_HAMI_PARAMETERS) for resource in requests):
        yield "HAMi's scheduler, which reads nvidia.com/gpumem and gpucores"
    if spec.get("runtimeClassName"):
        yield f"the overhead and node selector of the RuntimeClass {spec['runtimeClassName']}"
    if spec.get("schedulingGates"):
        yield "scheduling gates"
    if spec.get("nodeName"):
        yield "nodeName, which bypasses the scheduler: only that node was tried"


def _convert(tree: object, shape: type[T], what: str) -> T:
    try:
        return msgspec.convert(tree, shape, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"{what}: {error}") from None
