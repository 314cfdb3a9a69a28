"""Kubeflow's PyTorchJob, TFJob and MPIJob."""

from collections.abc import Iterator, Mapping

from msgspec import field

from nodecensus.discovery.causes.caveats import Unchecked
from nodecensus.discovery.kube.wire import Wire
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
        self, metadata: WrittenMetadata, specs: Mapping[str, _Replicas], workers_by_default: int = 1
    ) -> Iterator[Role]:
        unchecked = (Unchecked.KUBEFLOW_GANG,) if self.run_policy.scheduling_policy else ()
        for name, spec in specs.items():
            role = name.lower()
            labels = {f"{_PREFIX}/job-name": metadata.name, f"{_PREFIX}/replica-type": role}
            if isinstance(self, MpiJobSpec):
                labels[f"{_PREFIX}/job-role"] = role
            elif role in ("master", "chief"):
                labels[f"{_PREFIX}/job-role"] = "master"
            by_default = workers_by_default if role == "worker" else 1
            pods = by_default if spec.replicas is None else spec.replicas
            yield Role(name, spec.template, pods, labels, unchecked=unchecked)


class PyTorchJobSpec(_TrainingSpec):
    pytorch_replica_specs: dict[str, _Replicas]

    def roles(self, metadata: WrittenMetadata) -> Iterator[Role]:
        return self._roles(metadata, self.pytorch_replica_specs)


class TfJobSpec(_TrainingSpec):
    tf_replica_specs: dict[str, _Replicas]

    def roles(self, metadata: WrittenMetadata) -> Iterator[Role]:
        return self._roles(metadata, self.tf_replica_specs)


class MpiJobSpec(_TrainingSpec):
    mpi_replica_specs: dict[str, _Replicas]

    def roles(self, metadata: WrittenMetadata) -> Iterator[Role]:
        return self._roles(metadata, self.mpi_replica_specs, workers_by_default=0)
