"""The process that solves. It knows nothing of the store, so it may be killed at any moment.

It receives the options and the problem, then any changes to its number of BLAS threads. It sends
JSON messages: "ready", "progress", "failed", and "succeeded", which the result follows.
"""

import json
import sys
import time
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection

from graphshift import system

NICENESS = 5  # Requests and leases go first on a machine that the service shares with its solvers.
QUIET = 0.05  # Seconds between reports of one stage: passing on every step slows a small job.


def serve(pipe: Connection) -> None:
    # Loaded here, once signals are ignored, and before "ready", so that no job waits for them.
    from threadpoolctl import ThreadpoolController

    from graphshift.errors import GraphshiftError, TooLargeError
    from graphshift.io.results import dump_result
    from graphshift.io.wire import load_problem
    from graphshift.options import Options
    from graphshift.solve import solve

    blas = ThreadpoolController()
    most_threads = max((pool["num_threads"] for pool in blas.info()), default=1)
    due, last_stage = 0.0, ""

    def send(kind: str, **fields: object) -> None:
        pipe.send_bytes(json.dumps({"kind": kind, **fields}).encode())

    def set_threads(count: int) -> None:
        blas.limit(limits=min(count, most_threads))

    def progress(stage: str, fraction: float) -> None:
        nonlocal due, last_stage
        if time.monotonic() < due and stage == last_stage:
            return
        due, last_stage = time.monotonic() + QUIET, stage
        send("progress", stage=stage, fraction=float(fraction))
        while pipe.poll():
            set_threads(json.loads(pipe.recv_bytes())["threads"])

    def run(options: str) -> None:
        try:
            problem = load_problem(pipe.recv_bytes())
            result = solve(problem, Options.model_validate_json(options), progress)
            stored = dump_result(result)
        except GraphshiftError as error:
            send("failed", code=error.code, detail=error.detail)
        except MemoryError:
            detail = "The worker ran out of memory. Use a larger one, or send fewer nodes."
            send("failed", code=TooLargeError.code, detail=detail)
        except Exception:
            detail = "The solver met a fault of its own. The worker's log holds the details."
            send("failed", code=GraphshiftError.code, detail=detail, trace=traceback.format_exc())
        else:
            send("succeeded", verdict=result.verdict)
            pipe.send_bytes(stored)

    send("ready")
    while True:
        order = json.loads(pipe.recv_bytes())
        set_threads(order["threads"])
        if "options" in order:
            run(order["options"])


if __name__ == "__main__":
    system.serve_parent(NICENESS)  # On a signal, the parent hands the job back, then kills us.
    with suppress(EOFError, ConnectionError):
        serve(Connection(int(sys.argv[1])))
