"""Work that reads or labels a cluster once. It watches nothing, so it needs no right to."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from http import HTTPStatus
from typing import Any, TypeVar

import trio

from nodecensus.actors import kinds
from nodecensus.actors.label_writes import UNDONE, took_effect, write_labels
from nodecensus.actors.patcher import IN_FLIGHT, PatchSettings
from nodecensus.actors.token_bucket import TokenBucket
from nodecensus.api import bare_errors
from nodecensus.discovery.labels import LabelPatch
from nodecensus.discovery.objects import ClusterObjects, Node, Plural
from nodecensus.errors import ClusterError
from nodecensus.informers.api import Api, request_patiently
from nodecensus.informers.cache import Kind
from nodecensus.informers.faults import RefusedError, UnreachableError, status_of
from nodecensus.informers.kubeconfig import Target
from nodecensus.informers.listing import PAGE_SIZE, list_objects
from nodecensus.terminal import Progress

T = TypeVar("T")


def on_cluster(target: Target, request_timeout: float, work: Callable[[Api], Awaitable[T]]) -> T:
    from nodecensus.informers.connection import open_connection  # Slow to import.

    async def connected() -> T:
        async with open_connection(target, request_timeout) as connection:
            return await work(connection)

    with bare_errors():
        return trio.run(connected)


async def read_cluster(api: Api, usage: bool, report: Progress) -> ClusterObjects:
    """List every kind. One that can't be read, other than Nodes, is marked unknown."""
    cluster = ClusterObjects(unread={} if usage else {"pods": "", "resourceclaims": ""})
    counts: dict[str, int] = {}

    def counted(plural: Plural, slim: T) -> T:
        counts[plural] = counts.get(plural, 0) + 1
        if counts[plural] % PAGE_SIZE == 0:
            report("Reading " + ", ".join(f"{count:,} {name}" for name, count in counts.items()))
        return slim

    async def read(plural: Plural, kind: Kind[Any], into: list[Any]) -> None:
        try:
            objects, _ = await list_objects(api, kind, partial(counted, plural))
            into += objects.values()
        except ClusterError as fault:
            if plural == "nodes":
                raise
            cluster.unread[plural] = str(fault)

    async with trio.open_nursery() as nursery:
        nursery.start_soon(read, "nodes", kinds.NODES, cluster.nodes)
        nursery.start_soon(read, "resourceslices", kinds.SLICES, cluster.slices)
        if usage:
            nursery.start_soon(read, "pods", kinds.PODS, cluster.pods)
            nursery.start_soon(read, "resourceclaims", kinds.CLAIMS, cluster.claims)
    return cluster


async def apply_patches(
    api: Api, patches: Sequence[tuple[Node, LabelPatch]], settings: PatchSettings, report: Progress
) -> dict[str, str]:
    """Patch each node, and return the reason for each one that is left as it was."""
    bucket, slots = TokenBucket(settings.qps, settings.burst), trio.Semaphore(IN_FLIGHT)
    unpatched = {node.name: "" for node, _ in patches}

    async def patch_one(node: Node, patch: LabelPatch) -> None:
        try:
            reply = await write_labels(partial(request_patiently, api), node, patch)
            if reply and not took_effect(patch, reply):
                raise ClusterError(UNDONE)
            del unpatched[node.name]
        except ClusterError as fault:
            unpatched[node.name] = str(fault)
            if _stops_every_patch(fault):
                unpatched.update(dict.fromkeys(unpatched, str(fault)))
                nursery.cancel_scope.cancel()
        finally:
            slots.release()

    async with trio.open_nursery() as nursery:
        for number, (node, patch) in enumerate(patches, 1):
            await slots.acquire()
            await bucket.wait()
            bucket.spend()
            nursery.start_soon(patch_one, node, patch)
            report(f"Patching node {number:,} of {len(patches):,}")
    return unpatched


def _stops_every_patch(fault: ClusterError) -> bool:
    # A policy that refuses one node may answer 403 too, but not in the authorizer's words.
    return (
        "cannot patch resource" in str(fault)
        or status_of(fault) == HTTPStatus.UNAUTHORIZED
        or isinstance(fault, UnreachableError | RefusedError)
    )
