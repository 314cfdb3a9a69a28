"""The logic, with no I/O and no clock, so a live cluster and a dump get the same answers."""
