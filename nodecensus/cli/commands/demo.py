"""`demo`."""

import click

from nodecensus.sandbox.demo import run_demo


@click.command()
@click.option("--keep", is_flag=True, help="Leave the sandbox and the site up until Ctrl-C.")
def demo(keep: bool) -> None:
    """Show labels and stuck jobs on a throwaway, real control plane."""
    run_demo(keep)
