import subprocess
import sys

import pytest

PROGRAM = """
import asyncio, threading, uvloop

async def loop_home():
    child = await asyncio.create_subprocess_exec("true")
    await child.wait()
    return type(asyncio.get_running_loop()).__module__.split(".")[0]

{before}
import nodecensus.informers.connection
{after}
print(asyncio.run(loop_home()))
threading.Thread(target=lambda: print(asyncio.run(loop_home()))).start()
"""
USE_UVLOOP = "asyncio.set_event_loop_policy(uvloop.EventLoopPolicy())"


@pytest.mark.parametrize(
    ("before", "after", "loop"),
    [
        ("", "", "asyncio"),
        (USE_UVLOOP, "", "uvloop"),
        ("", USE_UVLOOP, "uvloop"),
        (USE_UVLOOP, "asyncio.set_event_loop_policy(None)", "asyncio"),
    ],
)
def test_every_thread_keeps_the_hosts_kind_of_loop(before, after, loop):
    program = PROGRAM.format(before=before, after=after)
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.split() == [loop, loop], done.stderr
