"""`usage --over`."""

from dataclasses import dataclass
from datetime import datetime

from nodecensus.views.document import Document, Table


@dataclass(frozen=True)
class GroupHours:
    group: str  # The namespace, or the label's value.
    model: str
    kind: str
    hours: float


@dataclass(frozen=True)
class DeviceHours(Document):
    """What was used between `start` and `end`. Time without data adds nothing to any row."""

    by: str
    start: datetime
    end: datetime
    device_hours: tuple[GroupHours, ...]
    no_data_hours: float
    # By model, the hours in which its usage was unknown on some nodes and counted on the rest.
    incomplete_hours: dict[str, float]


def device_hours_table(document: DeviceHours) -> Table:
    title = document.by.removeprefix("label=").rpartition("/")[2].upper()
    prefix = "namespace/" if document.by == "namespace" else ""
    return Table(
        [title, "MODEL", "KIND", "DEVICE-HOURS"],
        [(row.group, row.model, row.kind, f"{row.hours:.2f}") for row in document.device_hours],
        "No use of accelerators was recorded in that time.",
        [prefix + row.group for row in document.device_hours],
    )
