"""Chooses a proxy as kubectl does."""

import base64
import ipaddress
from collections.abc import Mapping
from urllib.parse import unquote, urlsplit

import msgspec

from nodecensus.errors import InputError
from nodecensus.informers.client.kubeconfig import ClusterEntry, is_web_address

_DEFAULT_PORTS = {"http": 80, "https": 443}


class Proxy(msgspec.Struct, frozen=True):
    url: str  # Without the password, so that errors can show it.
    headers: dict[str, str]


def find_proxy(cluster: ClusterEntry, environ: Mapping[str, str]) -> Proxy | None:
    source, url = "proxy-url", cluster.proxy_url
    if not url:
        server = urlsplit(cluster.server)
        source = f"{server.scheme.upper()}_PROXY"
        url = environ.get(source) or environ.get(source.lower(), "")
        exempt = (environ.get("NO_PROXY") or environ.get("no_proxy", "")).lower().split(",")
        host, port = server.hostname or "", server.port or _DEFAULT_PORTS[server.scheme]
        if not url or is_loopback(host) or any(_exempts(e.strip(), host, port) for e in exempt):
            return None
    url = url if "://" in url else f"http://{url}"
    if not is_web_address(url):
        scheme = url.partition("://")[0]
        raise InputError(f"{source}: this {scheme} address won't do; give http(s)://HOST:PORT")
    parts = urlsplit(url)
    headers = {}
    if parts.username:
        login = basic_login(unquote(parts.username), unquote(parts.password or ""))
        headers["Proxy-Authorization"] = login
    return Proxy(f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}", headers)


def basic_login(username: str, password: str) -> str:
    return "Basic " + base64.b64encode(f"{username}:{password}".encode()).decode()


def is_loopback(host: str) -> bool:
    return host == "localhost" or _within(host, "127.0.0.0/8") or _within(host, "::1")


def _exempts(entry: str, host: str, port: int) -> bool:
    entry = entry.removesuffix(f":{port}").strip("[]")
    if entry == "*" or _within(host, entry):
        return True
    domain = entry.removeprefix("*")
    if domain.startswith("."):
        return host.endswith(domain)
    return bool(domain) and f".{host}".endswith(f".{domain}")


def _within(host: str, network: str) -> bool:
    try:
        return ipaddress.ip_address(host) in ipaddress.ip_network(network, strict=False)
    except ValueError:
        return False
