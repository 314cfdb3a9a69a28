"""Reads the manifests that `fit --pod` places."""

from nodecensus.discovery.workloads.client_models import Manifest
from nodecensus.sources.files.items import items_in


def manifests_in(content: bytes) -> list[Manifest]:
    items = (item for item in items_in(content, if_empty="give a workload") if item.json)
    return [{"kind": item.kind} | item.tree() for item in items]
