"""The `serve` command, which answers over HTTP for callers without access to the cluster."""
