import pkgutil
import shutil
import subprocess
import sys
import tomllib
import zipfile

import nodecensus
from tests.support.cases import ROOT

PACKAGES = ("actors", "discovery", "informers")


def test_a_wheel_from_the_sdist_has_every_module_under_one_name(tmp_path):
    leave_out = shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__")
    source = shutil.copytree(ROOT, tmp_path / "source", symlinks=True, ignore=leave_out)
    subprocess.run([sys.executable, "-m", "build", "--outdir", tmp_path, source], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        shipped = {name for name in wheel.namelist() if ".dist-info/" not in name}
    modules = (file for package in PACKAGES for file in (ROOT / package).rglob("*.py"))
    linked = {f"nodecensus/{file.relative_to(ROOT)}" for file in modules}
    page = {
        str(file.relative_to(ROOT))
        for file in ROOT.glob("nodecensus/server/**/*.*")
        if file.suffix != ".pyc"
    }
    assert linked | page | {"nodecensus/py.typed"} <= shipped
    assert {name.split("/")[0] for name in shipped} == {"nodecensus"}


def test_every_package_is_named_so_that_a_broken_symlink_fails_the_build():
    named = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    walked = pkgutil.walk_packages(nodecensus.__path__, "nodecensus.")
    assert sorted(named) == sorted({"nodecensus", *(each.name for each in walked if each.ispkg)})
