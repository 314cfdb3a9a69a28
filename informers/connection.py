"""Raw requests to the API server: the one place for auth, TLS and proxies."""

import math
import os
import ssl
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from http import HTTPStatus
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlencode, urlsplit

import aiohttp
import trio
import urllib3
from kubernetes.aio.client.configuration import Configuration
from kubernetes.aio.client.rest import RESTClientObject
from multidict import CIMultiDict

from nodecensus.errors import InputError
from nodecensus.informers.api import REQUEST_TIMEOUT
from nodecensus.informers.asyncio_bridge import import_trio_asyncio
from nodecensus.informers.credentials import Certificates, Credentials, Headers, Identity
from nodecensus.informers.faults import ApiError, RefusedError, UnreachableError, transport_fault
from nodecensus.informers.kubeconfig import Target
from nodecensus.informers.line_stream import Deliver, Digest, LineStream
from nodecensus.informers.proxies import find_proxy, is_loopback
from nodecensus.informers.watch_response import WatchResponse

trio_asyncio = import_trio_asyncio()

T = TypeVar("T")

_CONNECT_TIMEOUT = 10.0
_COMMON_HEADERS = (("Accept", "application/json"), ("User-Agent", "nodecensus"))


@asynccontextmanager
async def open_connection(
    target: Target, request_timeout: float = REQUEST_TIMEOUT
) -> AsyncIterator["Connection"]:
    connection = Connection(target, request_timeout)
    async with trio_asyncio.open_loop() as loop:
        # The loop's own lookup can't be cancelled, so a slow one would outlast SIGTERM.
        loop.getaddrinfo = trio_asyncio.trio_as_aio(trio.socket.getaddrinfo)
        try:
            yield connection
        finally:
            with trio.move_on_after(0.5, shield=True):
                await connection.aclose()


