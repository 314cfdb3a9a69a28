"""`why`."""

import click

from nodecensus.cli.output import show
from nodecensus.cli.reading import Reading, reads
from nodecensus.discovery.diagnosis.finding import parse_name
from nodecensus.discovery.diagnosis.required_kinds import required_kinds_of_diagnosis
from nodecensus.terminal import say, wrapped
from nodecensus.views.why import why_document, why_lines


@click.command()
@reads
@click.argument("name", metavar="POD|KIND/NAME")
@click.option("-n", "--namespace", metavar="NAME", help="[default: the context's]")
def why(reading: Reading, name: str, namespace: str | None) -> None:
    """Show why a pod or workload is not running."""
    parse_name(name)  # A mistake is reported before a long read.
    snapshot = reading.snapshot_for(required_kinds_of_diagnosis)
    document = why_document(snapshot, name, namespace)
    show(reading, document, lambda: say(*wrapped(why_lines(document))))
