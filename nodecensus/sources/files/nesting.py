"""The limit on nesting. Python's own depends on its version, so JSON is measured here."""

import re

from nodecensus.errors import InputError

DEEPEST = 100
TOO_DEEP = f"nested deeper than the limit of {DEEPEST}"

_ESCAPE_LETTERS = b"/bfnrtu"
_AS_SQUARE_BRACKETS = bytes.maketrans(b"{}", b"[]")
_PLAIN_TEXT = bytes(set(range(256)) - set(b'"[]{}\\' + _ESCAPE_LETTERS))


def check_json_depth(content: bytes) -> None:
    """Reduce the JSON to its brackets, with operations that are quick on a very large dump."""
    chunks = (content[start : start + 2**18] for start in range(0, len(content), 2**18))
    marks = b"".join(chunk.translate(_AS_SQUARE_BRACKETS, _PLAIN_TEXT) for chunk in chunks)
    marks = re.sub(rb"\\.", b"", marks).translate(None, _ESCAPE_LETTERS).replace(b'""', b"")
    brackets = re.sub(rb'"[^"]*"', b"", marks)  # The few strings that have a bracket in them.
    if b"[" * (DEEPEST + 1) in brackets:
        raise InputError(TOO_DEEP)
    for _ in range(DEEPEST):
        brackets = brackets.replace(b"[]", b"")  # This takes off the innermost level.
    if b"[]" in brackets:
        raise InputError(TOO_DEEP)
