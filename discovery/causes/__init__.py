"""Causes and caveats as data, and the one place where they become sentences."""
