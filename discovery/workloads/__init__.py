"""Validates workload manifests, and works out the pods that they would create."""
