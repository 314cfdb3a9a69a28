"""The command line."""

import logging
from importlib import import_module
from typing import TYPE_CHECKING, Any

import click

from nodecensus.cli import exits
from nodecensus.cli.connection import connection_options
from nodecensus.terminal import warn

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

# Each is the function of that name, in the module of that name in `commands/`.
_SUMMARIES = {
    "completion": "Print a shell's completion script.",
    "demo": "Show the main job on a throwaway, real control plane.",
    "dump": "Save the cluster, as JSON that -f takes.",
    "explain": "Show why a node has each label, model and count.",
    "fit": "Show where replicas would fit now.",
    "labels": "Show the label changes that are due.",
    "make-room": "Show the fewest pods to move so that a job fits.",
    "nodes": "Show the accelerators on each node.",
    "pending": "Show the workloads that wait for accelerators.",
    "problems": "Show what is out of order on the accelerator nodes.",
    "queues": "Show the quota of each of Kueue's queues, and its use.",
    "repl": "Open a Python prompt on the cache.",
    "run": "Run the controller, which keeps every node's labels right.",
    "serve": "Serve these answers over HTTP, with a site.",
    "summary": "Show total, allocated and available per model.",
    "tenants": "Show each tenant's pool, quota and use.",
    "usage": "Show the accelerators in use, per model.",
    "version": "Show the version.",
    "why": "Show why a pod or workload is not running.",
}


class _LazyGroup(click.Group):
    """Imports a command when it is used. Help and completion list them from their summaries."""

    def list_commands(self, context: click.Context) -> list[str]:
        return list(_SUMMARIES)

    def get_command(self, context: click.Context, name: str) -> click.Command | None:
        if name not in _SUMMARIES:
            return None
        name = name.replace("-", "_")
        command: click.Command = getattr(import_module(f"{__name__}.commands.{name}"), name)
        return command

    def format_commands(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(_SUMMARIES.items()))

    def shell_complete(self, context: click.Context, incomplete: str) -> list["CompletionItem"]:
        from click.shell_completion import CompletionItem

        names = [name for name in _SUMMARIES if name.startswith(incomplete)]
        options = click.Command.shell_complete(self, context, incomplete)
        return [CompletionItem(name, help=_SUMMARIES[name]) for name in names] + options

    # These two catch a closed pipe before click does, which would exit 1.

    def make_context(self, *arguments: Any, **options: Any) -> click.Context:
        with exits.ending_on_closed_pipe():
            return super().make_context(*arguments, **options)

    def invoke(self, context: click.Context) -> Any:
        with exits.ending_on_closed_pipe():
            return super().invoke(context)


@click.group(
    cls=_LazyGroup,
    # With these, click can suggest the right name for a misspelt one.
    commands=[click.Command(name) for name in _SUMMARIES],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="nodecensus")
@connection_options
@click.option("--url", metavar="URL", help="A nodecensus server to ask.")
@click.option("--request-timeout", metavar="DURATION", help="How long to wait for each request.")
@click.option("-n", "--namespace", metavar="NAME", help="As the command's own.")
@click.pass_context
def cli(context: click.Context, /, **early_flags: Any) -> None:
    """Label Kubernetes nodes from their accelerator capacity, and report their inventory.

    Exit 0 is success, 1 a "no" answer, and 2 an error.
    """
    exits.handle_signals(is_service=context.invoked_subcommand in ("run", "serve"))
    _pass_on(context, {name: value for name, value in early_flags.items() if value})


def _pass_on(context: click.Context, flags: dict[str, Any]) -> None:
    """As in kubectl, a flag before the command counts as the command's own."""
    name = context.invoked_subcommand or ""
    command = cli.get_command(context, name)
    assert command
    for flag in cli.params:
        if flag.name in flags and all(own.name != flag.name for own in command.params):
            raise click.UsageError(f"{name} doesn't take {flag.opts[-1]}")
    context.default_map = {name: flags}


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        warn(record.getMessage())


def _dispatch() -> None:
    try:
        cli(standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())


def main() -> None:
    logging.basicConfig(handlers=[_Warnings()], level=logging.ERROR)
    logging.getLogger("nodecensus").setLevel(logging.WARNING)
    exits.run_to_exit(_dispatch)
