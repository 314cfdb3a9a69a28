"""Saves a cluster as a dump."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import msgspec

from nodecensus.discovery.kube.kinds import KINDS, NODES, ApiKind, rows_of
from nodecensus.errors import ClusterError, Unreadable
from nodecensus.informers.client.api import Api
from nodecensus.informers.client.faults import status_of
from nodecensus.informers.listing import list_objects
from nodecensus.sources.files.items import DUMP_API_VERSION, DUMP_KIND
from nodecensus.sources.kept_fields import trimmed
from nodecensus.terminal import Progress


class SavedObject(msgspec.Struct, frozen=True):
    key: str
    json: bytes  # Without its apiVersion and kind.
    uid: str = ""
    resource_version: str = ""


class SavedCluster(msgspec.Struct):
    time: datetime
    items: list[bytes] = []
    unavailable: dict[str, str] = {}  # The reason, by resource.
    warnings: list[str] = []

    def lines(self) -> Iterator[bytes]:
        """Yield a List, one item a line. Its first item says which kinds could not be read."""
        head = {
            "apiVersion": DUMP_API_VERSION,
            "kind": DUMP_KIND,
            "time": self.time,
            "unavailable": self.unavailable,
        }
        yield b'{"apiVersion": "v1", "items": [\n' + msgspec.json.encode(head)
        for item in self.items:
            yield b",\n" + item
        yield b'\n], "kind": "List"}\n'


async def save_cluster(api: Api, report: Progress) -> SavedCluster:
    saved = SavedCluster(datetime.now(UTC).replace(microsecond=0))
    for kind in KINDS:
        report(f"Reading {kind.resource}")
        try:
            saved.items += await _items(api, kind)
        except ClusterError as fault:
            if kind is NODES:
                raise
            if not any(row.resource in saved.unavailable for row in rows_of(kind)):
                saved.warnings.append(f"the dump will lack {kind.plural}: {fault}")
            # Not the error itself, which names the server and the user.
            status = f" (HTTP {status_of(fault)})" if status_of(fault) else ""
            reason = f"{kind.resource} could not be listed when the dump was made{status}"
            saved.unavailable[kind.resource] = reason
    return saved


async def _items(api: Api, kind: ApiKind[Any]) -> list[bytes]:
    def save(tree: dict[str, Any]) -> SavedObject:
        key = "/".join(tree["metadata"].get(part, "") for part in ("namespace", "name"))
        return SavedObject(key, msgspec.json.encode(trimmed(kind, tree)))

    listing = await list_objects(api, replace(kind, model=SavedObject, wire=dict, slim=save))
    version = listing.api_version if listing else kind.versions[0]
    api_version = f"{kind.group}/{version}" if kind.group else version
    if listing is None or not listing.objects:
        return [
            msgspec.json.encode(
                {"apiVersion": api_version, "kind": f"{kind.name}List", "items": []}
            )
        ]
    opening = msgspec.json.encode({"apiVersion": api_version, "kind": kind.name})[:-1] + b","
    found = (stored for stored in listing.objects.values() if not isinstance(stored, Unreadable))
    return [opening + saved.json[1:] for saved in found]
