"""A pod on its way through admission."""

import msgspec

from nodecensus.discovery.causes.caveats import Caveats
from nodecensus.discovery.kube.cluster import Cluster
from nodecensus.discovery.kube.pod_requests import Container
from nodecensus.discovery.kube.pod_spec import WirePodSpec
from nodecensus.discovery.kube.volumes import VolumeRequest


class AdmissionRequest(msgspec.Struct):
    spec: WirePodSpec  # `admit` makes it a copy, whose fields the steps may set.
    namespace: str
    cluster: Cluster
    caveats: Caveats
    adds_tolerations: bool | None = None  # None if the user hasn't said whether the cluster does.
    is_synthetic: bool = False  # From `--model`: what it doesn't say may be in the real pod.
    # What the steps find out.
    lacks_tolerations: bool = False  # It may be given some that we can't know.
    quota_charges: dict[str, dict[str, int]] = {}  # Thousandths, by ResourceQuota and resource.

    @property
    def containers(self) -> list[Container]:
        return [*self.spec.containers, *self.spec.init_containers]

    @property
    def own_volumes(self) -> list[VolumeRequest]:
        ephemeral = (volume.ephemeral for volume in self.spec.volumes if volume.ephemeral)
        return [volume.volume_claim_template.spec.slim() for volume in ephemeral]
