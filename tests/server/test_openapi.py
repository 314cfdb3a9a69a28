import subprocess
import sys
from pathlib import Path

CHECKS = "not_a_server_error,status_code_conformance,response_schema_conformance"


def test_seeded_requests_find_no_500_and_no_answer_that_is_not_described(server, tmp_path):
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json"]
    flags = (
        f"--url={server.url}",
        f"--checks={CHECKS}",
        "--seed=1",
        "--max-examples=30",
        "--phases=coverage,fuzzing",
    )
    done = subprocess.run([*command, *flags], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert "Tested: 12" in done.stdout


def test_the_example_of_a_manifest_is_one(server):
    operation = server.get("/openapi.json").json()["paths"]["/api/v1/fit"]["post"]
    example = operation["requestBody"]["content"]["application/json"]["example"]
    assert server.api("fit", example)["verdict"] == "yes"
