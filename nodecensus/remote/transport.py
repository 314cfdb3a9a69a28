"""One HTTP request to an address that the user gave."""

import gzip
import http.client
import urllib.error
import urllib.request
import zlib
from typing import Any
from urllib.parse import urlsplit

from nodecensus.errors import ClusterError

HEADERS = {"Accept-Encoding": "gzip", "User-Agent": "nodecensus"}


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *_arguments: Any) -> None:
        """It would lead to a sign-in page."""


def is_plain_address(url: str) -> bool:
    """Return whether a path can be appended to it, and it holds no password for errors to quote."""
    try:
        parts = urlsplit(url)
        has_host = bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return has_host and parts.scheme in ("http", "https") and not any(c in url for c in "@?#")


def send(url: str, request: urllib.request.Request, timeout: float) -> tuple[int, bytes]:
    """Return the status and the body. Errors name `url`, and a `timeout` of 0 is no limit."""
    try:
        return _exchange(request, timeout or None)
    except (OSError, http.client.HTTPException, EOFError, zlib.error, ValueError) as error:
        reason = getattr(error, "reason", None) or error
        raise ClusterError(
            f"cannot ask {url}: {getattr(reason, 'strerror', None) or reason}"
        ) from None


def _exchange(request: urllib.request.Request, timeout: float | None) -> tuple[int, bytes]:
    try:
        response = urllib.request.build_opener(_NoRedirects).open(request, timeout=timeout)
    except urllib.error.HTTPError as error:
        response = error
    with response:
        body = response.read()
    is_packed = response.headers["Content-Encoding"] == "gzip"
    return response.status, gzip.decompress(body) if is_packed else body
