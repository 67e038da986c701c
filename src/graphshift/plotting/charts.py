"""Heat maps and residuals. Each returns the inches that it takes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.patches import Rectangle

from graphshift.aliases import Array
from graphshift.errors import InvalidInputError
from graphshift.plotting.lettering import POINTS, Lettering
from graphshift.record import Residuals

POSITIVE, NEGATIVE, CHOSEN, GREY = "#0072b2", "#d55e00", "#f0e442", "#5b6878"  # Okabe and Ito's.
FONT_SIZE, SMALLEST_FONT = 8.0, 4.0  # Points.
MAX_LABELS = 200  # Along a side; of more, every so many are labelled.
LEAST_SIDE, BAR_ROOM = 3.2, 1.5  # Inches: of a matrix, and beside it for the colour bar.
_COLOURS = LinearSegmentedColormap.from_list("effects", [NEGATIVE, "white", POSITIVE], N=255)


def heat_map(
    axes: Any,
    matrix: Array,
    title: str,
    nodes: Sequence[str],
    chosen: str | None,
    letters: Lettering,
    room: float | None = None,
) -> Array:
    """The entries off the diagonal set the colours, which a strong diagonal would wash out."""
    n, diagonal = len(nodes), matrix.diagonal()
    high = np.abs(matrix - np.diag(diagonal)).max() or np.abs(diagonal).max() or 1
    image = axes.imshow(matrix, cmap=_COLOURS, vmin=-high, vmax=high, interpolation="none")
    ends = ("neither", "min", "max", "both")[(matrix.min() < -high) + 2 * (matrix.max() > high)]
    bar = axes.figure.colorbar(image, ax=axes, shrink=0.7, extend=ends)
    bar.ax.tick_params(labelsize=FONT_SIZE)
    if ends != "neither":
        extreme = diagonal[np.abs(diagonal).argmax()]
        bar.set_label(f"Clipped: the diagonal reaches {extreme:.3g}", size=FONT_SIZE)

    ticks = range(0, n, -(-n // MAX_LABELS))
    labels = [letters(nodes[k]) for k in ticks]
    longest, line = letters.extents(labels, FONT_SIZE).max(axis=0) / POINTS
    side = max(len(ticks) * line, LEAST_SIDE)
    size = FONT_SIZE * min(1, room / (len(ticks) * line + longest + 0.6)) if room else FONT_SIZE
    if size >= SMALLEST_FONT:
        axes.set_xticks(ticks, labels, rotation=90, size=size, **letters.style)
        axes.set_yticks(ticks, labels, size=size, **letters.style)
    axes.tick_params(length=0)
    axes.set(xlabel="Cause", ylabel="Effect")
    axes.set_title(title, size=10)
    if chosen is not None:
        k = nodes.index(chosen) - 0.5
        for band in (((k, -0.5), 1, n), ((-0.5, k), n, 1)):
            axes.add_patch(Rectangle(*band, fill=False, linewidth=0.8))
    return np.array([side + longest + BAR_ROOM, side + longest])


def residual_bars(axes: Any, residuals: Residuals, letters: Lettering) -> Array:
    """The misfit of each process."""
    misfits = residuals.covariance
    if not misfits:
        raise InvalidInputError("figure: this result has no processes, and so no residuals.")
    names = residuals.labels or [f"Process {k}" for k in range(1, len(misfits) + 1)]
    ticks = range(0, len(misfits), -(-len(misfits) // MAX_LABELS))
    labels = [letters(names[k]) for k in ticks]
    axes.barh(range(len(misfits)), misfits, color=GREY)
    axes.set_yticks(ticks, labels, size=FONT_SIZE, **letters.style)
    axes.set(xlabel="Relative misfit of the output covariance", ylim=(len(misfits) - 0.4, -0.6))
    axes.set_title("Residuals", size=10)
    axes.spines[["top", "right"]].set_visible(False)
    longest, line = letters.extents(labels, FONT_SIZE).max(axis=0) / POINTS
    return np.array([LEAST_SIDE + longest, 1.3 * line * len(ticks)])
