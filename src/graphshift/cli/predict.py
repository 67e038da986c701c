"""`graphshift predict`: from a saved result to the effect of a move."""

import click

from graphshift.errors import InvalidInputError
from graphshift.io.exports import as_csv
from graphshift.result import Result


@click.command(context_settings={"ignore_unknown_options": True})  # A label may start with "-".
@click.argument("result", type=click.Path(exists=True, dir_okay=False))
@click.argument("moves", nargs=-1, required=True, metavar="NODE=CHANGE...")
def predict(result: str, moves: tuple[str, ...]) -> None:
    """Print the change in every node, with a 95% interval, if some are moved.

    RESULT is a JSON or npz file that `graphshift infer --out` wrote. A move is as in raf=-1.
    """
    changes = Result.load(result).predict(dict(map(_move, moves)))
    rows = ((label, *vars(change).values()) for label, change in changes.items())
    click.echo(as_csv(("node", "change", "low", "high"), rows), nl=False)


def _move(text: str) -> tuple[str, float]:
    label, _, change = text.rpartition("=")
    try:
        return label, float(change)
    except ValueError:
        raise InvalidInputError(f"{text[:80]!r} is not a move such as raf=-1.") from None
