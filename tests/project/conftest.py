import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from benchmarks.cluster import clean_environment

PATIENCE = 300  # Seconds; only a fault makes anything wait this long.


@pytest.fixture
def as_user(tmp_path, server):
    """Runs Python in an empty folder, with `graphshift` on PATH and a server at GRAPHSHIFT_URL."""

    def run(*arguments):
        folder, log = tmp_path / "folder", tmp_path / "log"
        folder.mkdir()
        environment = clean_environment(
            PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            GRAPHSHIFT_URL=server,
            XDG_DATA_HOME=str(tmp_path),
            MPLBACKEND="agg",
        )
        with log.open("w") as output:
            process = subprocess.Popen(
                [sys.executable, *arguments],
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        try:
            process.wait(PATIENCE)
        finally:
            with suppress(ProcessLookupError):  # With whatever it left in the background.
                os.killpg(process.pid, signal.SIGKILL)
        return process.wait(), log.read_text()

    return run
