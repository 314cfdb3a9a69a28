"""Asks a `nodecensus serve`, in place of a cluster."""

import gzip
import http.client
import random
import time
import urllib.error
import urllib.request
import zlib
from typing import Any
from urllib.parse import urlencode, urlsplit

import msgspec

from nodecensus.errors import ClusterError, InputError
from nodecensus.views.document import Document
from nodecensus.views.questions import Question

_NEVER_SENT = ("Secret", "ConfigMap")  # `helm template` prints them, and no answer depends on them.
_RETRIES_WHEN_BUSY = 5


class _Failure(msgspec.Struct):
    error: str


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *_arguments: Any) -> None:
        """It would lead to a sign-in page."""


def ask_server(url: str, question: Question[Document], timeout: float) -> Document:
    """A `timeout` of 0 is no limit."""
    request = _request(_checked(url), question)
    try:
        status, body = _send_until_taken(request, timeout or None)
    except (OSError, http.client.HTTPException, EOFError, zlib.error, UnicodeError) as error:
        reason = getattr(error, "reason", None) or error
        raise ClusterError(
            f"cannot ask {url}: {getattr(reason, 'strerror', None) or reason}"
        ) from None
    try:
        if status == http.HTTPStatus.OK:
            return msgspec.json.decode(body, type=question.document_type())
        message = msgspec.json.decode(body, type=_Failure).error
    except (msgspec.DecodeError, UnicodeError):
        message = "its answer is not that of this version of nodecensus; does it need a sign-in?"
    raise ClusterError(f"{url}: {message} (HTTP {status})")


def _checked(url: str) -> str:
    try:
        parts = urlsplit(url)
        is_plain = parts.hostname and parts.port != 0 and not any(mark in url for mark in "@?#")
    except ValueError:
        is_plain = False
    if not is_plain or parts.scheme not in ("http", "https"):
        raise InputError("--url and NODECENSUS_URL take an address like http://HOST:8082/PATH")
    return url.rstrip("/")


def _request(url: str, question: Question[Document]) -> urllib.request.Request:
    parameters, body = msgspec.to_builtins(question), None
    headers = {"Accept-Encoding": "gzip", "User-Agent": "nodecensus"}
    if manifests := parameters.pop("manifests", None):
        body = msgspec.json.encode(
            [manifest for manifest in manifests if manifest["kind"] not in _NEVER_SENT]
        )
        headers["Content-Type"] = "application/json"
    query = urlencode(
        {
            name: str(parameter).lower() if isinstance(parameter, bool) else parameter
            for name, parameter in parameters.items()
        },
        doseq=True,
    )
    return urllib.request.Request(f"{url}/api/v1/{question.route}?{query}", body, headers)


def _send_until_taken(request: urllib.request.Request, timeout: float | None) -> tuple[int, bytes]:
    for _ in range(_RETRIES_WHEN_BUSY):
        status, body = _send(request, timeout)
        if status != http.HTTPStatus.TOO_MANY_REQUESTS:
            return status, body
        time.sleep(random.uniform(1, 2))
    return _send(request, timeout)


def _send(request: urllib.request.Request, timeout: float | None) -> tuple[int, bytes]:
    try:
        response = urllib.request.build_opener(_NoRedirects).open(request, timeout=timeout)
    except urllib.error.HTTPError as error:
        response = error
    with response:
        body = response.read()
    is_packed = response.headers["Content-Encoding"] == "gzip"
    return response.status, gzip.decompress(body) if is_packed else body
