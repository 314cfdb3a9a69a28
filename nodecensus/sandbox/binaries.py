"""Finds the control plane's programs, or fetches them once from conda-forge."""

import asyncio
import fcntl
import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from nodecensus.errors import NodecensusError
from nodecensus.terminal import remark

CONTROL_PLANE = ("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler")
_PACKAGES = ("kubernetes-server=1.34", "kubernetes-client=1.34", "etcd")


class SandboxError(NodecensusError):
    pass


def find_programs(names: Sequence[str] = CONTROL_PLANE) -> dict[str, Path]:
    """Look for each in KUBEBUILDER_ASSETS, then on PATH, then in the user's cache folder."""
    search = os.pathsep.join(filter(None, map(os.environ.get, ("KUBEBUILDER_ASSETS", "PATH"))))
    return {
        name: Path(shutil.which(name, path=search) or fetched("kubernetes-1.34", _PACKAGES) / name)
        for name in names
    }


def fetched(name: str, packages: Sequence[str]) -> Path:
    """Return the folder of the packages' programs, installing them if they are not there."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "nodecensus")
    prefix = cache / name
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with open(cache / "lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (prefix / "complete").exists():
                remark(f"Fetching {', '.join(packages)} from conda-forge into {prefix}, once ...")
                shutil.rmtree(prefix, ignore_errors=True)
                asyncio.run(_install(packages, prefix, cache / "packages"))
                (prefix / "complete").touch()
    except OSError as error:
        raise SandboxError(f"cannot write to {cache}: {error.strerror}") from None
    return prefix / "bin"


async def _install(packages: Sequence[str], prefix: Path, downloads: Path) -> None:
    instead = "or point KUBEBUILDER_ASSETS at " + ", ".join(CONTROL_PLANE)
    try:
        import rattler
    except ImportError:
        raise SandboxError(f"install nodecensus with its [sandbox] extra, {instead}") from None
    try:
        records = await rattler.solve(
            ["conda-forge"],
            packages,
            gateway=rattler.Gateway(cache_dir=downloads),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, cache_dir=downloads, show_progress=os.isatty(2))
    except Exception as error:  # Its errors have no common base.
        raise SandboxError(f"cannot fetch from conda-forge ({error}); retry, {instead}") from None
