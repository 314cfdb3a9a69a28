"""`make-room`."""

import sys
from typing import Any

import click

from nodecensus.cli import exits
from nodecensus.cli.job_options import fit_question, job_options
from nodecensus.cli.output import print_data, table_lines
from nodecensus.cli.reading import Reading, reads
from nodecensus.discovery.diagnosis.finding import parse_name
from nodecensus.discovery.diagnosis.required_kinds import required_kinds_of_diagnosis
from nodecensus.discovery.kube.selector import parse_selector
from nodecensus.discovery.snapshot import make_room_for_request
from nodecensus.errors import InputError
from nodecensus.terminal import say, warn, wrapped
from nodecensus.views.document import caveat_lines
from nodecensus.views.make_room import PlanDocument, blocked_table, moves_table, plan_document


@click.command("make-room")
@reads
@click.argument("name", metavar="[POD|KIND/NAME]", required=False)
@click.option(
    "--node", multiple=True, metavar="NODE", help="Empty this node, as for maintenance. Repeatable."
)
@click.option("--node-selector", metavar="SELECTOR", help="Empty the nodes with these labels.")
@job_options
def make_room(
    reading: Reading,
    name: str | None,
    node: tuple[str, ...],
    node_selector: str | None,
    **options: Any,
) -> None:
    """Show the fewest pods to move so that a job fits.

    It changes nothing, and prints the steps as commands to review. Exit 1 unless it is possible.
    """
    namespace = options["namespace"]
    describes_a_job = any(value for key, value in options.items() if key != "namespace")
    nodes = [each.removeprefix("node/") for each in node]
    if sum((name is not None, bool(nodes) or node_selector is not None, describes_a_job)) != 1:
        raise InputError(
            "give one of POD, KIND/NAME, --pod FILE, --model or --family, --node or --node-selector"
        )
    parse_selector(node_selector or "", "--node-selector")
    if name is not None:
        parse_name(name)  # A mistake is reported before a long read.
    fit_request = fit_question(reading, **options).fit_request() if describes_a_job else None
    snapshot = reading.snapshot_for(required_kinds_of_diagnosis)
    if fit_request:
        plan = make_room_for_request(snapshot, fit_request)
    else:
        plan = snapshot.make_room(name, namespace, node=nodes or None, node_selector=node_selector)
    document = plan_document(snapshot, plan, ["kubectl", *reading.connection.for_kubectl()])
    if reading.prints_data:
        print_data(reading, document)
    else:
        _print(reading, document)
    warn(*document.warnings)  # Last, where they are read before the commands are run.
    if not document.possible:
        sys.exit(exits.NO)


def _print(reading: Reading, document: PlanDocument) -> None:
    say(*wrapped([document.summary]))
    for content in (moves_table(document), blocked_table(document)):
        if content.rows:
            say("", *table_lines(reading, content))
    if document.commands:
        say(
            "", "Review these, and run them in order:", *(f"  {each}" for each in document.commands)
        )
    say(*wrapped(caveat_lines(document.unchecked, document.assumed)))
