"""The command line. Commands import their work when they run, so that `--help` is quick."""

import logging
import os
import signal
import sys

import click

from nodecensus.cli import controller, inventory, labels, placement, startup, summary, tools
from nodecensus.errors import NodecensusError
from nodecensus.terminal import remark, warn


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="nodecensus")
def cli() -> None:
    """Label Kubernetes nodes from their accelerator capacity, and report their inventory.

    Exit 0 is success, 1 a "no" answer, and 2 an error.
    """


for command in (
    controller.run,
    inventory.nodes,
    inventory.usage,
    summary.summary,
    labels.labels,
    labels.explain,
    placement.fit,
    placement.tenants,
    tools.repl,
    tools.demo,
    tools.completion,
):
    cli.add_command(command)


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        warn(record.getMessage())


def main() -> None:
    startup.collect_garbage_rarely()
    logging.basicConfig(handlers=[_Warnings()], level=logging.ERROR)
    logging.getLogger("nodecensus").setLevel(logging.WARNING)
    try:
        cli(standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except click.ClickException as error:
        remark(f"error: {error.format_message()}")
        sys.exit(2)
    except NodecensusError as error:
        remark(f"error: {error}")
        sys.exit(2)
    except OSError as error:  # Such as a full disk under the output. Exit 1 would read as a "no".
        remark(f"error: {error}")
        os._exit(2)  # A normal exit would try the same output again.
    except click.Abort:
        sys.exit(128 + signal.SIGINT)
