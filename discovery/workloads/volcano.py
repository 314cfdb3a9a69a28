"""Volcano's Job."""

from collections.abc import Iterator

from msgspec.structs import replace

from nodecensus.discovery.causes.caveats import Unchecked
from nodecensus.discovery.kube.wire import Wire
from nodecensus.discovery.workloads.roles import (
    Count,
    Role,
    Template,
    WorkloadSpec,
    WrittenMetadata,
)


class _Task(Wire):
    template: Template
    name: str = ""
    replicas: Count = 0


class VolcanoJobSpec(WorkloadSpec):
    tasks: tuple[_Task, ...]
    scheduler_name: str = "volcano"
    queue: str = "default"
    priority_class_name: str = ""
    volumes: tuple[Wire, ...] = ()

    def roles(self, metadata: WrittenMetadata) -> Iterator[Role]:
        unchecked = (Unchecked.VOLCANO_VOLUMES,) if self.volumes else ()
        for number, task in enumerate(self.tasks):
            name, own = task.name or f"default{number}", task.template.spec
            spec = replace(
                own,
                scheduler_name=own.scheduler_name or self.scheduler_name,
                priority_class_name=own.priority_class_name or self.priority_class_name,
            )
            labels = {
                "volcano.sh/job-name": metadata.name,
                "volcano.sh/task-spec": name,
                "volcano.sh/job-namespace": metadata.namespace,
                "volcano.sh/queue-name": self.queue,
            }
            template = replace(task.template, spec=spec)
            yield Role(name, template, task.replicas, labels, unchecked=unchecked)
