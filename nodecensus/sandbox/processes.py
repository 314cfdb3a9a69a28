"""Child processes that don't outlive us, and waiting for what they do."""

import ctypes
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from nodecensus.sandbox.binaries import SandboxError

T = TypeVar("T")

_PR_SET_PDEATHSIG = 1
_ports_given: set[int] = set()


class Process:
    def __init__(
        self, command: Sequence[object], log: Path, environment: Mapping[str, str] | None = None
    ) -> None:
        self.name, self.log = log.stem, log
        prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else None
        try:
            with log.open("ab") as output:
                self.popen = subprocess.Popen(
                    [str(part) for part in command],
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    env=environment,
                    start_new_session=True,  # Ctrl-C is ours to handle.
                    preexec_fn=prctl and (lambda: prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)),
                )
        except OSError as error:
            raise SandboxError(f"cannot run {command[0]}: {error.strerror}") from None

    def check_running(self) -> None:
        if self.popen.poll() is not None:
            last_words = " ".join(self.log.read_text(errors="replace").splitlines()[-2:])
            raise SandboxError(f"{self.name} exited with {self.popen.returncode}: {last_words}")

    def kill(self) -> None:
        self.popen.kill()
        self.popen.wait()


def wait_for(condition: Callable[[], T], what: str, timeout: float = 30, every: float = 0.01) -> T:
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise SandboxError(f"waited {timeout:g} s in vain for {what}")
        time.sleep(every)
    return result


def free_port() -> int:
    while True:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port: int = probe.getsockname()[1]
        if port not in _ports_given:
            _ports_given.add(port)
            return port
