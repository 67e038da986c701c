"""On a worker's PYTHONPATH, this makes its solvers misbehave as a job's first node label says.

Each attempt leaves a file named after its process in the folder RIGGED_FOLDER.
"""

import os
import signal
import sys
import time
from pathlib import Path


def rig():
    import numpy as np
    import scipy.linalg
    from threadpoolctl import threadpool_info

    import graphshift.solve

    real_solve = graphshift.solve.solve
    folder = Path(os.environ["RIGGED_FOLDER"])

    def solve(problem, options, progress):
        order, _, name = problem.nodes[0].partition(":")
        if order == "lapack":
            matrix = np.random.default_rng(0).random((3000, 3000))
        (folder / f"{name}.{time.time_ns()}.{os.getpid()}").touch()
        if order == "lapack":  # Minutes in one call that holds the GIL.
            scipy.linalg.svd(matrix, lapack_driver="gesvd", check_finite=False)
        elif order in ("hold", "kill-worker"):
            while not (folder / f"go-{name}").exists():
                progress(f"threads {max(pool['num_threads'] for pool in threadpool_info())}", 0.0)
                time.sleep(0.05)
        if order == "kill-solver":
            os.kill(os.getpid(), signal.SIGKILL)
        elif order == "kill-worker":
            os.kill(os.getppid(), signal.SIGKILL)
            time.sleep(60)
        elif order == "raise":
            raise ZeroDivisionError("a fault in the solver")
        # The limit is left to the worker, so that the speed of this machine plays no part.
        return real_solve(problem, options.model_copy(update={"time_limit": None}), progress)

    graphshift.solve.solve = solve


if "graphshift_worker.child" in sys.orig_argv:
    rig()
elif "serve" in sys.orig_argv:
    from graphshift.planning import rehearsal

    rehearsal.NETWORKS = 3  # The fuzzer asks for dozens of plans.
