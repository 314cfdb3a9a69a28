"""Label syntax, wildcards, and the nearest name to a misspelt one."""

import difflib
import re
from collections.abc import Iterable
from functools import lru_cache

from nodecensus.errors import InputError

_NAME = re.compile(r"[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?")
_DOMAIN = re.compile(r"[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*")
_NAME_RULE = "at most 63 letters, digits, '-', '_' or '.', with a letter or digit at each end"


def check_label_key(key: str) -> None:
    prefix, slash, name = key.rpartition("/")
    if slash and (len(prefix) > 253 or not _DOMAIN.fullmatch(prefix)):
        raise InputError(f"{key!r} is not a label key: before '/' comes a lower-case DNS name")
    if not _NAME.fullmatch(name):
        raise InputError(f"{key!r} is not a label key: its name takes {_NAME_RULE}")


def check_label_value(value: str) -> None:
    if value and not _NAME.fullmatch(value):
        raise InputError(f"{value!r} is not a label value: it takes {_NAME_RULE}")


def check_resource_pattern(pattern: str) -> None:
    if not re.fullmatch(r"([-a-z0-9.*]+/)?[-A-Za-z0-9_.*]+", pattern):
        raise InputError(f"{pattern!r} is not a resource name such as example.com/npu")


@lru_cache(maxsize=8192)
def matches(name: str, patterns: tuple[str, ...]) -> bool:
    """Tell whether a name fits any pattern, in which `*` stands for any text."""
    return any(
        re.fullmatch(".*".join(map(re.escape, pattern.split("*"))), name) for pattern in patterns
    )


def suggest(name: str, known: Iterable[str]) -> str:
    """Return a clause that offers the nearest known name, or nothing if none is known."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    containing = [folded for folded in by_folded if name.casefold() in folded]
    nearest = difflib.get_close_matches(name.casefold(), containing or by_folded, n=1, cutoff=0)
    return f"; the nearest is {by_folded[nearest[0]]}" if nearest else ""
