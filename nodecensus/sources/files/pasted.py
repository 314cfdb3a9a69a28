"""Recognises what a chat, a web page or an unrendered template leaves in a YAML file."""

import re
import unicodedata
from collections.abc import Iterator

from nodecensus.errors import InputError

_LARGEST = 2**22  # Nobody pastes more, and a dump is too large to go through line by line.
_BEFORE_VALUE = r"[ -]*(?:[\w./-]+: *)?"
_ODD_SPACE = re.compile(rf"{_BEFORE_VALUE}([\xa0\u2000-\u200b\u202f\u3000])")
_TEMPLATE = re.compile(rf"{_BEFORE_VALUE}{{{{")
_OPENS_BLOCK = re.compile(r"([ -]*)(?:[^#]*: +|(?<=- ))[|>][-+\d]*\s*(?:#.*)?")


def refuse_odd_spaces(content: bytes) -> None:
    """YAML takes such a space for a letter, so the file may parse and mean something else."""
    for number, line in () if content.isascii() else _lines(content):
        if found := _ODD_SPACE.match(line):
            name = f"{unicodedata.name(found[1]).lower()} (U+{ord(found[1]):04X})"
            raise InputError(
                f"line {number}: it has the character {name}, as text from a web page often does; "
                "replace each one with a plain space"
            )


def refuse_leftovers(content: bytes, error: InputError) -> None:
    """Raise a clearer error than the parser's, if something up to its line explains it."""
    if not (place := re.match(r"line (\d+): ", str(error))):
        return
    refuse_odd_spaces(content)
    for number, line in _lines(content):
        if number > int(place[1]):
            return
        if line.lstrip().startswith(("```", "~~~")):
            problem = f"{line.lstrip()[:3]} is a Markdown fence; keep only what is between the two"
        elif _TEMPLATE.match(line):
            problem = "{{ is part of a template; render it first, as with `helm template`"
        elif number == int(place[1]) and re.match(r" *\t", line) and "YAML" in str(error):
            problem = "it is indented with a tab, which YAML forbids; use spaces"
        else:
            continue
        raise InputError(f"line {number}: {problem}")


def _lines(content: bytes) -> Iterator[tuple[int, str]]:
    """Yield the numbered lines, except those of block scalars, which may hold any text."""
    if len(content) > _LARGEST:
        return
    inside = None  # The indentation of the open block's lines.
    for number, line in enumerate(content.decode(errors="replace").split("\n"), 1):
        if inside and (line.startswith(inside) or not line.strip()):
            continue
        opening = _OPENS_BLOCK.fullmatch(line[:200])
        inside = " " * (len(opening[1]) + (":" in line)) if opening else None
        yield number, line[:200]
