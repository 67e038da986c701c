"""The command line. Only the chosen command is imported, so that help is instant."""

from importlib import import_module
from typing import Any

import click

from graphshift.cli.exits import ExitCode, exit_code
from graphshift.errors import GraphshiftError

_COMMANDS = {  # The module of each, and its line in the help.
    "infer": ("infer", "Infer the network behind some files."),
    "predict": ("predict", "Predict what moving some nodes would do."),
    "plan": ("plan", "Say how many samples a design takes, or what to perturb next."),
    "simulate": ("simulate", "Write a simulated problem and its true answer."),
    "serve": ("service", "Run the API, its web page and its workers."),
    "worker": ("service", "Add this machine to a service that keeps its jobs in Redis."),
    "demo": ("service", "Solve a simulated problem on a new service, beside its truth."),
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> Any:
        if name not in _COMMANDS:
            return None
        return getattr(import_module(f"graphshift.cli.{_COMMANDS[name][0]}"), name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, about) for name, (_, about) in _COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> Any:
        """Turn a failure of any command into one line on standard error and an exit code."""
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
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(package_name="graphshift")
def main() -> None:
    """Infer a directed network from signals that spread over it.

    Each flag is also a variable: --data-dir is GRAPHSHIFT_DATA_DIR.
    """
