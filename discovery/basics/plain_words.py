"""Rewords the decoder's complaints about a field, for people who wrote YAML and not Python."""

import re

_TYPES = {
    "int": "a whole number",
    "float": "a number",
    "str": "text",
    "bool": "true or false",
    "array": "a list",
    "object": "a mapping",
    "null": "empty",
}
_AT = r"(?: - at `\$\.?(?P<path>[^`]*)`)?"
_WRONG_TYPE = re.compile(
    rf"Expected `(?P<wanted>[a-z| ]+)`(?:, got `(?P<given>\w+)`)?(?![ ][<>]){_AT}"
)
_MISSING = re.compile(rf"Object missing required field `(?P<field>[^`]*)`{_AT}")


def in_plain_words(message: str) -> str:
    return _MISSING.sub(_missing, _WRONG_TYPE.sub(_wrong_type, message))


def _wrong_type(found: re.Match[str]) -> str:
    names = (name for name in found["wanted"].split(" | ") if name != "null")
    wanted = " or ".join(_TYPES.get(name, name) for name in names)
    given = f", not {_TYPES.get(found['given'], found['given'])}" if found["given"] else ""
    return f"{found['path'] or 'it'} must be {wanted}{given}"


def _missing(found: re.Match[str]) -> str:
    return f"{'.'.join(filter(None, (found['path'], found['field'])))} is missing"
