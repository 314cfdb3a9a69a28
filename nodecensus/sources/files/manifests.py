"""Reads the manifests that `fit --pod` places."""

from nodecensus.discovery.workloads.client_models import Manifest
from nodecensus.errors import InputError
from nodecensus.sources.files.items import NotAnObjectError, items_in
from nodecensus.sources.files.pasted import refuse_odd_spaces

_OF_FRAGMENTS = {"apiVersion", "spec", "template", "containers", "limits", "requests"}
_OF_VALUES = {"replicaCount", "image", "global", "nameOverride", "fullnameOverride"}


def manifests_in(content: bytes) -> list[Manifest]:
    refuse_odd_spaces(content)
    try:
        items = [item for item in items_in(content, if_empty="give a workload") if item.json]
    except NotAnObjectError as error:
        raise InputError(
            f"{error.place} is not a Kubernetes object: {_guess(error.keys)}"
        ) from None
    return [{"kind": item.kind} | item.tree() for item in items]


def _guess(keys: set[str]) -> str:
    whole = "give the whole manifest, with its apiVersion and kind"
    render = "give the output of `helm template`"
    if not keys:
        return whole
    if keys & _OF_FRAGMENTS or {"name", "image"} <= keys:
        return f"it seems to be a part of one; {whole}"
    if keys & _OF_VALUES:
        return f"it seems to be a Helm values file; {render}"
    return f"it has no kind. If it is a part of one, {whole}. If it is a Helm values file, {render}"
