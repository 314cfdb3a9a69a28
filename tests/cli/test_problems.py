import json

import pytest

from tests.support.builders import gpu_node
from tests.support.commands import nodecensus
from tests.support.faults import aged, crashing, silent


@pytest.fixture
def ask(tmp_path):
    def ask(objects, *arguments):
        (tmp_path / "cluster.json").write_text(json.dumps(objects))
        return nodecensus(*arguments, "-f", tmp_path / "cluster.json")

    return ask


def test_the_json_has_the_fixed_names_and_exit_code_is_asked_for(ask):
    cluster = [silent(), crashing(), gpu_node("b")]
    result = ask(cluster, "problems", "-ojson")
    [problem] = result.data["problems"]
    assert problem.keys() == {"node", "code", "message", "objects", "remedy", "devices"}
    assert [found["kind"] for found in problem["objects"]] == ["Node", "Pod"]
    codes = [
        ask(cluster, "problems", "--exit-code", *nodes).code for nodes in ([], ["node/b"], ["c"])
    ]
    assert (result.code, codes) == (0, [1, 0, 2])
    assert ask(cluster, "problems", "-oname").out == "node/a\n"


def test_a_starting_node_is_listed_but_is_no_failure(ask):
    result = ask([aged(silent(), 0)], "problems", "--exit-code")
    assert (result.code, "node-starting" in result.out) == (0, True)


@pytest.mark.parametrize("command", ["nodes", "nodes a", "summary"])
def test_the_inventory_points_to_problems_where_there_is_hardware(ask, command):
    said = ask([silent()], *command.split()).err
    assert "`nodecensus problems`" in said
    assert "No nodes with accelerators" not in said
    assert "has no accelerators" not in said
