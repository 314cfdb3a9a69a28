import re
import tomllib

import pytest
import yaml

from nodecensus.files.settings import load_config
from tests.support.cases import ROOT
from tests.support.chart import by_kind, render


def rights(manifests):
    rules = manifests["ClusterRole"]["rules"]
    return {f"{verb} {what}" for r in rules for verb in r["verbs"] for what in r["resources"]}


def arguments(manifests):
    return manifests["Deployment"]["spec"]["template"]["spec"]["containers"][0]["args"]


def test_the_plain_manifests_are_the_charts():
    assert by_kind((ROOT / "k8s/base/nodecensus.yaml").read_text()) == by_kind(render())


def test_tracking_usage_alone_brings_the_right_to_read_pods():
    tracking = by_kind(render(trackUsage=True))
    added = rights(tracking) - rights(by_kind(render()))
    assert added == {"list pods", "watch pods", "list resourceclaims", "watch resourceclaims"}
    assert "--track-usage" in arguments(tracking)


def test_without_the_labeler_nothing_can_be_written():
    manifests = by_kind(render(labeler={"enabled": False}))
    assert {right.split()[0] for right in rights(manifests)} == {"get", "list", "watch"}
    assert "Role" not in manifests
    assert "--enable-node-capacity-labeler=false" in arguments(manifests)


RULE = {"key": "example.com/amd", "resources": ["amd.com/gpu"]}


@pytest.mark.parametrize(
    "config", [{}, {"labels": [RULE]}, {"labels": [RULE], "defaultLabels": False}]
)
def test_the_policy_allows_exactly_the_keys_that_the_controller_manages(config):
    manifests = by_kind(render(config=config))
    mounted = load_config(yaml.safe_load(manifests["ConfigMap"]["data"]["config.yaml"]))
    allowed = manifests["ValidatingAdmissionPolicy"]["spec"]["variables"][0]["expression"]
    assert yaml.safe_load(allowed) == [rule.key for rule in mounted.label_rules()]


def test_the_chart_and_the_lock_file_follow_the_project():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    chart = yaml.safe_load((ROOT / "k8s/chart/Chart.yaml").read_text())
    assert chart["appVersion"] == project["version"]
    locked = set(re.findall(r"^([-\w]+)==", (ROOT / "requirements.lock").read_text(), re.M))
    assert {re.match(r"[-\w]+", each)[0].lower() for each in project["dependencies"]} <= locked
