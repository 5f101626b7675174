"""Figures in one style. They are SVG with real text, so the browser draws names in any script."""

import base64
import math
import warnings
from collections import defaultdict
from collections.abc import Iterable
from io import BytesIO
from itertools import zip_longest
from typing import TYPE_CHECKING, Any, Literal

from markupsafe import Markup

from pivotfit.tables.names import printable, shortened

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
_PHONE_WIDTH = 4.4
_LEGEND_LETTERS = 56  # that fit across a phone's figure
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
    """A figure and its axes, row by row. `height` is that of the whole figure, in inches.

    This sets aside the user's matplotlibrc for the rest of the process, which is a command's own.
    """
    import matplotlib
    from matplotlib.figure import Figure

    matplotlib.rcdefaults()
    matplotlib.rc("svg", fonttype="none", hashsalt="pivotfit")  # a fixed salt gives the same file each time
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


def image(figure: "Figure", description: str, kind: Literal["svg", "png"] = "svg") -> Markup:
    """A <picture> of `figure`, laid out for a page and for a phone. With "png", thousands of marks become pixels."""
    if kind == "png":
        for axes in figure.axes:
            axes.set_rasterization_zorder(2.4)  # above lines and points, below spines and text
            axes.set_axisbelow(False)  # or the tick labels would become pixels too
            for line in *axes.get_xgridlines(), *axes.get_ygridlines():
                line.set_alpha(0.5)
    width, wide = 100 * figure.get_figwidth(), _data_url(figure)
    source = Markup()
    if figure.get_figwidth() > _PHONE_WIDTH:
        _fit_to_phone(figure)
        source = Markup('<source media="screen and (max-width: 600px)" srcset="{}">').format(_data_url(figure))
    picture = Markup('<picture>{}<img class="plot" style="width:{:.0f}px" alt="{}" src="{}"></picture>')
    return picture.format(source, width, description, wide)


def _data_url(figure: "Figure") -> str:
    buffer = BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")  # browsers do
        figure.savefig(buffer, format="svg", dpi=170, metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(buffer.getvalue()).decode()


def _fit_to_phone(figure: "Figure") -> None:
    """Stack the panels that stood side by side, and put the figure's legend above them."""
    panels = [(axes, spec) for axes in figure.axes if axes.get_visible() and (spec := axes.get_subplotspec())]
    rows, columns = panels[0][1].get_gridspec().get_geometry()
    count, height = max(spec.num1 for _, spec in panels) + 1, figure.get_figheight()
    if columns > 1:
        across = 1 if count <= 3 else 2
        down = math.ceil(count / across)
        grid = figure.add_gridspec(down, across)
        for axes, spec in panels:
            axes.set_subplotspec(grid[spec.num1])
            if axes.get_shared_y_axes().joined(axes, panels[0][0]):  # only the left column names a shared axis
                axes.tick_params(labelleft=spec.num1 % across == 0)
                axes.set_ylabel(panels[0][0].get_ylabel() if spec.num1 % across == 0 else "")
        height *= 0.85 * down / rows
    for legend in figure.legends[:]:
        names = [text.get_text() for text in legend.get_texts()]
        across = max(_LEGEND_LETTERS // (max(map(len, names), default=0) + 7), 1)
        legend.remove()
        handles = filter(None, legend.legend_handles)
        figure.legend(list(handles), names, loc="outside upper center", ncols=across, frameon=False, fontsize=9)
        height += 0.2 * (math.ceil(len(names) / across) - 1)
    figure.set_size_inches(_PHONE_WIDTH, height)
