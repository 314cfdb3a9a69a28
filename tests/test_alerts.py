"""The chart's alerts, under promtool. Each series has a sample a minute, for two hours."""

import json
import subprocess

import pytest

from tests.support.chart import by_kind, render
from tests.support.programs import program

ON = {"enabled": True}
OURS = 'job="nodecensus/nodecensus"'
WELL = {
    "leader{": "1",
    "labeler_enabled{": "1",
    "patch_queue_depth{": "0",
    "fights_total{": "0",
    'watch_up{resource="nodes",': "1",
    'watch_up{resource="rayjobs",': "0",
    'label_removals_held{key="k",': "0",
    'waiting_pods{verdict="never",': "0",
    'waiting_pods{verdict="wait",': "9",
}
CASES = {
    "all is well": ({}, None),
    "no leader": ({"leader{": "0"}, "NobodyLabels"),
    "a standby beside the leader": ({'leader{pod="b",': "0"}, None),
    "no pod at all": (dict.fromkeys(WELL), "NobodyLabels"),
    "the labeler is off by a flag": ({"leader{": "0", "labeler_enabled{": "0"}, None),
    "a lost watch": ({'watch_up{resource="nodes",': "0"}, "CacheStale"),
    "a queue that stays": ({"patch_queue_depth{": "1"}, "NodeStaysWrong"),
    "held removals": ({'label_removals_held{key="k",': "12"}, "RuleMatchesNoNode"),
    "fights": ({"fights_total{": "0+1"}, "LabelFight"),
    "failed devices": ({'node_accelerators_short{node="n",model="m",': "1"}, "DevicesFailed"),
    "a plugin that fails": (
        {'node_problems{node="n",code="plugin-not-ready",': "1"},
        "NodeOutOfOrder",
    ),
    "a cordon": ({'node_problems{node="n",code="node-cordoned",': "1"}, None),
    "pods that never fit": ({'waiting_pods{verdict="never",': "2"}, "PodsNeverFit"),
}


def rules(**values):
    monitoring = {"prometheusRule": ON, "podMonitor": values.pop("podMonitor", ON)}
    return by_kind(render(server=ON, monitoring=monitoring, **values))["PrometheusRule"]["spec"]


def check(folder, spec, series, alert):
    """After 90 minutes that one fires, and no other."""
    fired = [{"labels": f'{{alertname="Nodecensus{alert}"}}', "value": 1}] if alert else []
    firing = 'count by (alertname) (ALERTS{alertstate="firing"})'
    test = {
        "interval": "1m",
        "input_series": [
            {
                "series": f"nodecensus_{start}{OURS}}}",
                "values": f"{value if '+' in value else value + '+0'}x120",
            }
            for start, value in series.items()
            if value
        ],
        "promql_expr_test": [{"expr": firing, "eval_time": "90m", "exp_samples": fired}],
    }
    (folder / "rules.json").write_text(json.dumps(spec))
    (folder / "test.json").write_text(json.dumps({"rule_files": ["rules.json"], "tests": [test]}))
    command = [program("promtool"), "test", "rules", "test.json"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("case", CASES)
def test_each_alert_fires_for_its_own_cause(tmp_path, case):
    changed, alert = CASES[case]
    check(tmp_path, rules(), WELL | changed, alert)


def test_every_alert_has_a_case():
    names = {rule["alert"] for rule in rules()["groups"][0]["rules"]}
    assert names == {f"Nodecensus{alert}" for _, alert in CASES.values() if alert}


@pytest.mark.parametrize("series", [{}, WELL | {"leader{": "0"}], ids=["no pod", "no leader"])
def test_nobody_labels_is_silent_when_the_labeler_is_off(tmp_path, series):
    check(tmp_path, rules(labeler={"enabled": False}), series, None)


@pytest.mark.parametrize("case", ["all is well", "no leader"])
def test_they_work_with_a_scrape_config_of_ones_own(tmp_path, case):
    changed, alert = CASES[case]
    check(tmp_path, rules(podMonitor={"enabled": False}), WELL | changed, alert)
