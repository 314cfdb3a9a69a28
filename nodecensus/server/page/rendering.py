"""Fills in the page's templates. Whatever comes from a cluster or a caller is escaped."""

import base64
import hashlib
from http import HTTPStatus
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup

from nodecensus.server.replies import Reply, reply_of
from nodecensus.terminal import printable

# The CSS and script are inlined, so that the page is one request under any proxy path.
_STYLE, _SCRIPT = (
    (files(__package__) / name).read_text("utf-8") for name in ("page.css", "page.js")
)


def _allowing(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


HEADERS = {
    "Content-Security-Policy": (
        f"default-src 'none'; style-src {_allowing(_STYLE)}; script-src {_allowing(_SCRIPT)}; "
        "connect-src 'self'; img-src data:; form-action 'self'; base-uri 'none'; "
        "frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",
}

_environment = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__, "."),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    finalize=lambda value: printable(value) if type(value) is str else value,
)
_environment.globals |= {"style": Markup(_STYLE), "script": Markup(_SCRIPT)}
_environment.filters["number"] = lambda value: "unknown" if value is None else f"{value:,}"
# Compile the templates at import, so that the workers inherit them.
_TEMPLATES = {
    name: _environment.get_template(name) for name in _environment.list_templates(["html"])
}


def render(template: str, status: int = HTTPStatus.OK, **values: Any) -> Reply:
    return reply_of(_TEMPLATES[template].render(values).encode(), "text/html", status)
