"""`why`."""

import click

from nodecensus.cli.output import show
from nodecensus.cli.reading import Reading, reads_or_falls_back
from nodecensus.terminal import say, wrapped
from nodecensus.views.job_questions import WhyQuestion
from nodecensus.views.why import why_lines


@click.command()
@reads_or_falls_back
@click.argument("name", metavar="POD|KIND/NAME")
@click.option(
    "-n", "--namespace", metavar="NAME", help="The workload's namespace.  [default: the context's]"
)
def why(reading: Reading, name: str, namespace: str | None) -> None:
    """Show why a pod or workload is not running."""
    document = reading.ask(WhyQuestion(name=name, namespace=namespace))
    show(reading, document, lambda: say(*wrapped(why_lines(document))))
