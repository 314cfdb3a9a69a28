import json
import subprocess
import sys
from dataclasses import dataclass

NODECENSUS = (sys.executable, "-m", "nodecensus")


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def data(self):
        return json.loads(self.out)

    @property
    def error(self):
        """The message of a command that failed as commands should."""
        assert self.code == 2, self
        assert "Traceback" not in self.err
        assert len(self.err.splitlines()) <= 2, self.err
        return self.err


def nodecensus(*arguments, stdin=b"", **options):
    command = [*NODECENSUS, *map(str, arguments)]
    done = subprocess.run(command, input=stdin, capture_output=True, timeout=120, **options)
    return Result(done.returncode, done.stdout.decode(), done.stderr.decode())
