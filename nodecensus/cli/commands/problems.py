"""`problems`."""

import sys
from collections.abc import Sequence
from dataclasses import replace

import click

from nodecensus.cli import exits
from nodecensus.cli.output import print_with_prose, show
from nodecensus.cli.reading import Reading, reads_or_asks
from nodecensus.views.problems import ProblemsQuestion, needs_attention, problems_table
from nodecensus.views.sorting import row_order


@click.command()
@reads_or_asks
@click.argument("names", metavar="[NODE]...", nargs=-1)
@click.option("--exit-code", is_flag=True, help="Exit 1 if there is a problem.")
def problems(reading: Reading, names: Sequence[str], exit_code: bool) -> None:
    """Show what is out of order on the accelerator nodes.

    With names, only on those nodes.
    """
    named = tuple(name.removeprefix("node/") for name in names)
    document = reading.ask(ProblemsQuestion(name=named))
    order = row_order(problems_table(document, wide=True), reading.sort_by)
    document = replace(document, problems=[document.problems[index] for index in order])
    content = problems_table(document, wide=reading.wide or sys.stdout.isatty())
    show(reading, document, lambda: print_with_prose(reading, content, first_prose="PROBLEM"))
    if exit_code and any(map(needs_attention, document.problems)):
        sys.exit(exits.NO)
