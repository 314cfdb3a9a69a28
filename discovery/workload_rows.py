"""The schema of a row that says where a kind of workload keeps the fields of its pods."""

from nodecensus.discovery.accelerators.rows import Row, Text


class WorkloadRow(Row, frozen=True):
    group: Text
    kind: Text
