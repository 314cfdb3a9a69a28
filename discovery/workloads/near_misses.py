"""Rejects misspelt or misplaced fields. Ignoring one could wrongly report that a workload fits.

Other unknown fields are accepted, since new Kubernetes versions add fields.
"""

import difflib
from functools import cache, lru_cache
from typing import Any, get_args, get_origin

import msgspec

from nodecensus.discovery.kube.pod_requests import Resources
from nodecensus.discovery.kube.tolerations import Toleration
from nodecensus.errors import InputError

# In these types any unknown key is an error. Each set lists the valid keys that we don't read.
_CLOSED: dict[type, set[str]] = {Resources: set(), Toleration: {"tolerationSeconds"}}
# If one of these fields appears where we don't expect it, it is probably indented wrongly.
_MISPLACED = {
    *("limits", "requests", "resources", "containers", "resourceClaims"),
    *("nodeSelector", "tolerations", "topologySpreadConstraints", "affinity"),
    *("nodeAffinity", "podAffinity", "podAntiAffinity", "nodeSelectorTerms"),
    *("requiredDuringSchedulingIgnoredDuringExecution", "topologyKey", "labelSelector"),
    *("matchExpressions", "matchLabels", "runtimeClassName", "priorityClassName", "schedulerName"),
    *("cpu", "memory", "initContainers", "volumes", "volumeClaimTemplates"),
    *("replicas", "parallelism", "completions", "size", "numOfHosts", "leaderTemplate"),
    *("workerGroupSpecs", "rayClusterSpec", "rayClusterConfig"),
}
_LONG_PREFIX = len("requiredDuringScheduling")


def refuse_near_misses(tree: object, shape: Any, path: str) -> None:
    """Raise InputError if `tree` has a field that is misspelt or misplaced for type `shape`."""
    if isinstance(shape, type) and issubclass(shape, msgspec.Struct):
        if isinstance(tree, dict):
            _check_struct(tree, shape, path)
    elif get_origin(shape) is dict:
        if isinstance(tree, dict):
            for key, value in tree.items():
                refuse_near_misses(value, get_args(shape)[1], f"{path}.{key}")
    elif get_origin(shape) in (tuple, list):
        if isinstance(tree, list):
            for number, item in enumerate(tree):
                refuse_near_misses(item, get_args(shape)[0], f"{path}[{number}]")
    else:  # An optional type, or a plain one.
        for member in get_args(shape):
            refuse_near_misses(tree, member, path)


def _check_struct(tree: dict[Any, object], shape: type[msgspec.Struct], path: str) -> None:
    fields = _fields(shape)
    for key, value in tree.items():
        place = f"{path}.{key}".removeprefix(".")
        if key in fields:
            refuse_near_misses(value, fields[key], place)
        elif not fields or key in _CLOSED.get(shape, ()):
            continue
        elif meant := _nearest(str(key)[:99], shape):
            raise InputError(f"{place} is not a field; did you mean {meant}?")
        elif key in _MISPLACED or "/" in str(key):  # A resource, label or annotation.
            raise InputError(f"{place} is not a field at this level; check its indentation")
        elif shape in _CLOSED:
            raise InputError(f"{place} is not a field; there are {', '.join(fields)}")


@cache
def _fields(shape: type[msgspec.Struct]) -> dict[str, Any]:
    return {field.encode_name: field.type for field in msgspec.structs.fields(shape)}


@lru_cache(maxsize=1024)
def _nearest(key: str, shape: type[msgspec.Struct]) -> str | None:
    written = key.casefold().replace("_", "").replace("-", "")
    for field in _fields(shape):
        name = field.casefold()
        edits = difflib.SequenceMatcher(None, written, name).get_opcodes()
        typos = sum(max(b - a, d - c) for edit, a, b, c, d in edits if edit != "equal")
        allowed = 0 if len(name) < 5 else 1 if len(name) < 8 else 2
        starts_alike = len(name) > _LONG_PREFIX and written.startswith(name[:_LONG_PREFIX])
        if typos <= allowed or starts_alike:
            return field
    return None
