"""Time and peak memory in reading a CSV table through a pipe, at two lengths. Linux only.

python -m benchmarks.speed.long_table [--quick]
"""

import subprocess
import sys

import numpy as np
import polars

from benchmarks.harness import print_table

NODES, BLOCK_ROWS = 100, 100_000
READ = """
import resource, time
from graphshift.io import read_problem
rows = read_problem(table="/dev/stdin").conditions[0].samples
print(rows, time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""


def measured(blocks: int) -> tuple[str, str, str]:
    """A process of its own reads one block of counts, repeated so many times under a header."""
    counts = polars.DataFrame(np.random.default_rng(0).poisson(6, (BLOCK_ROWS, NODES)))
    header, _, block = counts.write_csv().encode().partition(b"\n")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", READ], **pipes) as reader:
        reader.stdin.writelines([header + b"\n", *[block] * blocks])
        rows, seconds, kilobytes = map(float, reader.communicate()[0].split())
    return f"{rows * NODES:,.0f}", f"{seconds:.0f} s", f"{kilobytes / 1024:.0f} MB"


if __name__ == "__main__":
    lengths = (3, 10 if "--quick" in sys.argv else 100)
    print_table(["Numbers", "CPU time", "Peak memory"], map(measured, lengths))
