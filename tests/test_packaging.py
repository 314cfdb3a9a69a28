import shutil
import subprocess
import sys
import zipfile

from tests.support.cases import ROOT

PACKAGES = ("actors", "discovery", "informers")


def test_a_wheel_from_the_sdist_has_every_module_under_one_name(tmp_path):
    leave_out = shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__")
    source = shutil.copytree(ROOT, tmp_path / "source", symlinks=True, ignore=leave_out)
    subprocess.run([sys.executable, "-m", "build", "--outdir", tmp_path, source], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        shipped = {name for name in wheel.namelist() if ".dist-info/" not in name}
    linked = {f"nodecensus/{p}/{file.name}" for p in PACKAGES for file in (ROOT / p).glob("*.py")}
    assert linked | {"nodecensus/py.typed"} <= shipped
    assert {name.split("/")[0] for name in shipped} == {"nodecensus"}
