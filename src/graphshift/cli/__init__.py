"""The command line. A command imports what it needs when it runs, so that help is instant."""

from typing import Any

import click

from graphshift.cli.exits import ExitCode, exit_code
from graphshift.cli.infer import infer
from graphshift.cli.plan import plan
from graphshift.cli.predict import predict
from graphshift.cli.service import demo, serve, worker
from graphshift.cli.simulate import simulate
from graphshift.errors import GraphshiftError


class _Commands(click.Group):
    """Turns a failure of any command into one line on standard error and an exit code."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except GraphshiftError as error:
            click.echo(f"Error ({error.code}): {error.detail}", err=True)
            ctx.exit(exit_code(error))
        except KeyboardInterrupt:
            ctx.exit(ExitCode.INTERRUPTED)
        except BrokenPipeError:
            raise  # Click ends quietly when the reader of a pipe has gone.
        except OSError as error:
            raise click.ClickException(str(error)) from error


@click.group(
    cls=_Commands,
    commands=[infer, predict, plan, simulate, serve, worker, demo],
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(package_name="graphshift")
def main() -> None:
    """Infer a directed network from signals that spread over it.

    Each flag is also a variable: --data-dir is GRAPHSHIFT_DATA_DIR.
    """
