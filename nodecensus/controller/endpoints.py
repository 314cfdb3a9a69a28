"""As much HTTP as probes and scrapers need. It runs on trio's loop, so a hung loop fails them."""

import contextlib
from collections.abc import Awaitable, Callable, Mapping
from http import HTTPStatus

import msgspec
import trio

from nodecensus.errors import InputError

_TIMEOUT = 10.0
_LONGEST_REQUEST = 16384


class Reply(msgspec.Struct, frozen=True):
    status: HTTPStatus
    text: str
    content_type: str = "text/plain; charset=utf-8"


Routes = Mapping[str, Callable[[], Awaitable[Reply]]]


async def listen(flag: str, address: str) -> list[trio.SocketListener]:
    host, colon, port = address.rpartition(":")
    if not (colon and port.isascii() and port.isdigit() and int(port) < 65536):
        raise InputError(f"{flag} {address!r} is not HOST:PORT, :PORT or 0")
    try:
        return await trio.open_tcp_listeners(int(port), host=host.strip("[]") or None)
    except OSError as error:
        raise InputError(f"{flag}: cannot listen on {address}: {error.strerror}") from None


async def serve(listeners: list[trio.SocketListener], routes: Routes) -> None:
    async def answer(stream: trio.SocketStream) -> None:
        with trio.move_on_after(_TIMEOUT), contextlib.suppress(trio.BrokenResourceError):
            request = b""
            while b"\r\n\r\n" not in request and len(request) < _LONGEST_REQUEST:
                if not (chunk := await stream.receive_some()):
                    return
                request += chunk
            method, _, rest = request.decode("latin-1").partition(" ")
            reply = await _route(routes, method, rest.partition(" ")[0].partition("?")[0])
            body = reply.text.encode()
            head = (
                f"HTTP/1.1 {reply.status.value} {reply.status.phrase}\r\n"
                f"Content-Type: {reply.content_type}\r\nContent-Length: {len(body)}\r\n"
                "X-Content-Type-Options: nosniff\r\nConnection: close\r\n\r\n"
            )
            await stream.send_all(head.encode() + (b"" if method == "HEAD" else body))

    await trio.serve_listeners(answer, listeners)


async def _route(routes: Routes, method: str, path: str) -> Reply:
    if method not in ("GET", "HEAD"):
        return Reply(HTTPStatus.METHOD_NOT_ALLOWED, "only GET is served\n")
    if path not in routes:
        return Reply(HTTPStatus.NOT_FOUND, f"try {', '.join(routes)}\n")
    return await routes[path]()
