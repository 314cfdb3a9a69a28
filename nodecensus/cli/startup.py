"""Savings that only a process of our own may make. The library makes none of them."""

import gc
import importlib
import importlib.util
import os
import sys

# Their __init__ files import the whole client, with requests, oauthlib and pydantic.
_EAGER_PACKAGES = ("kubernetes", "kubernetes.aio", "kubernetes.aio.utils")


def collect_garbage_rarely() -> None:
    """Most of what we allocate is kept, or freed by its count.

    Any rarer, and the cycles that broken connections leave would add up to megabytes.
    """
    gc.set_threshold(5000)


def import_client_lightly() -> None:
    """Leave out the third of the client's import that makes nothing we use."""
    for name in _EAGER_PACKAGES:
        if name not in sys.modules and (spec := importlib.util.find_spec(name)):
            sys.modules[name] = importlib.util.module_from_spec(spec)

    # aiohttp would parse the system's authorities, for a default TLS context that we never use.
    authorities = os.environ.get("SSL_CERT_FILE")
    os.environ["SSL_CERT_FILE"] = os.devnull
    importlib.import_module("aiohttp")
    if authorities is None:
        del os.environ["SSL_CERT_FILE"]
    else:
        os.environ["SSL_CERT_FILE"] = authorities
