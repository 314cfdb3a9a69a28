"""Device-hours from a real Prometheus, on which the chart's rules ran over known samples."""

import json
import subprocess
import time
from contextlib import contextmanager

import pytest

import nodecensus as package
from nodecensus.sandbox.processes import Process, free_port, wait_for
from tests.support.chart import by_kind, render
from tests.support.commands import nodecensus
from tests.support.programs import program

ON = {"enabled": True}
H100, MIG = {"model": "H100", "kind": "whole"}, {"model": "H100-1g", "kind": "partition"}
HELD = [("lab", "vision", H100, 4), ("lab", "speech", H100, 2), ("chat", "vision", H100, 1)]
HELD += [("chat", "vision", MIG, 3)]


def server(instance, held=HELD, known=1, key="team", honors_labels=True, counts_h100=True):
    """Yield the name, labels and value of each series of one scrape."""
    target = {"job": "nodecensus/nodecensus", "instance": instance, "namespace": "nodecensus"}
    in_namespace = "namespace" if honors_labels else "exported_namespace"
    if known is not None:
        yield "usage_known", target | {"label_key": key}, known
    yield "accelerators", target | H100, 8
    if counts_h100:
        yield "accelerators_in_use", target | H100, 7
    for namespace, team, device, units in held:
        labels = target | device | {in_namespace: namespace}
        total = sum(n for ns, _, d, n in held if (ns, d) == (namespace, device))
        yield "namespace_accelerators_in_use", labels, total
        if key:
            yield (
                "label_accelerators_in_use",
                labels | {"label_key": key, "label_value": team},
                units,
            )


# What is scraped in each hour. The controller has the usage by namespace, and no usage_known.
HOURS = [
    [*server("a", key="")],  # The label is not recorded yet.
    [*server("a"), *server("b"), *server("controller", known=None, key="")],
    [],  # No data: the server is down.
    [*server("a", known=0)],  # No data: it is stale.
    [*server("a", held=[])],  # Nothing is in use.
    [*server("a", [("lab", "vision", H100, 99)], known=0), *server("b", honors_labels=False)],
    [*server("a", counts_h100=False)],
]


@contextmanager
def running(folder):
    address = f"127.0.0.1:{free_port()}"
    (folder / "config.json").write_text("{}")
    command = [
        program("prometheus"),
        f"--config.file={folder / 'config.json'}",
        f"--storage.tsdb.path={folder / 'data'}",
        f"--web.listen-address={address}",
        # Backfilled series have no staleness markers, so this is what ends them on time.
        "--query.lookback-delta=59s",
    ]
    process = Process(command, folder / f"{address}.log")
    try:
        wait_for(
            lambda: process.check_running() or "ready to receive" in process.log.read_text(),
            "Prometheus",
        )
        yield f"http://{address}"
    finally:
        process.kill()


def backfill(folder, *arguments):
    command = [program("promtool"), "tsdb", "create-blocks-from", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prometheus")
    start = int(time.time()) // 60 * 60 - 28 * 3600  # Two of the daily queries share these hours.
    lines = {
        f"nodecensus_{name}{{{','.join(f'{k}={json.dumps(v)}' for k, v in labels.items())}}} "
        f"{value} {start + hour * 3600 + minute * 60}\n": None
        for hour, scrape in enumerate(HOURS)
        for minute in range(60)
        for name, labels, value in scrape
    }
    (folder / "samples").write_text("".join(lines) + "# EOF\n")
    backfill(folder, "openmetrics", "samples", "data")
    manifests = by_kind(render(server=ON, monitoring={"prometheusRule": ON, "podMonitor": ON}))
    groups = manifests["PrometheusRule"]["spec"]["groups"]
    recording = [group for group in groups if "record" in group["rules"][0]]
    (folder / "rules.json").write_text(json.dumps({"groups": recording}))
    with running(folder) as address:
        period = f"--start={start}", f"--end={start + len(HOURS) * 3600 + 60}"
        backfill(folder, "rules", *period, f"--url={address}", "--output-dir=rules", "rules.json")
    for block in (folder / "rules").iterdir():
        block.rename(folder / "data" / block.name)
    with running(folder) as address:
        yield address


def test_hours_by_team(url):
    result = nodecensus("usage", "--over=30d", "--prometheus", url, "--by=label=team", "-ocsv")
    assert (result.code, result.out.splitlines()) == (
        0,
        [
            "TEAM,MODEL,KIND,DEVICE-HOURS",
            "speech,H100,whole,6.00",
            "vision,H100,whole,15.00",
            "vision,H100-1g,partition,9.00",
        ],
    )
    assert "no data for 716.00 of these 720 hours" in result.err
    assert "for 1.00 hours the usage of H100 was unknown on some nodes" in result.err


def test_hours_by_namespace(url):
    data = nodecensus("usage", "--over=2d", "--prometheus", url, "-ojson").data
    assert [tuple(row.values()) for row in data["device_hours"]] == [
        ("chat", "H100", "whole", 4),
        ("chat", "H100-1g", "partition", 12),
        ("lab", "H100", "whole", 24),
    ]
    assert (data["no_data_hours"], data["incomplete_hours"]) == (48 - 5, {"H100": 1})


def test_one_namespace_and_kind(url):
    flags = "--by=label=team", "-n", "chat", "--kind=whole", "--no-headers"
    result = nodecensus("usage", "--over=2d", "--prometheus", url, *flags)
    assert result.out.split() == ["vision", "H100", "whole", "3.00"]


def test_a_year_from_python(url):
    report = package.device_hours(url, "1y", namespace="lab")
    assert report.device_hours == (package.GroupHours("lab", "H100", "whole", 24),)
    assert report.no_data_hours == 365 * 24 - 5


def test_a_label_that_was_not_recorded(url):
    error = nodecensus("usage", "--over=2d", "--prometheus", url, "--by=label=owner").error
    assert "'owner' was not recorded" in error
    assert "by namespace and label=team" in error
