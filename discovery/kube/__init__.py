"""Kubernetes objects, reduced to the fields that we use. Nothing here is specific to a vendor."""
