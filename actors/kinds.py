"""The kinds that we read."""

from http import HTTPStatus

from nodecensus.discovery.decode import decode_claim, decode_node, decode_pod, decode_slice
from nodecensus.informers.cache import Kind
from nodecensus.informers.changes import Status
from nodecensus.informers.faults import status_of

_DRA = "/apis/resource.k8s.io/v1"

NODES = Kind("nodes", "/api/v1/nodes", decode_node)
PODS = Kind(
    "pods",
    "/api/v1/pods",
    decode_pod,
    field_selector="spec.nodeName!=,status.phase!=Succeeded,status.phase!=Failed",
)
SLICES = Kind("resourceslices", f"{_DRA}/resourceslices", decode_slice, optional=True)
CLAIMS = Kind("resourceclaims", f"{_DRA}/resourceclaims", decode_claim, optional=True)


def why_unread(resource: str, status: Status) -> str | None:
    """Say why a kind is unknown, if it is. A lost connection only makes it stale."""
    if status.synced and status_of(status.fault) != HTTPStatus.FORBIDDEN:
        return None
    return str(status.fault or f"{resource} are still being listed")
