"""The flags of `usage` that ask Prometheus about the past, in place of a cluster."""

import functools
from typing import Any

import click

from nodecensus.cli.connection import Command
from nodecensus.cli.output import show_table
from nodecensus.cli.reading import Reading
from nodecensus.errors import InputError
from nodecensus.views.device_hours import device_hours_table

# The parameters that mean something for the past. Any other is refused, even one added later.
_APPLICABLE = (
    *("over", "prometheus", "by", "namespace", "all_namespaces", "kind"),
    *("output", "no_headers", "sort_by", "request_timeout"),
)


def or_device_hours(command: Command) -> Command:
    """Give a command --over and --prometheus, with which it shows device-hours instead."""

    @click.option("--over", metavar="PERIOD", help="Show device-hours in this period, such as 30d.")
    @click.option("--prometheus", metavar="URL", help="The Prometheus that --over asks.")
    @functools.wraps(command)
    def either(reading: Reading, over: str | None, prometheus: str | None, **flags: Any) -> None:
        if over is None and prometheus is None:
            command(reading, **flags)
        elif over is None or prometheus is None:
            raise InputError("--over and --prometheus need each other")
        else:
            _show_device_hours(reading, prometheus, over, flags)

    return either


def _show_device_hours(reading: Reading, url: str, over: str, flags: dict[str, Any]) -> None:
    from nodecensus.remote.prometheus import device_hours

    context = click.get_current_context()
    for parameter in context.command.params:
        if parameter.name not in _APPLICABLE and context.params.get(parameter.name or ""):
            raise InputError(f"{parameter.opts[-1]} doesn't go with --over, which asks Prometheus")
    document = device_hours(
        url,
        over,
        by="namespace" if flags["by"] is None else flags["by"],
        namespace=flags["namespace"],
        kind=flags["kind"],
        timeout=reading.request_timeout,
    )
    show_table(reading, document, lambda _wide: device_hours_table(document))
