import pytest

from tests.support.builders import gpu_node
from tests.support.commands import nodecensus
from tests.support.server import serving_objects

ALLOWED = ("--allowed-host=GPUs.example", "--allowed-host=10.1.2.3:8082")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving_objects(tmp_path_factory.mktemp("hosts"), [gpu_node("n")], *ALLOWED) as server:
        yield server


@pytest.mark.parametrize(
    ("host", "path", "status"),
    [
        *((host, "/", 200) for host in ("localhost:1", "127.0.0.1", "[::1]:80", "10.1.2.3")),
        ("gpus.EXAMPLE.:443", "/api/v1/nodes", 200),
        *((host, "/", 403) for host in ("other.example", "gpus.example.other", "127.0.0.1.other")),
        ("other.example", "/metrics", 403),
        ("10.9.9.9:8082", "/api/v1/nodes", 403),
        ("10.9.9.9:8082", "/readyz", 200),
        ("10.9.9.9:8082", "/metrics", 200),
    ],
)
def test_only_the_allowed_names_are_answered(server, host, path, status):
    assert server.get(path, headers={"Host": host}).status == status


def test_without_the_flag_any_name_is_answered_with_one_warning(tmp_path):
    with serving_objects(tmp_path, [gpu_node("n")]) as server:
        for host, warnings in (("localhost", 0), ("a.example", 1), ("b.example", 1)):
            assert server.get("/", headers={"Host": host}).status == 200
            assert server.log.count("--allowed-host") == warnings


@pytest.mark.parametrize("name", ["", "*", "https://gpus.example"])
def test_what_is_no_name_is_refused(name):
    assert "is not a name" in nodecensus("serve", f"--allowed-host={name}").error
