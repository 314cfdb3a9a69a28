import re
import subprocess
import sys

from nodecensus.sandbox.processes import wait_for
from tests.support.builders import gpu_node
from tests.support.cases import ROOT
from tests.support.pages import every_block


@every_block("python")
def test_programs_run(sandbox, admin, monkeypatch, block):
    admin.create(gpu_node("n"))
    monkeypatch.setenv("KUBECONFIG", str(sandbox.kubeconfig))
    assert "H100" in subprocess.check_output([sys.executable, "-c", block], text=True)


def test_the_manual_lists_exactly_the_metrics_that_are_served(admin, run):
    admin.create(gpu_node("n"))
    controller = run("--track-usage").ready()
    wait_for(lambda: controller.metric("accelerators_in_use") == 0, "usage")
    served = set(re.findall(r"^# TYPE (nodecensus_\w+)", controller.get("/metrics")[1], re.M))
    listed = set(re.findall(r"nodecensus_\w+", (ROOT / "docs/metrics.md").read_text()))
    assert {name for name in served if not name.endswith("_created")} == listed
