"""Finds the Kubernetes objects in a file, however they are wrapped."""

from collections.abc import Iterator
from typing import Any

import msgspec

from nodecensus.discovery.trees import as_text
from nodecensus.errors import InputError
from nodecensus.files.documents import StrPath, as_tree, read_documents

SAVE_WITH = "kubectl get nodes,pods -A -o json"


class Item(msgspec.Struct, frozen=True, gc=False):
    kind: str
    json: msgspec.Raw | None  # None for a typed list's own mark: it shows that the kind was read.

    def tree(self) -> Any:
        assert self.json is not None
        return as_text(as_tree(self.json))


class _Envelope(msgspec.Struct, rename="camel", gc=False):
    api_version: str | None = None
    kind: str | None = None
    items: list[msgspec.Raw] | msgspec.UnsetType | None = msgspec.UNSET
    metadata: msgspec.Raw = msgspec.Raw()


_decode = msgspec.json.Decoder(_Envelope | list[msgspec.Raw] | None).decode
_OUR_GROUPS = ("", "apps", "batch", "resource.k8s.io")


def read_items(path: StrPath) -> Iterator[Item]:
    documents = 0
    for documents, document in enumerate(read_documents(path), 1):
        yield from _items(document.json, "", f"document {documents}", document.from_yaml)
    if not documents:
        raise InputError(f"it is empty; save the cluster with `{SAVE_WITH}`")


def _items(json: msgspec.Raw, kind: str, place: str, from_yaml: bool) -> Iterator[Item]:
    not_an_object = f"{place} is not a Kubernetes object or list; save it with `{SAVE_WITH}`"
    try:
        value = _decode(json)
    except (msgspec.DecodeError, UnicodeError):
        raise InputError(not_an_object) from None
    if isinstance(value, _Envelope):
        if value.items is msgspec.UNSET:
            if not (kind := value.kind or kind or _kind_by_shape(json)) and not value.metadata:
                raise InputError(f"{not_an_object}, or again if it is cut short")
            yield from _one(value, kind, json, place)
            return
        if from_yaml and value.api_version and not value.kind:
            # A YAML file can be cut anywhere and still parse, but kubectl writes the kind last.
            raise InputError(
                f"{place} ends before its `kind: List`: it is cut short; save it again"
            )
        if kind := (value.kind or "").removesuffix("List"):
            yield Item(kind, None)
        value = value.items
    for number, item in enumerate(value or (), 1):
        yield from _items(item, kind, f"{place}, item {number}", from_yaml)


def _one(envelope: _Envelope, kind: str, json: msgspec.Raw, place: str) -> Iterator[Item]:
    group, _, version = (envelope.api_version or "").rpartition("/")
    if kind in ("Status", "Table"):
        raise InputError(f"{place} is a {kind}, not objects; save them with `{SAVE_WITH}`")
    if kind == "ResourceSlice" and version in ("v1alpha3", "v1beta1"):
        raise InputError(f"{place}: {version} is not read; save resourceslices.v1.resource.k8s.io")
    if group in _OUR_GROUPS:  # Longhorn and others have a kind named Node too.
        yield Item(kind, json)


def _kind_by_shape(json: msgspec.Raw) -> str:
    """The items of a NodeList have no kind, and `jq .items` takes them out of it."""
    tree = as_text(as_tree(json))
    metadata, spec, status = (
        part if isinstance(part := tree.get(name), dict) else {}
        for name in ("metadata", "spec", "status")
    )
    if "containers" in spec:
        return "Pod"
    if "pool" in spec and "driver" in spec:
        return "ResourceSlice"
    if "namespace" in metadata:
        return "ResourceClaim" if "devices" in spec else ""
    return "Node" if status.keys() & {"capacity", "allocatable", "nodeInfo"} else ""
