"""Figures in one style."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import zip_longest
from typing import TYPE_CHECKING, Any

from pivotfit.names import printable, shortened

if TYPE_CHECKING:  # matplotlib takes half a second to load, so the first figure does that
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# The first seven are Okabe and Ito's, which readers with any common colour blindness can tell apart.
PALETTE = (
    *("#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9", "#000000"),
    *("#882255", "#999933", "#5e3cc4", "#8c613c", "#8d99a6"),
)
BLUE, RED, GREEN, ORANGE = PALETTE[:4]
INK, GREY, FAINT = "#1c2733", "#66727f", "#e3e8ed"

WIDTH = 8.6  # inches: at this width a figure's text is the size of the page's small print
_DASHES = ("-", "--", "-.", ":")
_MARKERS = "os^DvPX"


def new_figure(
    rows: int = 1,
    columns: int = 1,
    *,
    height: float = 3.4,
    width: float = WIDTH,
    sharex: bool = False,
    sharey: bool = False,
) -> "tuple[Figure, list[Axes]]":
    """A figure and its axes, row by row. `height` is that of the whole figure, in inches."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(width, height), layout="constrained", facecolor="white")
    every = list(figure.subplots(rows, columns, squeeze=False, sharex=sharex, sharey=sharey).flat)
    for axes in every:
        axes.set_prop_cycle(color=PALETTE)
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[["left", "bottom"]].set_color(GREY)
        axes.tick_params(which="both", color=GREY, labelcolor=INK, labelsize=9)
        axes.grid(color=FAINT, linewidth=0.7)
        axes.set_axisbelow(True)
    return figure, every


def line_look(index: int) -> dict[str, Any]:
    """Arguments of `plot` or `step` that set the line with this index apart from the others."""
    return {"color": PALETTE[index % len(PALETTE)], "linestyle": _DASHES[(index // 4 + index // 12 * 2) % len(_DASHES)]}


def point_look(index: int) -> dict[str, Any]:
    """Arguments of `scatter` that set the group with this index apart from the others."""
    return {"color": PALETTE[index % len(PALETTE)], "marker": _MARKERS[index % len(_MARKERS)]}


def label(text: object, length: int = 32) -> str:
    """A user's text for an axis or a legend: shortened, never read as mathtext, never hidden for a leading "_"."""
    plain = shortened(text, length).replace("$", r"\$")
    return " " + plain if plain.startswith("_") else plain


def labels(texts: Iterable[object], length: int = 32) -> list[str]:
    """A `label` for each text. Texts that shortening would make alike show the place where they differ."""
    wholes = list(map(printable, texts))
    alike: dict[str, list[str]] = defaultdict(list)
    for whole in dict.fromkeys(wholes):
        alike[label(whole, length)].append(whole)
    found = {group[0]: short for short, group in alike.items()}
    for group in (group for group in alike.values() if len(group) > 1):
        first_difference = next(at for at, letters in enumerate(zip_longest(*group)) if len(set(letters)) > 1)
        start = max(first_difference - length // 3, 0)
        parts = [f"…{whole[start : start + length - 2]}…" for whole in group]
        for place, (whole, part) in enumerate(zip(group, parts, strict=True), 1):
            found[whole] = label(part if parts.count(part) == 1 else f"{part} ({place})", 2 * length)
    return [found[whole] for whole in wholes]