class Connection:
    """Implements `Api`. Watches go through a thread; `kubernetes.aio` carries all the rest."""

    def __init__(self, target: Target, request_timeout: float) -> None:
        self._cluster = cluster = target.cluster
        self._request_timeout = request_timeout
        self._credentials = Credentials(target)
        self._proxy = find_proxy(cluster, os.environ)
        self._where = cluster.server + (f" through {self._proxy.url}" if self._proxy else "")
        self._local = is_loopback(urlsplit(cluster.server).hostname or "")
        self._client: Any = None
        self._certificates: Certificates | None = None
        if cluster.server.startswith("http:") and not self._local and target.user.has_secrets():
            raise InputError(f"credentials are not sent to {cluster.server}; use https")

    async def request(
        self,
        verb: str,
        resource: str,
        path: str,
        query: Mapping[str, str] | None = None,
        body: object = None,
    ) -> bytes:
        action = f"{verb} {resource} at {self._where}"
        method = {"create": "POST", "update": "PUT", "patch": "PATCH"}.get(verb, "GET")
        compress = verb == "list" and not (self._local or self._cluster.disable_compression)
        own_headers = (
            ("Accept-Encoding", "gzip" if compress else "identity"),
            ("Content-Type", f"application/{'merge-patch+' if verb == 'patch' else ''}json"),
        )

        async def send(headers: Headers) -> bytes:
            with trio.move_on_after(self._request_timeout):
                reply: bytes = await trio_asyncio.aio_as_trio(self._exchange)(
                    action, method, self._url(path, query), (*headers, *own_headers), body
                )
                return reply
            raise UnreachableError(f"cannot {action}: no answer in {self._request_timeout:g} s")

        return await self._authenticated(send)

    async def watch(
        self,
        resource: str,
        path: str,
        query: Mapping[str, str],
        idle_timeout: float,
        digest: Digest[T],
        deliver: Deliver[T],
    ) -> None:
        async def stream(headers: Headers) -> None:
            response = WatchResponse(
                self._watch_pool(),
                self._url(path, query),
                urllib3.HTTPHeaderDict(headers),
                f"watch {resource} at {self._where}",
                urllib3.Timeout(connect=min(_CONNECT_TIMEOUT, idle_timeout), read=idle_timeout),
            )
            await LineStream(response, digest, deliver).run()

        await self._authenticated(stream)

    async def aclose(self) -> None:
        if self._client:
            await trio_asyncio.aio_as_trio(self._client.close)()

    async def _authenticated(self, attempt: Callable[[Headers], Awaitable[T]]) -> T:
        """Make an attempt, and a second one if a 401 turns out to follow a rotation."""
        identity = await self._identity()
        try:
            return await attempt((*_COMMON_HEADERS, *identity.headers))
        except ApiError as error:
            if error.status != HTTPStatus.UNAUTHORIZED:
                raise
            self._credentials.expire()
            if (renewed := await self._identity()) == identity:
                raise
        return await attempt((*_COMMON_HEADERS, *renewed.headers))

    async def _identity(self) -> Identity:
        identity = await self._credentials.current()
        if identity.certificates != self._certificates:
            # A client loads its certificates once, so renewed ones need a new client.
            retired, self._client = self._client, self._new_client(identity.certificates)
            self._certificates = identity.certificates
            if retired:
                await trio_asyncio.aio_as_trio(retired.close)()
        return identity

    def _new_client(self, certificates: Certificates) -> Any:
        configuration = Configuration(host=self._cluster.server)
        configuration.verify_ssl = not self._cluster.insecure_skip_tls_verify
        configuration.tls_server_name = self._cluster.tls_server_name or None
        configuration.ca_cert_data = certificates.authority.decode("ascii", "ignore") or None
        # Python 3.13 would refuse the certificates of many clusters, which kubectl accepts.
        configuration.disable_strict_ssl_verification = True
        configuration.proxy = self._proxy and self._proxy.url
        configuration.proxy_headers = self._proxy and self._proxy.headers
        # The environment's proxies are handled above, and .netrc would replace our token.
        configuration.client_session_kwargs = {"trust_env": False}
        try:
            client = RESTClientObject(configuration)
            if certificates.client:
                with tempfile.TemporaryDirectory() as folder:  # OpenSSL reads keys from files only.
                    pair = Path(folder, "client.pem")
                    pair.write_bytes(certificates.client + b"\n" + certificates.key)
                    client.ssl_context.load_cert_chain(pair, password="")
        except ssl.SSLError:
            raise RefusedError(
                "the certificate-authority, client-certificate or client-key is not valid PEM, "
                "or the key is not the certificate's"
            ) from None
        return client

    async def _exchange(
        self, action: str, method: str, url: str, headers: Headers, body: object
    ) -> bytes:
        """Runs as asyncio code."""
        limits = aiohttp.ClientTimeout(sock_connect=_CONNECT_TIMEOUT, ceil_threshold=math.inf)
        try:
            call = self._client.request(method, url, CIMultiDict(headers), body, None, limits)
            async with (await call).response as response:
                content: bytes = await response.read()
        except (aiohttp.ClientError, OSError) as error:
            raise transport_fault(action, error) from None
        if response.status >= 300:
            raise ApiError(
                action, response.status, content, response.headers.get("Retry-After", "")
            )
        return content

    def _watch_pool(self) -> urllib3.PoolManager:
        context = self._client.ssl_context
        tls = {
            "ssl_context": context,
            "cert_reqs": context.verify_mode,
            "server_hostname": self._cluster.tls_server_name or None,
        }
        if self._proxy is None:
            return urllib3.PoolManager(**tls)
        return urllib3.ProxyManager(
            self._proxy.url, proxy_headers=self._proxy.headers, proxy_ssl_context=context, **tls
        )

    def _url(self, path: str, query: Mapping[str, str] | None) -> str:
        return self._cluster.server + path + (f"?{urlencode(query)}" if query else "")
