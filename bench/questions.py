"""Whole commands on saved clusters, as multiples of the CPU time of `summary` on the same file."""

import itertools
import json
import math
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from bench.meters import cpu_of_command
from bench.racks import GPU, busy_cluster, exclusive_groups, urgent_pod, waiting_job
from bench.report import US, Report
from bench.stage import NODECENSUS
from nodecensus.sandbox.admin import Object

_SUMMARY = "summary"


class _Case(NamedTuple):
    name: str
    at_most: float
    nodes: int
    size: int  # The number of its jobs, groups or pods.
    waiting: Callable[[int], Iterable[Object]] = lambda _: ()  # What each job adds to the cluster.
    submitted: Callable[[int], list[Object]] | None = None  # For `fit`, by its size.
    with_free_racks: bool = False


def _labelled(number: int) -> list[Object]:
    return waiting_job(number, {GPU: "1248"[number % 4]}, {"app": f"job-{number}"})


def _sized(number: int) -> list[Object]:
    return waiting_job(number, {GPU: "1248"[number % 4], "cpu": f"{1000 + number}m"}, {})


def _urgent(pods: int) -> list[Object]:
    return [urgent_pod() | {"metadata": {"name": f"urgent-{number}"}} for number in range(pods)]


_CASES = (
    _Case("`pending`: Jobs of 4 shapes, each with its own label", 2, 2000, 1000, _labelled),
    _Case("`pending`: Jobs that all differ in CPU", 4, 2000, 200, _sized),
    _Case(
        "`fit`: groups of a LeaderWorkerSet, exclusive by rack",
        *(2, 5000, 8),
        submitted=lambda groups: [exclusive_groups(groups)],
        with_free_racks=True,
    ),
    _Case("`fit`: pods that may preempt", 1.25, 5000, 1, submitted=_urgent),
)


def beside_summary(report: Report, scale: float, rounds: int) -> None:
    """`scale` is the share of the nodes and jobs to use. Each case also runs with 10x the jobs."""
    with tempfile.TemporaryDirectory() as folder:
        for case, times in itertools.product(_CASES, (1, 10)):
            size = math.ceil(case.size * scale) * times
            commands = commands_of(case, int(case.nodes * scale), size, Path(folder))
            name, targets = f"{case.name}, {size:,}", {_SUMMARY: case.at_most} if times == 1 else {}
            for subject, command in list(commands.items()) * rounds:
                cpu, peak, answer = cpu_of_command(command)
                report.measure(f"{name}, CPU", "s", targets).add(subject, cpu)
                report.measure(f"{name}, memory", "MiB").add(subject, peak)
                if subject == US:
                    rows = json.loads(answer).get("pending") or [json.loads(answer)]
                    unknown = sum(row["verdict"] == "unknown" for row in rows)
                    report.measure(f"{name}, left unknown", "answers").add(US, unknown)


def commands_of(case: _Case, nodes: int, size: int, folder: Path) -> dict[str, list[object]]:
    cluster, job = folder / "cluster.json", folder / "job.json"
    waiting = (found for number in range(size) for found in case.waiting(number))
    items = [*busy_cluster(nodes, case.with_free_racks), *waiting]
    cluster.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": items}))
    question: list[object] = ["pending"]
    if case.submitted:
        job.write_text(json.dumps({"kind": "List", "items": case.submitted(size)}))
        question = ["fit", "--pod", job]
    return {
        subject: [*NODECENSUS, *words, "-f", cluster, "-ojson"]
        for subject, words in ((US, question), (_SUMMARY, [_SUMMARY]))
    }
