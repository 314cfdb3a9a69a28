"""Tenants: what each namespace may use, given the node pools and caps in the config file."""
