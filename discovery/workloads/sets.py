"""LeaderWorkerSet and JobSet, whose pods come in groups."""

from collections.abc import Iterator
from typing import Annotated

import msgspec

from nodecensus.discovery.causes.caveats import Unchecked
from nodecensus.discovery.kube.wire import Wire
from nodecensus.discovery.workloads.built_in import JOB_NAME_LABELS, JobTemplate
from nodecensus.discovery.workloads.roles import (
    Count,
    Groups,
    Role,
    Template,
    VolumeTemplate,
    WorkloadSpec,
    WrittenMetadata,
)

_LWS, _JOB_SET = "leaderworkerset.sigs.k8s.io", "jobset.sigs.k8s.io"


class _LeaderAndWorkers(Wire):
    worker_template: Template
    leader_template: Template | None = None
    size: Annotated[int, msgspec.Meta(ge=1)] = 1
    volume_claim_templates: tuple[VolumeTemplate, ...] = ()


class LeaderWorkerSetSpec(WorkloadSpec):
    leader_worker_template: _LeaderAndWorkers
    replicas: Count = 1

    def roles(self, metadata: WrittenMetadata) -> Iterator[Role]:
        group, labels = self.leader_worker_template, {f"{_LWS}/name": metadata.name}
        exclusive = metadata.annotations.get(f"{_LWS}/exclusive-topology")
        groups = Groups(self.replicas, f"{_LWS}/group-key", f"{_LWS}/group-index", "", exclusive)
        has_subgroups = f"{_LWS}/subgroup-exclusive-topology" in metadata.annotations
        unchecked = (Unchecked.SUBGROUPS,) if has_subgroups else ()
        leader = group.leader_template or group.worker_template
        for name, template, pods, own_labels in (
            ("leader", leader, 1, {f"{_LWS}/worker-index": "0"}),
            ("worker", group.worker_template, group.size - 1, {}),
        ):
            volumes = group.volume_claim_templates
            yield Role(name, template, pods, labels | own_labels, groups, volumes, None, unchecked)


class _Dependency(Wire):
    name: str = ""
    status: str = ""


class _ReplicatedJob(Wire):
    template: JobTemplate
    name: str = ""
    replicas: Count = 1
    group_name: str = "default"
    depends_on: tuple[_Dependency, ...] = ()


class JobSetSpec(WorkloadSpec):
    replicated_jobs: tuple[_ReplicatedJob, ...]
    volume_claim_policies: tuple[Wire, ...] = ()

    def roles(self, metadata: WrittenMetadata) -> Iterator[Role]:
        for replicated in self.replicated_jobs:
            job = replicated.template.spec
            annotations = metadata.annotations | replicated.template.metadata.annotations
            exclusive = annotations.get(f"alpha.{_JOB_SET}/exclusive-topology")
            unchecked = [Unchecked.JOB_SET_VOLUMES] if self.volume_claim_policies else []
            unchecked += job.unchecked
            if f"alpha.{_JOB_SET}/node-selector" in annotations:
                exclusive = None
                unchecked.append(Unchecked.JOB_SET_NODE_LABELS)
            yield Role(
                replicated.name,
                job.template,
                job.pods_at_once,
                labels={
                    f"{_JOB_SET}/jobset-name": metadata.name,
                    f"{_JOB_SET}/replicatedjob-name": replicated.name,
                    f"{_JOB_SET}/replicatedjob-replicas": str(replicated.replicas),
                    f"{_JOB_SET}/group-name": replicated.group_name,
                },
                groups=Groups(
                    replicated.replicas,
                    f"{_JOB_SET}/job-key",
                    f"{_JOB_SET}/job-index",
                    replicated.name,
                    exclusive,
                    excludes_other_namespaces=True,
                    # A Job's uid is not its name, but like the name it is unique to the Job.
                    name_labels=(
                        *JOB_NAME_LABELS,
                        "controller-uid",
                        "batch.kubernetes.io/controller-uid",
                    ),
                    priority_label=f"{_JOB_SET}/priority",
                ),
                unchecked=tuple(unchecked),
                after=tuple(
                    other.name for other in replicated.depends_on if other.status == "Complete"
                ),
            )
