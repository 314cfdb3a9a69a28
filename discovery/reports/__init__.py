"""Reports on the cluster's accelerators: totals, usage, and why each node has its labels."""
