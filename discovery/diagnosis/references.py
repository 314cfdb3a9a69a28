"""Turns pods and nodes into the object references that a cause holds."""

from collections.abc import Iterable

from nodecensus.discovery.causes.facts import ObjectRef, Private
from nodecensus.discovery.kube.pods import Pod


def pod_refs(pods: Iterable[Pod]) -> Private:
    return Private(tuple(ObjectRef.of("Pod", key) for key in sorted({pod.key for pod in pods})))


def node_refs(nodes: Iterable[str]) -> tuple[ObjectRef, ...]:
    return tuple(ObjectRef("Node", None, name) for name in sorted(set(nodes)))
