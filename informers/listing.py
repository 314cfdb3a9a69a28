"""Lists a kind page by page, keeping only the slim form of each object."""

import logging
from collections.abc import AsyncIterator, Callable
from http import HTTPStatus

import msgspec
from msgspec import field

from nodecensus.errors import ClusterError, InputError
from nodecensus.informers.api import Api, request_patiently
from nodecensus.informers.cache import Kind, T
from nodecensus.informers.faults import ApiError

logger = logging.getLogger("nodecensus")

PAGE_SIZE = 250  # A page of Nodes is 3.5 MB. All 5,000 at once would more than double peak memory.
_ATTEMPTS = 3


class Metadata(msgspec.Struct, rename="camel", gc=False):
    name: str = ""
    namespace: str = ""
    resource_version: str = ""
    continue_token: str = field(default="", name="continue")

    @property
    def key(self) -> str:
        return f"{self.namespace}/{self.name}" if self.namespace else self.name


class _Object(msgspec.Struct, gc=False):
    metadata: Metadata


class _Page(msgspec.Struct):
    metadata: Metadata
    items: list[msgspec.Raw] | None


_decode_page = msgspec.json.Decoder(_Page).decode
_decode_object = msgspec.json.Decoder(_Object).decode


async def list_objects(
    api: Api, kind: Kind[T], keep: Callable[[T], T] = lambda slim: slim
) -> tuple[dict[str, T], str]:
    """Return what `keep` makes of each object, by key, and the version to watch from.

    The version is empty if the kind is optional and the cluster doesn't serve it.
    """
    attempts = 0
    while True:
        objects, version = {}, ""
        try:
            async for page in _pages(api, kind):
                version = page.metadata.resource_version
                for raw in page.items or ():
                    if slim := decode_or_report(kind, raw):
                        objects[slim.key] = keep(slim)
            return objects, version
        except ApiError as fault:
            if kind.optional and fault.status == HTTPStatus.NOT_FOUND:
                return {}, ""
            # An expired token comes with a new one, but that would continue inconsistently.
            attempts += 1
            if fault.status != HTTPStatus.GONE or attempts == _ATTEMPTS:
                raise


def decode_or_report(kind: Kind[T], raw: msgspec.Raw) -> T | None:
    """One odd object must not hide all the others."""
    try:
        return kind.decode(raw)
    except InputError as error:
        logger.warning("skipping %s %s: %s", kind.resource, metadata_of(raw).key, error)
        return None


def metadata_of(raw: bytes | msgspec.Raw) -> Metadata:
    try:
        return _decode_object(raw).metadata
    except (msgspec.DecodeError, UnicodeError):
        return Metadata()


def selecting(kind: Kind[T]) -> dict[str, str]:
    return {"fieldSelector": kind.field_selector} if kind.field_selector else {}


async def _pages(api: Api, kind: Kind[T]) -> AsyncIterator[_Page]:
    # No resourceVersion: "0" would be answered from a cache that may be behind ours.
    query = selecting(kind) | {"limit": str(PAGE_SIZE)}
    while True:
        content = await request_patiently(api, "list", kind.resource, kind.path, query)
        try:
            page = _decode_page(content)
        except (msgspec.DecodeError, UnicodeError):
            problem = "the reply is not a Kubernetes list; is that address an API server?"
            raise ClusterError(f"cannot list {kind.resource}: {problem}") from None
        yield page
        if not page.metadata.continue_token:
            return
        query |= {"continue": page.metadata.continue_token}
