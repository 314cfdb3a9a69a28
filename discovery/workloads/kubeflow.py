"""Kubeflow's PyTorchJob, TFJob and MPIJob."""

from collections.abc import Iterator, Mapping

from msgspec import field
from msgspec.structs import replace

from nodecensus.discovery.causes.caveats import Unchecked
from nodecensus.discovery.kube.pod_requests import Port
from nodecensus.discovery.kube.wire import Wire
from nodecensus.discovery.workloads.additions import with_port
from nodecensus.discovery.workloads.built_in import JOB_NAME_LABELS
from nodecensus.discovery.workloads.roles import (
    Count,
    Role,
    Template,
    WorkloadSpec,
    WrittenMetadata,
)

_PREFIX = "training.kubeflow.org"


class _Replicas(Wire):
    template: Template
    replicas: Count | None = None


class _RunPolicy(Wire):
    suspend: bool = False
    scheduling_policy: Wire | None = None


class _TrainingSpec(WorkloadSpec, kw_only=True):
    run_policy: _RunPolicy = field(default_factory=_RunPolicy)

    @property
    def is_suspended(self) -> bool:
        return self.run_policy.suspend

    def _roles(
        self,
        metadata: WrittenMetadata,
        specs: Mapping[str, _Replicas],
        operator: str,
        workers_by_default: int = 1,
    ) -> Iterator[Role]:
        unchecked = (Unchecked.KUBEFLOW_GANG,) if self.run_policy.scheduling_policy else ()
        for name, spec in specs.items():
            role = name.lower()
            labels = {f"{_PREFIX}/job-name": metadata.name, f"{_PREFIX}/replica-type": role}
            labels[f"{_PREFIX}/operator-name"] = operator
            if isinstance(self, MpiJobSpec):
                labels[f"{_PREFIX}/job-role"] = role
                if role == "launcher":  # The operator runs it as a Job.
                    labels |= dict.fromkeys(JOB_NAME_LABELS, f"{metadata.name}-launcher")
            elif role in ("master", "chief"):
                labels[f"{_PREFIX}/job-role"] = "master"
                labels[f"{_PREFIX}/replica-index"] = "0"
            by_default = workers_by_default if role == "worker" else 1
            pods = by_default if spec.replicas is None else spec.replicas
            yield Role(name, spec.template, pods, labels, unchecked=unchecked)


class PyTorchJobSpec(_TrainingSpec):
    pytorch_replica_specs: dict[str, _Replicas]

    def roles(self, metadata: WrittenMetadata) -> Iterator[Role]:
        for role in self._roles(metadata, self.pytorch_replica_specs, "pytorchjob-controller"):
            template = with_port(role.template, Port(23456, name="pytorchjob-port"), "pytorch")
            yield replace(role, template=template)


class TfJobSpec(_TrainingSpec):
    tf_replica_specs: dict[str, _Replicas]

    def roles(self, metadata: WrittenMetadata) -> Iterator[Role]:
        for role in self._roles(metadata, self.tf_replica_specs, "tfjob-controller"):
            template = with_port(role.template, Port(2222, name="tfjob-port"), "tensorflow")
            yield replace(role, template=template)


class MpiJobSpec(_TrainingSpec):
    mpi_replica_specs: dict[str, _Replicas]

    def roles(self, metadata: WrittenMetadata) -> Iterator[Role]:
        return self._roles(metadata, self.mpi_replica_specs, "mpi-operator", workers_by_default=0)
