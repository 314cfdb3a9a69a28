"""The one write that we make to a Node."""

import logging
from collections.abc import Awaitable, Callable
from http import HTTPStatus
from urllib.parse import quote

from nodecensus.actors.kinds import NODES
from nodecensus.discovery.decode import decode_node
from nodecensus.discovery.labels import LabelPatch, LabelPlan
from nodecensus.discovery.objects import Node
from nodecensus.errors import ClusterError, InputError
from nodecensus.informers.faults import ApiError

logger = logging.getLogger("nodecensus")

UNDONE = "the server took the patch, but a webhook or policy undid it"

Send = Callable[[str, str, str, None, object], Awaitable[bytes]]  # As `Api.request`.


async def write_labels(send: Send, node: Node, patch: LabelPatch) -> Node | None:
    """Return the node as patched, or None if it is gone."""
    # The uid keeps the patch off a new node of the same name. A resourceVersion would do that too,
    # but would conflict with the kubelet's writes.
    body = {"metadata": {"uid": node.uid, "labels": patch}}
    path = f"{NODES.path}/{quote(node.name, safe='')}"
    try:
        return decode_node(await send("patch", NODES.resource, path, None, body))
    except ApiError as fault:
        # A 404 that doesn't name the node comes from something on the way.
        deleted = fault.status == HTTPStatus.NOT_FOUND and fault.subject == node.name
        if deleted or "metadata.uid" in fault.fields:
            return None
        raise
    except InputError:
        raise ClusterError("cannot patch nodes: the reply is not a Node") from None


def took_effect(patch: LabelPatch, reply: Node) -> bool:
    """A mutating webhook can undo a patch inside a 200."""
    return all(reply.labels.get(key) == value for key, value in patch.items())


def log_changes(node: Node, plan: LabelPlan, dry_run: bool = False) -> None:
    for change in plan.changes:
        verb = "remove" if change.value is None else "set"
        done = "label removed" if change.value is None else "label set"
        fields = {"node": node.name, "key": change.key, "value": change.value}
        message = f"dry run: would {verb} label" if dry_run else done
        logger.info(message, extra={"fields": fields | {"reason": change.reason}})
