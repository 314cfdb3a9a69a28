"""`explain`."""

import click

from nodecensus.cli.options import lists_pods
from nodecensus.cli.output import show
from nodecensus.cli.reading import Reading, reads_or_falls_back
from nodecensus.terminal import say, wrapped
from nodecensus.views.explain import ExplainQuestion, explanation_lines


@click.command()
@reads_or_falls_back
@lists_pods
@click.argument("node")
def explain(reading: Reading, node: str, namespace: str | None) -> None:
    """Show why a node has each label, model and count.

    It also lists the pods that hold the node's devices.
    """
    document = reading.ask(ExplainQuestion(node=node, namespace=namespace))
    show(reading, document, lambda: say(*wrapped(explanation_lines(document))))
