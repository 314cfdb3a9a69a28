from tests.support.cases import ROOT
from tests.support.commands import nodecensus
from tests.support.server import serving

EXAMPLES = ROOT / "examples"
MANIFEST, CLUSTER = EXAMPLES / "model-server.yaml", EXAMPLES / "cluster.yaml"


def test_a_client_without_a_config_gets_the_servers_rows_and_its_limit(tmp_path):
    huge = tmp_path / "huge.yaml"
    huge.write_text(MANIFEST.read_text().replace("instances: 2", "instances: 10001"))
    with serving(tmp_path, "-f", CLUSTER, "--config", EXAMPLES / "workloads.yaml") as server:
        answer = nodecensus("fit", "--pod", MANIFEST, "--url", server.url, "-ojson").data
        refusal = nodecensus("fit", "--pod", huge, "--url", server.url).error
    assert (answer["verdict"], answer["placed"]) == ("yes", 2)
    assert "more pods than the limit" in refusal


def test_without_a_row_the_error_says_where_to_add_one():
    error = nodecensus("fit", "--pod", MANIFEST, "-f", CLUSTER).error
    assert "under `workloads` in the config file" in error
