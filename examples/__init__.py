"""Programs that use the Python API."""
