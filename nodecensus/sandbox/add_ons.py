"""Installs small CRDs of our own, which take any fields, for the kinds of other controllers."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from nodecensus.discovery.kube.kinds import ApiKind
from nodecensus.informers.client.faults import ApiError
from nodecensus.sandbox.admin import Admin, Object, path_of
from nodecensus.sandbox.processes import wait_for


def install(admin: Admin, *kinds: ApiKind[Any], version: str | None = None) -> list[Object]:
    """They have no status subresource, so an object is created with its status."""
    definitions = [_definition(kind, version or kind.versions[0]) for kind in kinds]
    for definition in definitions:
        admin.create(definition)
    for kind in kinds:
        path = f"/apis/{kind.group}/{version or kind.versions[0]}/{kind.plural}"
        for served in (path, f"/apis/{kind.group}"):
            wait_for(partial(_exists, admin, served), served)
    return definitions


@contextmanager
def installed(admin: Admin, *kinds: ApiKind[Any], version: str | None = None) -> Iterator[None]:
    definitions = install(admin, *kinds, version=version)
    try:
        yield
    finally:
        paths = [path_of(definition) for definition in definitions]
        for path in paths:
            admin.delete(path)
        paths += (f"/apis/{kind.group}" for kind in kinds)
        wait_for(lambda: not any(_exists(admin, path) for path in paths), "the CRDs to go")


def _exists(admin: Admin, path: str) -> bool:
    with suppress(ApiError):
        return bool(admin.get(path))
    return False


def _definition(kind: ApiKind[Any], version: str) -> Object:
    schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    served = {"name": version, "served": True, "storage": True}
    spec = {
        "group": kind.group,
        "scope": "Namespaced" if kind.namespaced else "Cluster",
        "names": {"kind": kind.name, "plural": kind.plural},
        "versions": [served | {"schema": {"openAPIV3Schema": schema}}],
    }
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{kind.plural}.{kind.group}"},
        "spec": spec,
    }
