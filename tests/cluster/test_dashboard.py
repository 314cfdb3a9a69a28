"""The dashboard's and the manual's queries, on a real Prometheus that scrapes both services."""

import json
import re

import pytest
import urllib3

from nodecensus.sandbox.processes import free_port, wait_for
from tests.support.builders import GPU, gpu_node, gpu_pod
from tests.support.cases import ROOT
from tests.support.chart import by_kind, render
from tests.support.pages import blocks
from tests.support.programs import program
from tests.support.server import serving

# What the query for KEDA takes from other exporters.
OTHERS = [
    {"record": "queue_length", "expr": "vector(1000)"},
    {
        "record": "kube_pod_info",
        "expr": "vector(1)",
        "labels": {"namespace": "chat", "pod": "llm-0", "node": "a"},
    },
]


@pytest.fixture
def services(sandbox, admin, run, tmp_path):
    for manifest in (gpu_node("a"), gpu_node("b"), gpu_pod("p", "a", 3), gpu_pod("q", "", 9)):
        admin.create(manifest)
    admin.patch("/api/v1/nodes/b/status", {"status": {"allocatable": {GPU: "7"}}})
    with serving(tmp_path, f"--kubeconfig={sandbox.kubeconfig}", "--show-names") as server:
        controller = run("--track-usage").ready()
        wait_for(lambda: controller.metric("accelerators_in_use") == 3, "usage")
        yield controller, server.ready()


@pytest.fixture
def query(sandbox, services, tmp_path):
    targets = [each.url.removeprefix("http://") for each in services]
    scrape = {
        "job_name": "ours",
        "honor_labels": True,
        "static_configs": [{"targets": targets, "labels": {"namespace": "ours"}}],
    }
    intervals = {"scrape_interval": "1s", "evaluation_interval": "1s"}
    config = {"global": intervals, "scrape_configs": [scrape], "rule_files": ["others.json"]}
    (tmp_path / "prometheus.json").write_text(json.dumps(config))
    (tmp_path / "others.json").write_text(
        json.dumps({"groups": [{"name": "others", "rules": OTHERS}]})
    )
    address = f"127.0.0.1:{free_port()}"
    flags = (
        f"--config.file={tmp_path / 'prometheus.json'}",
        f"--storage.tsdb.path={tmp_path / 'data'}",
    )
    process = sandbox.start(
        "prometheus", [program("prometheus"), *flags, f"--web.listen-address={address}"]
    )
    wait_for(lambda: "ready to receive" in process.log.read_text(), "Prometheus")

    def query(expression):
        """Wait until it has a result, and return the values."""

        def values():
            answer = urllib3.request(
                "GET", f"http://{address}/api/v1/query", fields={"query": expression}
            ).json()
            assert answer["status"] == "success", answer
            found = [each["value"][1] for each in answer["data"]["result"]]
            return [float(each) for each in found if each != "NaN"]

        return sorted(wait_for(values, expression, 60, every=0.2))

    query("sum(up) == 2")
    return query


def test_every_query_has_an_answer_and_counts_no_device_twice(admin, query):
    manifests = by_kind(render(monitoring={"dashboard": {"enabled": True}}), "nodecensus-dashboard")
    panels = json.loads(manifests["ConfigMap"]["data"]["nodecensus.json"])["panels"]
    admin.create(gpu_node("sick", gpus=0))  # A patch, for the rates.

    def answer(expression):  # With steps of a second, so that one falls in this short run.
        return query(re.sub(r"\$__\w+|\b30d\b", "5m", expression).replace(":1m]", ":1s]"))

    shown = {
        panel["title"]: answer(target["expr"]) for panel in panels for target in panel["targets"]
    }
    assert shown["Whole devices"] == [15]
    assert shown["In use"] == [3 / 15]
    assert shown["Usable now"] == [12]
    assert shown["Waiting pods"] == shown["Unhealthy units"] == [1]
    assert shown["Whole devices, by namespace"] == [3]
    assert shown["Pods that can start, by family and size"] == [0, 2, 5, 12]

    hours, keda = map(answer, blocks(ROOT / "docs/reference/metrics.md", "promql"))
    assert hours[0] > 0
    assert keda == [3]  # One runs, and two more of four GPUs can start.


def test_the_manual_lists_exactly_the_metrics_that_are_served(services):
    controller, server = services
    text = controller.get("/metrics")[1] + server.get("/metrics").data.decode()
    served = set(re.findall(r"^# TYPE (nodecensus_\w+)", text, re.M))
    listed = set(re.findall(r"nodecensus_\w+", (ROOT / "docs/reference/metrics.md").read_text()))
    assert {name for name in served if not name.endswith("_created")} == listed
    assert controller.metric("namespace_accelerators_in_use", namespace="default") == 3
