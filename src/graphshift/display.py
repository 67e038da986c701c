"""A result in words, for a terminal and for a notebook."""

from html import escape

from graphshift.record import Edge, Record

SHOWN_EDGES = 10  # A summary fits on one screen.
SHOWN_REPAIRS = 5  # More would push the edges off it.
_HEADER = ("source", "", "target", "weight", "std_error", "confidence", "lag")


def text_summary(result: Record, edges: int = SHOWN_EDGES) -> str:
    lines = [*filter(None, [result.reading]), _headline(result), *_remarks(result)]
    if table := _table(result, edges):
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines += ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in table]
        lines += [f"  {line}" for line in _footer(result, edges)]
    return "\n".join(lines)


def html_summary(result: Record) -> str:
    def tag(name: str, texts: list[str] | tuple[str, ...]) -> str:
        return "".join(f"<{name}>{escape(text)}</{name}>" for text in texts)

    cells = enumerate(_table(result, SHOWN_EDGES))
    rows = "".join(f"<tr>{tag('td' if k else 'th', row)}</tr>" for k, row in cells)
    parts = (
        tag("p", [result.reading] if result.reading else []),
        tag("strong", [_headline(result)]),
        f"<ul>{tag('li', _remarks(result))}</ul>",
        rows and f"<table>{rows}</table>",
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
    """Of the doubts, the likeliest cause is spelt out, and the others are named."""
    repairs = result.provenance.get("repairs", [])
    lines = [result.usability] if result.usability else []
    lines += [f"Doubt ({reason.code}): {reason.message}" for reason in result.reasons[:1]]
    if len(result.reasons) > 1:
        lines.append(f"Also in reasons: {', '.join(r.code for r in result.reasons[1:])}.")
    if (held := result.held_out) and not result.usability:
        lines.append(
            f"On held-out {held.of}, it explains {held.explained:.0%}; "
            f"a model without edges, {held.baseline:.0%}."
        )
    lines += [f"Note ({note.code}): {note.message}" for note in result.notes]
    lines += [f"Group {label}: {_headline(group)}" for label, group in result.groups.items()]
    if result.groups:
        names = [f"{d.source} -> {d.target}" for d in result.differences[:SHOWN_EDGES]]
        lines.append(
            f"Edges that differ ({len(result.differences)}): {', '.join(names) or 'none'}."
        )
    lines += [f"Repair: {repair}" for repair in repairs[:SHOWN_REPAIRS]]
    if len(repairs) > SHOWN_REPAIRS:
        lines.append(f"The provenance lists {len(repairs) - SHOWN_REPAIRS} more repairs.")
    return lines


def _table(result: Record, count: int) -> list[tuple[str, ...]]:
    """A header and the strongest edges, without the columns that none of them has."""

    def row(edge: Edge) -> tuple[str, ...]:
        numbers = zip((edge.std_error, edge.confidence, edge.lag), (".2g", ".2f", "d"), strict=True)
        cells = ("" if value is None else format(value, form) for value, form in numbers)
        arrow = "--" if edge.direction_open else "->"
        return edge.source, arrow, edge.target, f"{edge.weight:.4g}", *cells

    rows = [row(edge) for edge in sorted(result.edges, key=lambda e: -abs(e.weight))[:count]]
    columns = [column for column in zip(_HEADER, *rows, strict=True) if any(column[1:])]
    return list(zip(*columns, strict=True))


def _footer(result: Record, shown: int) -> list[str]:
    more = len(result.edges) - shown
    return [f"and {more:,} weaker edge{'s' * (more != 1)}"] if more > 0 else []
