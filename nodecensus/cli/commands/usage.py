"""`usage`."""

from typing import Any

import click

from nodecensus.cli.clusters import ask_each, show_each
from nodecensus.cli.history import or_device_hours
from nodecensus.cli.options import device_options, lists_pods
from nodecensus.cli.output import show_table
from nodecensus.cli.reading import Reading, reads_or_asks_several
from nodecensus.views.usage import UsageQuestion, usage_table


class _Breakdown(click.Choice[str]):
    """The choices show in help and completion. `kinds_for` checks the value, with its KEY."""

    def __init__(self) -> None:
        super().__init__(["namespace", "node", "pod", "owner", "label=KEY"])

    def convert(
        self, value: Any, _param: click.Parameter | None, _ctx: click.Context | None
    ) -> str:
        return str(value)


@click.command()
@reads_or_asks_several
@device_options
@lists_pods
@click.option(
    "--by",
    type=_Breakdown(),
    help="Break it down. A pod that lacks the label counts under its namespace's.",
)
@or_device_hours
def usage(reading: Reading, **flags: Any) -> None:
    """Show the accelerators in use, or the device-hours of a period."""
    question = UsageQuestion(**flags)
    if reading.clusters is not None:
        answers = ask_each(reading, question)
        show_each(reading, answers, lambda _, own, wide: usage_table(own, question.by, wide))
        return
    document = reading.ask(question)
    show_table(reading, document, lambda wide: usage_table(document, question.by, wide))
