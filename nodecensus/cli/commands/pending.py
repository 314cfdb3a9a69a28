"""`pending`."""

import sys
from dataclasses import replace

import click

from nodecensus.cli.options import lists_pods
from nodecensus.cli.output import print_table, show, table_lines
from nodecensus.cli.reading import Reading, reads_or_asks
from nodecensus.errors import InputError
from nodecensus.terminal import say, wrapped
from nodecensus.views.document import Table
from nodecensus.views.job_questions import PendingQuestion
from nodecensus.views.pending import pending_table
from nodecensus.views.sorting import row_order


@click.command()
@reads_or_asks
@lists_pods
def pending(reading: Reading, namespace: str | None) -> None:
    """Show the workloads that wait for accelerators."""
    document, now = reading.ask_with_time(PendingQuestion(namespace=namespace))
    if reading.output == "name" and any(row.owner is None for row in document.pending):
        raise InputError("-o name needs a server that runs with --show-names")
    order = row_order(pending_table(document, now), reading.sort_by)
    document = replace(document, pending=[document.pending[index] for index in order])
    show(reading, document, lambda: _print(reading, pending_table(document, now)))


def _print(reading: Reading, content: Table) -> None:
    """On a screen each cause goes below its row. In a pipe a row stays one line."""
    if not content.rows or reading.prints_only_rows or not sys.stdout.isatty():
        print_table(reading, content)
        return
    lines = table_lines(reading, Table(content.header[:-1], [row[:-1] for row in content.rows]))
    say(*lines[: -len(content.rows)])
    for line, row in zip(lines[-len(content.rows) :], content.rows, strict=True):
        say(line, *wrapped([f"  {row[-1]}"]))
