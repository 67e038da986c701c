"""A result in words, for a terminal and for a notebook."""

from html import escape

from graphshift.record import Edge, Record

SHOWN_EDGES = 10  # A summary fits on one screen.
SHOWN_REPAIRS = 5
_HEADER = ("source", "", "target", "weight", "std_error", "q_value")


def text_summary(result: Record, edges: int = SHOWN_EDGES) -> str:
    lines = [*filter(None, [result.reading]), _headline(result), *_remarks(result)]
    rows = _rows(result, edges)
    if rows:
        table = [_HEADER, *rows]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines += ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in table]
        lines += [f"  {line}" for line in _footer(result, edges)]
    return "\n".join(lines)


def html_summary(result: Record) -> str:
    def tag(name: str, texts: list[str] | tuple[str, ...]) -> str:
        return "".join(f"<{name}>{escape(text)}</{name}>" for text in texts)

    rows = "".join(f"<tr>{tag('td', row)}</tr>" for row in _rows(result, SHOWN_EDGES))
    table = f"<table><tr>{tag('th', _HEADER)}</tr>{rows}</table>" if rows else ""
    parts = (
        tag("strong", [_headline(result)]),
        f"<ul>{tag('li', _remarks(result))}</ul>",
        table,
        tag("p", _footer(result, SHOWN_EDGES)),
    )
    # The classes keep Jupyter from typesetting a label with dollar signs as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _headline(result: Record) -> str:
    count, family = len(result.edges), result.filter_model.family
    model = f", {family} filter" if family else ""
    edges = f"{count:,} edge{'s' * (count != 1)}"
    return f"{result.verdict.capitalize()}: {edges} among {len(result.nodes):,} nodes{model}."


def _remarks(result: Record) -> list[str]:
    repairs = result.provenance.get("repairs", [])
    lines = [f"Doubt ({reason.code}): {reason.message}" for reason in result.reasons]
    lines += [f"Note ({note.code}): {note.message}" for note in result.notes]
    lines += [f"Repair: {repair}" for repair in repairs[:SHOWN_REPAIRS]]
    if len(repairs) > SHOWN_REPAIRS:
        lines.append(f"The provenance lists {len(repairs) - SHOWN_REPAIRS} more repairs.")
    return lines


def _rows(result: Record, count: int) -> list[tuple[str, ...]]:
    def row(edge: Edge) -> tuple[str, ...]:
        errors = ("" if v is None else f"{v:.2g}" for v in (edge.std_error, edge.q_value))
        arrow = "--" if edge.direction_open else "->"
        return edge.source, arrow, edge.target, f"{edge.weight:.4g}", *errors

    return [row(edge) for edge in sorted(result.edges, key=lambda e: -abs(e.weight))[:count]]


def _footer(result: Record, shown: int) -> list[str]:
    more = len(result.edges) - shown
    return [f"and {more:,} weaker edge{'s' * (more != 1)}"] * (more > 0)
