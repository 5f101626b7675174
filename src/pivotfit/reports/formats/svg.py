"""A figure as inline SVG with real text, so the browser draws names in any script."""

import math
import warnings
from io import StringIO
from typing import TYPE_CHECKING

from markupsafe import Markup

from pivotfit.names import printable
from pivotfit.reports.document import Figure

if TYPE_CHECKING:  # matplotlib takes half a second to load, so the first figure does that
    import matplotlib.figure

_PHONE_WIDTH = 4.4  # inches
_LEGEND_LETTERS = 56  # that fit across a phone's figure


def picture(figure: Figure, number: int) -> Markup:
    """`figure`, laid out for a page and for a phone. The user's matplotlib settings are neither used nor changed."""
    import matplotlib.style

    with matplotlib.style.context(["default", {"svg.fonttype": "none"}]):
        drawn = figure.draw()
        if figure.dense:
            _rasterise(drawn)
        layouts = {"page": _svg(drawn, f"page {number}")}
        if drawn.get_figwidth() > _PHONE_WIDTH:
            _fit_to_phone(drawn)
            layouts["phone"] = _svg(drawn, f"phone {number}")
    plot = Markup('<div class="plot {}" role="img" aria-label="{}">{}</div>')
    return Markup().join(plot.format(name, printable(figure.description), svg) for name, svg in layouts.items())


def _svg(figure: "matplotlib.figure.Figure", salt: str) -> Markup:
    """The salt makes the ids: the same in each run, and apart from those of a hidden layout, which cannot clip."""
    import matplotlib

    with warnings.catch_warnings(), matplotlib.rc_context({"svg.hashsalt": salt}), StringIO() as buffer:
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")  # browsers do
        figure.savefig(buffer, format="svg", dpi=170, metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
        text = buffer.getvalue()
    return Markup(text[text.index("<svg") :])


def _rasterise(figure: "matplotlib.figure.Figure") -> None:
    for axes in figure.axes:
        axes.set_rasterization_zorder(2.4)  # above lines and points, below spines and text
        axes.set_axisbelow(False)  # or the tick labels would become pixels too
        for line in *axes.get_xgridlines(), *axes.get_ygridlines():
            line.set_alpha(0.5)


def _fit_to_phone(figure: "matplotlib.figure.Figure") -> None:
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
