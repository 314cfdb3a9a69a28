"""Checks the Host header, which is the defence against DNS rebinding.

A web page can point its own name at 127.0.0.1, and then read a server there through the visitor's
browser. Such a request still carries the page's name as its Host.
"""

import ipaddress
import logging
import re
from collections.abc import Iterable
from http import HTTPStatus

from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from nodecensus.errors import InputError
from nodecensus.server.replies import failure, response_to

logger = logging.getLogger("nodecensus")

_HOST = re.compile(r"(?:\[(?P<address>[0-9a-f:.]+)\]|(?P<name>[-\w]+(?:\.[-\w]+)*)\.?)(?::\d*)?")
# The kubelet and Prometheus request these paths by the pod's IP address.
_ASKED_BY_POD_ADDRESS = ("/healthz", "/readyz", "/metrics")


def allowed_hosts(given: Iterable[str]) -> frozenset[str]:
    names = {text: _name_in(text) for text in given}
    for text, name in names.items():
        if not name:
            raise InputError(f"--allowed-host {text!r} is not a name such as gpus.example.com")
    return frozenset(names.values())


class HostCheck:
    """Refuses unknown Hosts. If `allowed` is empty it only warns, as a proxy may send any Host."""

    def __init__(self, app: ASGIApp, allowed: frozenset[str]) -> None:
        self._app, self._allowed, self._has_warned = app, allowed, False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http" and not self._is_expected(request := Request(scope)):
            if self._allowed:
                problem = "this server does not answer to that name; see its --allowed-host"
                app = response_to(request, failure(HTTPStatus.FORBIDDEN, problem))
            elif not self._has_warned:
                self._has_warned = True
                logger.warning(
                    "answering to any name, so a web page could read this server by DNS "
                    "rebinding; pass --allowed-host NAME for each name that it has",
                    extra={"fields": {"host": request.headers.get("Host", "")[:300]}},
                )
        await app(scope, receive, send)

    def _is_expected(self, request: Request) -> bool:
        name = _name_in(request.headers.get("Host", ""))
        if name == "localhost" or name in self._allowed:
            return True
        try:
            address = ipaddress.ip_address(name)
        except ValueError:
            return False
        return address.is_loopback or request.scope["path"] in _ASKED_BY_POD_ADDRESS


def _name_in(host: str) -> str:
    """Return a Host header's name or address without the port, or "" if it is invalid."""
    found = _HOST.fullmatch(host.lower())
    return found["address"] or found["name"] if found else ""
