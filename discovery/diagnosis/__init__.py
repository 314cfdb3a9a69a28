"""Explains why a job is not running, or would not run: the checks, and the answers they give."""
