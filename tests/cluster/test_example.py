import subprocess
import sys

from tests.support.builders import gpu_node, gpu_pod
from tests.support.cases import ROOT

H100 = "NVIDIA-H100-80GB-HBM3"


def test_the_autoscaler_follows_the_cluster(sandbox, admin, monkeypatch, tmp_path):
    monkeypatch.setenv("KUBECONFIG", str(sandbox.kubeconfig))
    (tmp_path / "config").write_text(f"tenants: {{batch: {{quota: {{{H100}: 3}}}}}}")
    admin.create(gpu_node("a", model=H100))
    command = [sys.executable, ROOT / "examples/autoscaler.py", tmp_path / "config"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as autoscaler:
        try:
            decision = autoscaler.stdout.readline
            assert (
                decision()
                == "chat: add 2 of 3, limited by pool; batch: add 0 of 8, limited by pool\n"
            )
            admin.create(gpu_node("b", model=H100))
            assert decision() == "chat: add 3 of 3; batch: add 3 of 8, limited by quota\n"
            admin.create(gpu_pod("other", "a", 8))
            assert decision().startswith("chat: add 2 of 3")
        finally:
            autoscaler.kill()
