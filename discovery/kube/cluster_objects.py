"""A cluster's objects as plain lists, read from files, the API server or a controller."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, TypeVar

import msgspec

from nodecensus.discovery.kube.coverage import Coverage, Known, NotAsked
from nodecensus.discovery.kube.kinds import ApiKind
from nodecensus.errors import Unreadable

T = TypeVar("T")


class ClusterObjects(msgspec.Struct):
    # Both dicts are keyed by resource name, such as `nodes`.
    objects: dict[str, list[Any]] = {}
    coverage: dict[str, Coverage] = {}
    warnings: list[str] = []  # Warnings about the source, such as skipped files.
    time: datetime | None = None  # When the objects were captured.

    def add(self, kind: ApiKind[T], found: Iterable[T | Unreadable]) -> None:
        """Record all the objects of a kind, and mark the kind as known."""
        found = list(found)
        self.objects[kind.resource] = [
            stored for stored in found if not isinstance(stored, Unreadable)
        ]
        skipped = tuple(stored for stored in found if isinstance(stored, Unreadable))
        self.coverage[kind.resource] = Known(skipped=skipped)

    def all(self, kind: ApiKind[T]) -> list[T]:
        return self.objects.get(kind.resource, [])

    def coverage_of(self, kind: ApiKind[Any]) -> Coverage:
        return self.coverage.get(kind.resource, NotAsked())
