"""The options that say what to place."""

from typing import Any

import click

from nodecensus.cli.connection import together
from nodecensus.cli.options import device_options
from nodecensus.cli.reading import Reading
from nodecensus.errors import InputError
from nodecensus.sources.files.documents import STANDARD_INPUT
from nodecensus.sources.files.manifests import read_manifests
from nodecensus.views.questions import FitQuestion

job_options = together(
    device_options,
    click.option("--pod", type=click.Path(allow_dash=True), help="A file of workloads."),
    click.option("--model", metavar="MODEL", help="The model that each replica needs."),
    click.option(
        "--count", type=click.IntRange(1), metavar="N", help="How many of it.  [default: 1]"
    ),
    click.option("--cpu", metavar="QUANTITY", help="The CPU that such a replica needs."),
    click.option("--memory", metavar="QUANTITY", help="The memory that such a replica needs."),
    click.option(
        "--tolerate",
        multiple=True,
        metavar="KEY[=VALUE][:EFFECT]",
        help="A taint that such a replica tolerates. Repeatable.",
    ),
    click.option(
        "--replicas", type=click.IntRange(0), metavar="R", help="[default: the file's number, or 1]"
    ),
    click.option("-n", "--namespace", metavar="NAME", help="Its quotas, limits and pool apply."),
    click.option(
        "--extended-resource-toleration",
        type=bool,
        default=None,
        is_flag=False,
        flag_value=True,
        metavar="[=BOOL]",
        help="Whether the API server lets a pod tolerate the taint of each resource that it asks "
        "for.  [default: inferred]",
    ),
)


def fit_question(reading: Reading, pod: str | None, **flags: Any) -> FitQuestion:
    if pod == STANDARD_INPUT and STANDARD_INPUT in reading.files:
        raise InputError("--pod and -f can't both read standard input")
    manifests = None if pod is None else read_manifests(pod)
    question = FitQuestion(manifests=manifests, **flags)
    question.fit_request().check()  # Before a long read.
    return question
