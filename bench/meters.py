"""Time, CPU and memory, of this process's work and of other processes. Linux only."""

import contextlib
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path


def cpu_seconds(pid: int) -> float:
    return time.clock_gettime(~pid << 3 | 2)  # The id that clock_getcpuclockid(3) gives.


def memory_mib(pid: int, peak: bool = True) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.findall(rf"Vm{'HWM' if peak else 'RSS'}:\s*(\d+)", status)[0]) / 1024


def family_memory_mib(pid: int) -> float:
    """Of a process and its children, with the pages that they share counted once."""
    total = 0
    for process in (pid, *Path(f"/proc/{pid}/task/{pid}/children").read_text().split()):
        with contextlib.suppress(OSError, IndexError):  # It has exited.
            total += int(
                re.findall(r"Pss:\s*(\d+)", Path(f"/proc/{process}/smaps_rollup").read_text())[0]
            )
    return total / 1024


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def run_command(command: Sequence[object]) -> tuple[float, float]:
    """Return a command's wall seconds and peak MiB."""
    started = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as process:
        peak = _peak_until_exit(process.pid)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return time.perf_counter() - started, peak


def cpu_of_command(command: Sequence[object]) -> tuple[float, float, bytes]:
    """Return a command's CPU seconds, peak MiB and output. It may exit 1, which answers "no"."""
    with tempfile.TemporaryFile() as output:
        with subprocess.Popen(list(map(str, command)), stdout=output) as process:
            peak = _peak_until_exit(process.pid)
            cpu = cpu_seconds(process.pid)
        if process.returncode not in (0, 1):
            raise subprocess.CalledProcessError(process.returncode, process.args)
        output.seek(0)
        return cpu, peak, output.read()


def _peak_until_exit(pid: int) -> float:
    """A child's rusage starts from its parent's peak, so its own is read while it lives."""
    peak = 0.0
    while not os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
        with contextlib.suppress(IndexError):  # It is exiting.
            peak = memory_mib(pid)
        time.sleep(0.004)
    return peak
