"""A progress bar for people, and none for pipelines."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from graphshift.aliases import Progress, no_progress


@contextmanager
def progress_bar(first_stage: str) -> Iterator[Progress]:
    """Draws on standard error if that is a terminal, and clears itself at the end."""
    if not sys.stderr.isatty():
        yield no_progress
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(first_stage, total=1)
        yield lambda stage, fraction: bar.update(task, description=stage, completed=fraction)
