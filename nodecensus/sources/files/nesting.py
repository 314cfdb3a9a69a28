"""The limit on nesting. Python's own depends on its version, so JSON is measured here."""

import re

from nodecensus.errors import InputError

DEEPEST = 100
TOO_DEEP = f"nested deeper than the limit of {DEEPEST}"

_AS_SQUARE_BRACKETS = bytes.maketrans(b"{}", b"[]")
_PLAIN_TEXT = bytes(set(range(256)) - set(b'"[]{}'))
# A chunk never ends in a backslash, so that no escape is cut in two.
_CHUNK = re.compile(rb"(?s).{1,262144}(?:(?<=\\)\\*.?)?")


def check_json_depth(content: bytes) -> None:
    """Reduce the JSON to its brackets, with operations that are quick on a very large dump."""
    marks = b"".join(_quotes_and_brackets(chunk[0]) for chunk in _CHUNK.finditer(content))
    brackets = re.sub(rb'"[^"]*"', b"", marks)  # The few strings that have a bracket in them.
    if b"[" * (DEEPEST + 1) in brackets:
        raise InputError(TOO_DEEP)
    for _ in range(DEEPEST):
        brackets = brackets.replace(b"[]", b"")  # This takes off the innermost level.
    if b"[]" in brackets:
        raise InputError(TOO_DEEP)


def _quotes_and_brackets(chunk: bytes) -> bytes:
    unescaped = re.sub(rb"\\.", b"", chunk)
    return unescaped.translate(_AS_SQUARE_BRACKETS, _PLAIN_TEXT).replace(b'""', b"")
