"""Windows as far as Linux can mimic it: the modules and calls that it lacks are taken away."""

import subprocess
import sys

import pytest

from benchmarks.cluster import clean_environment

MIMIC = """
import os, signal, sys, types
for name in ("resource", "fcntl", "pwd", "termios"):
    sys.modules[name] = None
del os.nice, os.sched_getaffinity, os.fork, os.getuid, signal.SIGHUP, signal.SIGKILL
from graphshift import cli, system
system.sys = types.SimpleNamespace(platform="win32")
cli.main()
"""


def graphshift(*arguments, folder):
    command = [sys.executable, "-c", MIMIC, *arguments]
    return subprocess.run(
        command, cwd=folder, env=clean_environment(), capture_output=True, text=True, timeout=300
    )


def test_infer_needs_nothing_of_posix(tmp_path):
    (tmp_path / "h.csv").write_text("a,b,c\n1,0,0\n0.5,1,0\n0,0.5,1\n")
    done = graphshift("infer", "--filter", "h.csv", folder=tmp_path)
    assert done.stdout.startswith("source,target"), done.stderr


@pytest.mark.parametrize("command", [["serve"], ["demo"], ["worker", "--redis", "unused"]])
def test_the_service_says_in_one_line_what_to_do(tmp_path, command):
    done = graphshift(*command, folder=tmp_path)
    (line,) = done.stderr.splitlines()
    assert (done.returncode, "WSL" in line) == (1, True)
