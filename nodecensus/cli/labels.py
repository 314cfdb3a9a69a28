"""`labels` and `explain`."""

import sys
import time
from functools import partial
from typing import TYPE_CHECKING

import click

from nodecensus.cli.options import Reading, rate_options, reads
from nodecensus.cli.output import print_data, print_table
from nodecensus.errors import ClusterError, InputError
from nodecensus.terminal import NONE, progress, remark, say, warn, wrapped

if TYPE_CHECKING:
    from nodecensus.discovery.labels import LabelPlan
    from nodecensus.discovery.objects import Node

    Plans = list[tuple[Node, LabelPlan]]


@click.command()
@reads
@click.option("--apply", is_flag=True, help="Make the changes.")
@click.option("--prune", is_flag=True, help="Take every managed label off, as when uninstalling.")
@click.option("--dry-run", is_flag=True, help="Only show what --apply or --prune would do.")
@click.option("--exit-code", is_flag=True, help="Exit 1 if any change is due.")
@rate_options
def labels(
    reading: Reading,
    apply: bool,
    prune: bool,
    dry_run: bool,
    exit_code: bool,
    patch_qps: float,
    patch_burst: int,
) -> None:
    """Show the label changes that are due.

    Nothing is written without --apply or --prune.
    """
    writes = (apply or prune) and not dry_run
    if writes and reading.files:
        raise InputError("labels can't be written to a file; drop -f, or add --dry-run")
    plans = _plans(reading, prune)
    _print_plans(reading, plans)
    if writes and plans:
        _write(reading, plans, patch_qps, patch_burst)
    if exit_code and plans:
        sys.exit(1)


def _plans(reading: Reading, prune: bool) -> "Plans":
    from nodecensus.discovery.explain import WIDEN_GPU_RULE, Explainer
    from nodecensus.discovery.labels import plan_labels, plan_pruning
    from nodecensus.discovery.selector import selects

    rules, selector = reading.settings.label_rules(), reading.own_selector()
    objects, now = reading.objects(usage=False), time.time()
    nodes = sorted((n for n in objects.nodes if selects(selector, n.labels)), key=lambda n: n.name)
    if prune:
        return [(node, plan) for node in nodes if (plan := plan_pruning(rules, node)).changes]

    explainer = Explainer(objects, reading.settings)
    if "resourceslices" in objects.unread and any(rule.drivers for rule in rules):
        why = objects.unread["resourceslices"] or "the dump has no ResourceSlices"
        warn(f"labels of rules with drivers are not removed: {why}")
    if missed := [node.name for node in nodes if explainer.misses_gpu_label(node, now)]:
        more = f" and {len(missed) - 10} more" if len(missed) > 10 else ""
        remark(f"note: NVIDIA cards on {', '.join(missed[:10])}{more}, but {WIDEN_GPU_RULE}")
    plans = [(node, plan_labels(rules, node, explainer.drivers_on(node), now)) for node in nodes]
    return [(node, plan) for node, plan in plans if plan.changes]


def _print_plans(reading: Reading, plans: "Plans") -> None:
    changes = [
        {
            "node": node.name,
            "set": {key: value for key, value in plan.patch.items() if value is not None},
            "remove": [key for key, value in plan.patch.items() if value is None],
        }
        for node, plan in plans
    ]
    if print_data(reading, {"changes": changes}):
        return
    header = ["NODE", "ACTION", "LABEL", "CURRENT", "REASON"][
        : 5 if reading.output == "wide" else 3
    ]
    rows = [
        [
            node.name,
            "remove" if change.value is None else "set",
            change.key if change.value is None else f"{change.key}={change.value}",
            node.labels.get(change.key, NONE),
            change.reason,
        ][: len(header)]
        for node, plan in plans
        for change in plan.changes
    ]
    print_table(reading, header, rows, "No label needs to change.")


def _write(reading: Reading, plans: "Plans", qps: float, burst: int) -> None:
    from nodecensus.actors.patcher import PatchSettings
    from nodecensus.oneshot import apply_patches

    patches = [(node, plan.patch) for node, plan in plans]
    with progress() as report:
        settings = PatchSettings(qps, burst)
        work = partial(apply_patches, patches=patches, settings=settings, report=report)
        failed = reading.on_cluster(work)
    if failed:
        node, reason = next(iter(failed.items()))
        raise ClusterError(
            f"{len(failed)} of {len(plans)} nodes were not patched; {node}: {reason}"
        )
    remark(f"Nodes patched: {len(plans)}.")


@click.command()
@reads
@click.argument("node")
def explain(reading: Reading, node: str) -> None:
    """Show why a node has each label, model and count.

    It also lists the pods that hold the node's devices.
    """
    from nodecensus.discovery.explain import Explainer, explanation_lines

    config, selector = reading.settings, reading.discovery_selector()
    explainer = Explainer(reading.objects(usage=True), config, selector)
    explanation = explainer.explain(node.removeprefix("node/"), time.time())
    warn(*explainer.census.snapshot().warnings)
    if not print_data(reading, explanation):
        say(*wrapped(explanation_lines(explanation)))
