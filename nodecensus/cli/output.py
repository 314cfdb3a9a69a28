"""Prints a result in the form that was asked for."""

import re
import sys
from collections.abc import Iterable, Sequence

from nodecensus.cli.options import Reading
from nodecensus.terminal import remark, say, table


def print_data(reading: Reading, data: object) -> bool:
    """Print JSON or YAML if either was asked for, and tell whether it was."""
    import msgspec

    if reading.output == "json":
        text = msgspec.json.format(msgspec.json.encode(data)).decode()
        if not text.isascii() or "\x7f" in text:  # JSON leaves these control characters raw.
            text = re.sub(r"[^\n -~]+", lambda found: _escaped(found[0]), text)
        print(text, flush=True)
    elif reading.output == "yaml":
        import yaml

        dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
        plain = msgspec.json.decode(msgspec.json.encode(data))
        yaml.dump(plain, sys.stdout, dumper, sort_keys=False)
        sys.stdout.flush()
    return reading.output in ("json", "yaml")


def print_table(
    reading: Reading, header: Sequence[str], rows: Iterable[Sequence[object]], if_empty: str
) -> None:
    if rows := list(rows):
        say(*table(header, rows, headers=not reading.no_headers))
    else:
        remark(if_empty)


def _escaped(text: str) -> str:
    units = text.encode("utf-16-be").hex()
    return "".join(f"\\u{units[start : start + 4]}" for start in range(0, len(units), 4))
