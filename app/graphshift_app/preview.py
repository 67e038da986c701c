"""The first rows of a table, and what each of its columns is taken for."""

from contextlib import suppress
from typing import Any

from pydantic import BaseModel, Field

from graphshift.errors import GraphshiftError
from graphshift.io import Kind, Role, Upload, preview_columns
from graphshift.io.messages import clip
from graphshift.options import Options

SHOWN_ROWS = 8  # Enough to recognise a table.
SHOWN_COLUMNS = 200  # Past these, only the columns that say what a row is are shown.


class Column(BaseModel):
    name: str
    role: Role | None = Field(description="Null if it is ambiguous, or in a table of responses.")
    cells: list[str] = Field(description="Its first cells; a gap is empty.")


class Preview(BaseModel):
    columns: list[Column] = Field(description="Those of text first. A long table is shown wide.")
    more_columns: int = Field(description="How many are not shown.")


def preview(upload: Upload, kind: Kind, nodes: Upload | None, options: Options) -> Preview | None:
    """None for a file that cannot be read: the reader says why."""
    with suppress(GraphshiftError):
        columns = preview_columns(upload, kind, nodes, options)
        shown = [
            Column(name=name, role=role, cells=[*map(_text, cells[:SHOWN_ROWS])])
            for k, (name, role, cells) in enumerate(columns)
            if k < SHOWN_COLUMNS or role not in (None, "node", "unused")
        ]
        return Preview(columns=shown, more_columns=len(columns) - len(shown))
    return None


def _text(cell: Any) -> str:
    return clip(cell) if isinstance(cell, str) else f"{cell:.12g}".replace("nan", "")
