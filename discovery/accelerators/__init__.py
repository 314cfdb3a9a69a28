"""Derives a node's models, counts and usage from its resources, labels and DRA devices."""
