"""The OpenAPI document, generated from the types of the questions and of their documents."""

import importlib.metadata
from http import HTTPStatus
from typing import Any

import msgspec

from nodecensus.server.api import QUESTIONS, methods_of
from nodecensus.server.replies import JSON, Failure
from nodecensus.server.requests import IN_THE_BODY, LARGEST_BODY
from nodecensus.views.document import Document
from nodecensus.views.questions import Question

Schema = dict[str, Any]

_FAILURES = {
    HTTPStatus.BAD_REQUEST: "A parameter or the manifest is wrong, or past a limit.",
    HTTPStatus.FORBIDDEN: "The Host is not one of those in --allowed-host.",
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE: f"The body is larger than {LARGEST_BODY >> 20} MiB.",
    HTTPStatus.TOO_MANY_REQUESTS: "The server is busy with other requests.",
    HTTPStatus.INTERNAL_SERVER_ERROR: "A worker died, or met a bug. The server's log has more.",
    HTTPStatus.SERVICE_UNAVAILABLE: "The cluster has not been read yet, or its usage is unknown.",
}
_CONTAINER = {"name": "main", "resources": {"limits": {"nvidia.com/gpu": "1"}}}
_MANIFESTS = {
    "schema": {"type": ["object", "array"], "items": {"type": "object"}},
    "example": {"apiVersion": "v1", "kind": "Pod", "spec": {"containers": [_CONTAINER]}},
}
_BODY = {
    "description": "Workloads, and what is created with them, as `kubectl apply` takes them.",
    "required": True,
    "content": {JSON: _MANIFESTS, "application/yaml": _MANIFESTS},
}


def openapi_document() -> Schema:
    types: list[type] = [
        Failure,
        *(document for shape in QUESTIONS for document in shape.documents),
    ]
    references, components = msgspec.json.schema_components(
        types, ref_template="#/components/schemas/{name}"
    )
    schemas = dict(zip(types, references, strict=True))
    return {
        "openapi": "3.1.0",
        "info": {"title": "nodecensus", "version": importlib.metadata.version("nodecensus")},
        "servers": [{"url": "."}],  # A relative URL also works under a proxy's path prefix.
        "paths": {
            f"/api/v1/{shape.route}": {
                method.lower(): _operation(shape, method, schemas) for method in methods_of(shape)
            }
            for shape in QUESTIONS
        },
        "components": {"schemas": components},
    }


def _operation(shape: type[Question[Document]], method: str, schemas: dict[type, Schema]) -> Schema:
    def response(description: str, schema: Schema) -> Schema:
        return {"description": description, "content": {JSON: {"schema": schema}}}

    documents = [schemas[document] for document in shape.documents]
    answer = {"anyOf": documents} if len(documents) > 1 else documents[0]
    responses = {"200": response(f"As `nodecensus {shape.route} -o json` prints it.", answer)}
    for status, meaning in _FAILURES.items():
        responses[str(status.value)] = response(meaning, schemas[Failure])
    operation = {
        "operationId": f"{method.lower()}{shape.route.title().replace('-', '')}",
        "summary": shape.__doc__,
        "parameters": _parameters(shape),
        "responses": responses,
    }
    return operation | {"requestBody": _BODY} if method == "POST" else operation


def _parameters(shape: type[Question[Document]]) -> list[Schema]:
    whole = msgspec.json.schema(shape)["$defs"][shape.__name__]
    fields, required = whole["properties"], whole.get("required", ())
    return [
        {"name": name, "in": "query", "required": name in required, "schema": _without_null(schema)}
        for name, schema in fields.items()
        if name != IN_THE_BODY
    ]


def _without_null(schema: Schema) -> Schema:
    """Remove null from a parameter's schema, since a query omits the parameter instead."""
    options = [member for member in schema.get("anyOf", ()) if member != {"type": "null"}]
    kept = {key: value for key, value in schema.items() if key != "anyOf" and value is not None}
    return kept | options[0] if options else kept
