"""The commands that run the service: `serve`, `worker` and `demo`."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from graphshift.cli.flags import flag
from graphshift.jobs.logs import start_logging
from graphshift.jobs.settings import Settings, data_home
from graphshift.system import require_posix

POSITIVE = click.FloatRange(min=0, max=1e9, min_open=True)


class _Setting(click.Option):
    def resolve_envvar_value(self, ctx: click.Context) -> str | None:
        """Beside a Service named graphshift, Kubernetes sets GRAPHSHIFT_PORT to tcp://HOST:PORT."""
        value = super().resolve_envvar_value(ctx)
        return None if self.name == "port" and "://" in (value or "") else value


def _setting(name: str, kind: Any, help: str, **more: Any) -> click.Option:
    """The flag of a field of `Settings`."""
    more = more or {"default": getattr(Settings, name)}
    return flag(name, cls=_Setting, type=kind, show_envvar=True, help=help, **more)


def _listed(text: str | None) -> tuple[str, ...]:
    return tuple(item.strip() for item in (text or "").split(",") if item.strip())


_SHARED = [
    _setting("memory", POSITIVE, "Gigabytes for all running jobs.  [default: all there is]"),
    _setting("lease", POSITIVE, "Seconds of silence after which a worker counts as lost."),
    _setting("log_level", click.Choice(["info", "warning", "error"]), "The least to log."),
]
_FOLDER = click.Path(file_okay=False, path_type=Path, resolve_path=True)
_SERVE = [
    _setting("host", str, "The address to listen on. Any but loopback needs keys."),
    _setting("port", click.IntRange(0, 65535), "The port to listen on; 0 for any that is free."),
    _setting("data_dir", _FOLDER, "Where jobs are kept, without --redis.", default=data_home()),
    _setting("workers", click.IntRange(min=0), "Jobs to solve at once; 0 runs the API alone."),
    _setting("redis", str, "Keep jobs in the Redis at this URL.", metavar="URL"),
    _setting("retention", POSITIVE, "Seconds to keep an ended job.  [default: until deleted]"),
    _setting("max_queued", click.IntRange(min=1), "The most jobs that one key may have waiting."),
    _setting("cors_origins", str, "Web origins that may call the API.", metavar="A,B,..."),
]
_WORKER = [
    _setting("redis", str, "The Redis that `graphshift serve` uses.", metavar="URL", required=True),
    _setting("workers", click.IntRange(min=1), "Jobs to solve at once."),
]


@click.command(params=[*_SERVE, *_SHARED])
def serve(cors_origins: str | None, **flags: Any) -> None:
    """Run the API, its web page and its workers.

    GRAPHSHIFT_API_KEYS holds the keys, comma-separated. It has no flag, since flags show in the
    process list.
    """
    require_posix()
    from graphshift_app.server import Server

    settings = Settings(
        api_keys=_listed(os.environ.get("GRAPHSHIFT_API_KEYS")),
        cors_origins=tuple(origin.rstrip("/") for origin in _listed(cors_origins)),
        **flags,
    )
    start_logging(settings)
    with suppress(KeyboardInterrupt):
        Server(settings).run()


@click.command(params=[*_WORKER, *_SHARED])
def worker(**flags: Any) -> None:
    """Add this machine to a service that keeps its jobs in Redis."""
    require_posix()
    from graphshift_worker.worker import Worker

    settings = Settings(**flags)
    start_logging(settings)
    Worker(settings).run()


@click.command()
@click.option("--seed", type=click.IntRange(min=0), default=0, help="Of the simulated network.")
def demo(seed: int) -> None:
    """Start the service, send it a simulated problem, and print its answer beside the truth."""
    require_posix()
    from graphshift_app.demo import run_demo

    for line in run_demo(seed):
        click.echo(line)
