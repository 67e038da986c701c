"""The first rows of a table, and what each of its columns is taken for."""

from contextlib import ExitStack, suppress
from typing import Any

from pydantic import BaseModel, Field

from graphshift.errors import GraphshiftError
from graphshift.io import Upload
from graphshift.io.messages import clip
from graphshift.io.tables.columns import Kind
from graphshift.io.tables.headers import Role
from graphshift.io.tables.opening import Opener
from graphshift.options import Options

SHOWN_ROWS = 8  # Enough to recognise a table.
SHOWN_COLUMNS = 200  # Of the nodes; every other column is shown.


class Column(BaseModel):
    name: str
    role: Role | None = Field(description="Null if it is ambiguous, or in a table of responses.")
    cells: list[str] = Field(description="Its first cells; a gap is empty.")


class Preview(BaseModel):
    columns: list[Column] = Field(description="Those of text first. A long table is shown wide.")
    more_columns: int = Field(description="How many are not shown.")


def preview(upload: Upload, kind: Kind, nodes: Upload | None, options: Options) -> Preview | None:
    """None for a file that cannot be read: the reader says why."""
    with suppress(GraphshiftError), ExitStack() as files:
        sheet, roles = Opener(files, nodes, options, 1, 0).preview(upload, kind)
        values, side = sheet.first
        header = sheet.table.columns or tuple(map(str, range(values.shape[1])))
        usual: Role | None = None if sheet.table.columns else "node"
        columns = [
            Column(name=name, role=roles.get(name, usual), cells=[*map(_text, own[:SHOWN_ROWS])])
            for k, (name, own) in enumerate([*side.items(), *zip(header, values.T, strict=True)])
            if k < len(side) + SHOWN_COLUMNS or roles.get(name) not in (None, "node", "unused")
        ]
        return Preview(columns=columns, more_columns=len(side) + len(header) - len(columns))
    return None


def _text(cell: Any) -> str:
    return clip(cell) if isinstance(cell, str) else f"{cell:.12g}".replace("nan", "")
