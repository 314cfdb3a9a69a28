"""KubeRay's RayCluster, RayJob and RayService."""

import sys
from collections.abc import Iterator
from typing import Any

from msgspec import field
from msgspec.structs import replace

from nodecensus.discovery.kube.pod_requests import Container, Port, Resources
from nodecensus.discovery.kube.pod_spec import WirePodSpec
from nodecensus.discovery.kube.wire import Wire
from nodecensus.discovery.workloads.additions import with_container, with_port
from nodecensus.discovery.workloads.built_in import JOB_NAME_LABELS
from nodecensus.discovery.workloads.roles import (
    Count,
    Lifetime,
    Role,
    Template,
    WorkloadSpec,
    WrittenMetadata,
)

# The default resources of the containers that the KubeRay operator adds.
_AUTOSCALER = Resources(limits={"cpu": "500m", "memory": "512Mi"})
_SUBMITTER = Resources({"cpu": "500m", "memory": "200Mi"}, {"cpu": "1", "memory": "1Gi"})
_METRICS = Port(8080, name="metrics")


class _Group(Wire):
    template: Template
    labels: dict[str, str] = field(default_factory=dict)
    resources: Any = None  # Ray's logical resources, which the Kubernetes scheduler doesn't see.
    replicas: Any = None  # Older manifests set this on the head group, where it has no effect.


class _Workers(_Group):
    group_name: str = ""
    replicas: Count = 0
    min_replicas: Count = 0
    max_replicas: Count = sys.maxsize
    num_of_hosts: Count = 1
    suspend: bool = False

    @property
    def pods(self) -> int:
        replicas = min(max(self.replicas, self.min_replicas), self.max_replicas)
        return 0 if self.suspend else replicas * self.num_of_hosts


class _AutoscalerOptions(Wire):
    resources: Resources = _AUTOSCALER


class RayClusterSpec(WorkloadSpec):
    head_group_spec: _Group
    worker_group_specs: tuple[_Workers, ...] = ()
    enable_in_tree_autoscaling: bool = False
    autoscaler_options: _AutoscalerOptions = field(default_factory=_AutoscalerOptions)

    @property
    def lifetime(self) -> Lifetime:
        """Only the head and each group's minimum have to run together."""
        has_more = any(group.replicas > group.min_replicas for group in self.worker_group_specs)
        return Lifetime.STAYS if has_more else Lifetime.TOGETHER

    def roles(self, metadata: WrittenMetadata) -> Iterator[Role]:
        def labels(group: _Group, node_type: str, name: str) -> dict[str, str]:
            own = {"cluster": metadata.name, "node-type": node_type, "group": name}
            added = {f"ray.io/{key}": value for key, value in own.items()}
            defaults = {
                "ray.io/is-ray-node": "yes",
                "ray.io/identifier": f"{metadata.name}-{node_type}",
                "app.kubernetes.io/name": "kuberay",
                "app.kubernetes.io/created-by": "kuberay-operator",
            }
            return defaults | group.template.metadata.labels | group.labels | added

        head = with_port(self.head_group_spec.template, _METRICS)
        if self.enable_in_tree_autoscaling:
            head = with_container(head, Container("autoscaler", self.autoscaler_options.resources))
        yield Role("head", head, 1, labels(self.head_group_spec, "head", "headgroup"))
        for spec in self.worker_group_specs:
            name = spec.group_name
            template = with_port(spec.template, _METRICS)
            yield Role(name, template, spec.pods, labels(spec, "worker", name))


class RayJobSpec(WorkloadSpec):
    ray_cluster_spec: RayClusterSpec | None = None
    # Selects an existing RayCluster to run on.
    cluster_selector: dict[str, str] = field(default_factory=dict)
    submission_mode: str = "K8sJobMode"
    submitter_pod_template: Template | None = None

    @property
    def lifetime(self) -> Lifetime:
        return self.ray_cluster_spec.lifetime if self.ray_cluster_spec else Lifetime.TOGETHER

    def roles(self, metadata: WrittenMetadata) -> Iterator[Role]:
        submitter = Container("submitter", _SUBMITTER)
        if self.ray_cluster_spec and not self.cluster_selector:
            head, *workers = self.ray_cluster_spec.roles(metadata)
            if self.submission_mode == "SidecarMode":
                head = replace(head, template=with_container(head.template, submitter))
            yield from (head, *workers)
        if self.submission_mode == "K8sJobMode":
            by_default = Template(WirePodSpec(containers=[submitter]))
            labels = dict.fromkeys(JOB_NAME_LABELS, metadata.name)
            yield Role("submitter", self.submitter_pod_template or by_default, 1, labels)


class RayServiceSpec(WorkloadSpec):
    ray_cluster_config: RayClusterSpec

    @property
    def lifetime(self) -> Lifetime:
        return self.ray_cluster_config.lifetime

    def roles(self, metadata: WrittenMetadata) -> Iterator[Role]:
        return self.ray_cluster_config.roles(metadata)
