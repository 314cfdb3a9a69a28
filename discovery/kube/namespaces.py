"""Namespaces, which we read for their labels."""

import msgspec
from msgspec import field

from nodecensus.discovery.basics.frozen import FrozenDict
from nodecensus.discovery.basics.sharing import interned
from nodecensus.discovery.kube.wire import Metadata, Wire


class Namespace(msgspec.Struct, frozen=True, gc=False):
    key: str  # Its name.
    uid: str = ""
    resource_version: str = ""
    labels: FrozenDict[str, str] = FrozenDict()


class _NamespaceMetadata(Metadata):
    labels: dict[str, str] = field(default_factory=dict)


class WireNamespace(Wire):
    metadata: _NamespaceMetadata


def slim_namespace(namespace: WireNamespace) -> Namespace:
    metadata = namespace.metadata
    return Namespace(
        metadata.name, metadata.uid, metadata.resource_version, interned(metadata.labels)
    )
