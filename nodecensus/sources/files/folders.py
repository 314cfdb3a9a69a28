"""Which files of a folder are part of a dump. A support bundle holds much else besides."""

import os
import re
from pathlib import Path

from nodecensus.discovery.kube.kinds import FOR_FIT, WORKLOADS, kind_named
from nodecensus.errors import InputError
from nodecensus.sources.files.documents import CutShortError, StrPath

# Without the other kinds, such as Events, an answer only has less detail.
_NEEDED = (*FOR_FIT, *WORKLOADS)
_SUFFIXES = (".json", ".yaml", ".yml")
# Of a file that didn't parse, only its text can tell whether it was meant to hold objects.
_KIND_OF_OURS = re.compile(rb"""\bkind["']?: *["']?(\w*List|Node|Pod|Resource\w+|Status)\b""", re.I)
_PAIRS_OF_KEYS = ((b"apiVersion", b"items"), (b"metadata", b"spec"), (b"metadata", b"status"))
# The apiVersion and kind at the top of a JSON or YAML document, in either order.
_JSON_START = re.compile(rb"""(?m)^\{((?:\s*"(?:apiVersion|kind)":\s*"[^"]*",?){0,2})""")
_TYPE_FIELD = re.compile(rb"""(?m)(?:^|")(apiVersion|kind)"?: *["']?([\w./-]+)""")
_YAML_TYPE_LINE = re.compile(rb"(?m)^(?:apiVersion|kind): .*")
# The names that support bundles give to the files and folders of other built-in kinds.
_OTHER_RESOURCES = re.compile(
    r"(configmap|secret|event|service|serviceaccount|endpoint(slice)?|lease|daemonset"
    r"|(cluster)?role(binding)?|controllerrevision|replicationcontroller|volumeattachment"
    r"|customresourcedefinition|horizontalpodautoscaler|(mutating|validating)webhookconfiguration)s"
    r"|ingress(es)?|networkpolic(y|ies)"
)
_QUALIFIED_RESOURCE = re.compile(r"([a-z0-9]+s)\.((?:[-a-z0-9]+\.)+[a-z]+)")  # As plural.group.


def files_in(folder: StrPath) -> list[Path]:
    files = [
        file
        for file in sorted(Path(folder).rglob("*"))
        if file.suffix.lower() in _SUFFIXES and file.is_file()
        if not any(part.startswith(".") for part in file.relative_to(folder).parts)
    ]
    if not files:
        raise InputError(f"{os.fspath(folder)}: this folder has no .json, .yaml or .yml file")
    return files


def holds_no_objects(content: bytes, error: InputError) -> bool:
    """Tell whether a file that we failed to read can be passed over with no object lost."""
    if isinstance(error, CutShortError) or _KIND_OF_OURS.search(content):
        return False
    return not any(all(_has_key(content, key) for key in pair) for pair in _PAIRS_OF_KEYS)


def is_of_another_kind(content: bytes, path_in_folder: Path) -> bool:
    """Tell whether the start of a file, or else its path, shows a kind that we don't read."""
    if content.lstrip().startswith(b"{"):
        starts = _JSON_START.findall(content)
    else:
        documents = filter(bytes.strip, re.split(rb"(?m)^---.*", content))
        starts = [b"\n".join(_YAML_TYPE_LINE.findall(document)) for document in documents]
    shown = set(map(_start_shows_another_kind, starts))
    if False in shown or shown == {True}:
        return False not in shown
    shown = set(map(_name_shows_another_kind, path_in_folder.with_suffix("").parts))
    return True in shown and False not in shown


def _start_shows_another_kind(start: bytes) -> bool | None:
    """Return None if it shows no kind. A plain List may hold any."""
    fields = {key.decode(): value.decode() for key, value in _TYPE_FIELD.findall(start)}
    if not (kind := fields.get("kind", "").removesuffix("List")):
        return None
    group = fields["apiVersion"].rpartition("/")[0] if "apiVersion" in fields else None
    return kind[0].isupper() and kind_named(kind, group) not in _NEEDED


def _name_shows_another_kind(name: str) -> bool | None:
    """Return None if it is not the name of a resource."""
    if qualified := _QUALIFIED_RESOURCE.fullmatch(name):
        return qualified.groups() not in {(kind.plural, kind.group) for kind in _NEEDED}
    word = re.sub(r"[-_]", "", name.lower())
    if any(word == kind.plural for kind in _NEEDED):
        return False
    return True if _OTHER_RESOURCES.fullmatch(word) else None


def _has_key(content: bytes, key: bytes) -> bool:
    return re.search(rb"\b" + key + rb"""["']?:""", content) is not None
