"""The objects of one kind, as last seen, and the channels that follow them."""

from collections.abc import Callable, Iterable, Mapping
from typing import Generic, Protocol, TypeVar

import msgspec
import trio

from nodecensus.errors import ClusterError
from nodecensus.informers.changes import Change, ChangeChannel, Status


class Slim(Protocol):
    """A frozen msgspec Struct that holds the used fields of an API object."""

    @property
    def key(self) -> str: ...
    @property
    def uid(self) -> str: ...
    @property
    def resource_version(self) -> str: ...


T = TypeVar("T", bound=Slim)


class Kind(msgspec.Struct, Generic[T], frozen=True):
    resource: str
    path: str
    decode: Callable[[msgspec.Raw], T]  # Raises InputError.
    field_selector: str = ""
    optional: bool = False  # A cluster that doesn't serve the kind has none of it.


def same_content(old: T, new: T) -> bool:
    """Tell whether two objects differ in nothing but their resourceVersion."""
    return _at_version(old, new.resource_version) == new


def _at_version(slim: T, version: str) -> T:
    return msgspec.structs.replace(slim, resource_version=version)  # type: ignore[type-var]


class Cache(Generic[T]):
    def __init__(self, kind: Kind[T]) -> None:
        self.kind = kind
        self.objects: dict[str, T] = {}
        self.status = Status()
        self.resource_version = ""
        self.last_contact: float | None = None
        self.events = 0
        self._channels: list[ChangeChannel[T]] = []

    def subscribe(self) -> ChangeChannel[T]:
        """Return a channel that starts with all that is cached, and misses nothing after it."""
        channel, now = ChangeChannel[T](), trio.current_time()
        channel.publish((Change(k, None, new, now) for k, new in self.objects.items()), self.status)
        self._channels = [*(each for each in self._channels if not each.closed), channel]
        return channel

    def deduplicate(self, new: T) -> tuple[T, bool]:
        """Return `new` and whether its content is new. If not, it shares the cached one's parts."""
        old = self.objects.get(new.key)
        if old is None or not same_content(old, new):
            return new, True
        return _at_version(old, new.resource_version), False

    def replace(self, objects: Mapping[str, T], version: str, began_at: float = 0) -> None:
        """Publish a whole list as one batch, with deletions for what it no longer shows."""
        gone = dict.fromkeys(self.objects.keys() - objects.keys())
        self._apply({**gone, **objects}.items(), version, Status(self.status.lists + 1, began_at))

    def update(self, objects: Iterable[tuple[str, T | None]], version: str) -> None:
        """Publish what a watch has sent. Even nothing is a sign that it is in contact."""
        self._apply(objects, version, Status(self.status.lists, self.status.listed_at))

    def fail(self, fault: ClusterError) -> None:
        self._publish(
            [], Status(self.status.lists, self.status.listed_at, fault, self.last_contact)
        )

    def _apply(self, objects: Iterable[tuple[str, T | None]], version: str, status: Status) -> None:
        now, changes = trio.current_time(), []
        for key, new in objects:
            old = self.objects.get(key)
            if new == old:
                continue
            if new is None:
                del self.objects[key]
            else:
                self.objects[key] = new
            changes.append(Change(key, old, new, now))
        self.resource_version, self.last_contact = version, now
        self.events += len(changes)
        self._publish(changes, status)

    def _publish(self, changes: list[Change[T]], status: Status) -> None:
        self.status = status
        for channel in self._channels:
            channel.publish(changes, status)
