"""Talking to the API server. Generic over the kind, and knows nothing of accelerators."""
