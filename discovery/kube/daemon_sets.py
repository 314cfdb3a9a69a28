"""DaemonSets, of which we read only which nodes their pods may run on."""

from msgspec import field

from nodecensus.discovery.kube.affinity import WireAffinity
from nodecensus.discovery.kube.pod_spec import PodSpec, WirePodSpec, slim_pod_spec
from nodecensus.discovery.kube.tolerations import Toleration
from nodecensus.discovery.kube.wire import Metadata, Stored, Wire


class DaemonSet(Stored, frozen=True):
    spec: PodSpec


class _PodSpec(Wire):
    node_selector: dict[str, str] = field(default_factory=dict)
    affinity: WireAffinity = field(default_factory=WireAffinity)
    tolerations: tuple[Toleration, ...] = ()


class _Template(Wire):
    spec: _PodSpec = field(default_factory=_PodSpec)


class _Spec(Wire):
    template: _Template = field(default_factory=_Template)


class WireDaemonSet(Wire):
    metadata: Metadata
    spec: _Spec = field(default_factory=_Spec)


def slim_daemon_set(daemon_set: WireDaemonSet) -> DaemonSet:
    read = daemon_set.spec.template.spec
    spec = WirePodSpec(
        node_selector=read.node_selector, affinity=read.affinity, tolerations=read.tolerations
    )
    return DaemonSet(**daemon_set.metadata.identity(namespaced=True), spec=slim_pod_spec(spec, {}))
