"""Pure rules, with no I/O and no clock: a live cache and a saved dump get the same answers."""
