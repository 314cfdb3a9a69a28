import pkgutil
import shutil
import subprocess
import sys
import tomllib
import zipfile

import nodecensus
from tests.support.cases import ROOT

PACKAGES = ("actors", "discovery", "informers")


def files_in(folder):
    files = (each for each in (ROOT / folder).rglob("*") if each.is_file())
    return (file.relative_to(ROOT) for file in files if file.suffix != ".pyc")


def test_a_wheel_from_the_sdist_has_every_file_under_one_name(tmp_path):
    leave_out = shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__")
    source = shutil.copytree(ROOT, tmp_path / "source", symlinks=True, ignore=leave_out)
    subprocess.run([sys.executable, "-m", "build", "--outdir", tmp_path, source], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        shipped = {name for name in wheel.namelist() if ".dist-info/" not in name}
    linked = {f"nodecensus/{file}" for package in PACKAGES for file in files_in(package)}
    assert shipped == linked | {str(file) for file in files_in("nodecensus")}


def test_every_package_is_named_so_that_a_broken_symlink_fails_the_build():
    named = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    walked = pkgutil.walk_packages(nodecensus.__path__, "nodecensus.")
    assert sorted(named) == sorted({"nodecensus", *(each.name for each in walked if each.ispkg)})
