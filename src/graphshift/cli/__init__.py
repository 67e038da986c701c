"""The command line. A command imports what it needs when it runs, so that help is instant."""

import click

from graphshift.cli.service import demo, serve, worker


@click.group(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="graphshift")
def main() -> None:
    """Infer a directed network from signals that spread over it."""


for command in (serve, worker, demo):
    main.add_command(command)
