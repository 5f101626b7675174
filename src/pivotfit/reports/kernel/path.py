"""A path in λ or C as columns, words and tables, for the terminal and for its report."""

from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from markupsafe import Markup

from pivotfit.arrays import Floats, Ints
from pivotfit.estimators.kernel_model import KernelModel, prices_of
from pivotfit.estimators.prepared import Prepared
from pivotfit.estimators.sensitivity import Path, path_arrays
from pivotfit.reports.kernel.decision_regions import decision_figure, has_plane
from pivotfit.reports.kernel.model import DIGITS, Table, as_table, evenly_spaced, range_table, unit
from pivotfit.reports.kernel.sensitivity import View, best_rows, model_columns
from pivotfit.reports.shared.cells import between, counted, distinct, exact, number
from pivotfit.reports.shared.figures import BLUE, GREEN, GREY, INK, RED, image, new_figure
from pivotfit.reports.shared.page import render

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FIRST = ("low", "high", "intercept", "slope")
_MOST_MARKED = 40
_MOST_TABULATED = 300
_MOST_VECTORS = 1_000  # pieces; beyond this a figure is smaller as pixels
_PANELS = 6
_WIDE = 20  # a range whose ends differ by this factor gets a log axis


@dataclass(frozen=True, kw_only=True)
class PathView(View):
    path: Path[KernelModel]

    @classmethod
    def of(
        cls, path: Path[KernelModel], data: Prepared, command: str, validation_rows: int = 0, at: float | None = None
    ) -> Self:
        lines, table = path_arrays(path)
        columns = dict(zip(_FIRST, (lines.knots[:-1], lines.knots[1:], lines.intercepts, lines.slopes), strict=True))
        columns |= model_columns(table) | {"at": np.array([between(*ends) for ends in pairwise(lines.knots.tolist())])}
        if at is None and validation_rows:
            at = float(columns["at"][_best_pieces(columns)[-1]])
        return cls(
            path=path,
            data=data,
            base_command=command,
            at=() if at is None else (at,),
            validation_rows=validation_rows,
            columns=columns,
            example=path.at(path.bounds[1] if at is None else at),
            chosen_index=None if at is None else lines.index(at),
        )

    @property
    def held(self) -> dict[str, float]:
        """The parameter that does not move, with its value."""
        lam, C = prices_of(self.example)
        return {"C": C} if self.path.parameter == "lam" else {"lam": lam}

    def outcome(self) -> str:
        ((name, value),), (low, high) = self.held.items(), map(number, self.path.bounds)
        held = "a hard margin" if value == np.inf else f"{name} = {exact(value)}"
        return (
            f"With {held}, the path has {counted(self.count - 1, 'breakpoint')} for {self.path.parameter} from {low} "
            f"to {high}. Its models have {self.sizes()}."
        )

    def pieces(self) -> dict[str, Any]:
        return self.columns | {"command": [self.command(at) for at in self.columns["at"]]}

    def piece_table(self, most: int, *, commands: bool = False) -> Table:
        """At most `most` of the pieces, evenly spaced, each with its command or with only its value of --at."""
        rows, name = evenly_spaced(self.count, most), self.path.parameter
        low, high, intercepts, slopes, at = (self.columns[name][rows] for name in (*_FIRST, "at"))
        ends = distinct([*low, *high], DIGITS)
        ranges = {
            "Piece": rows + 1,
            f"From {name}": ends[: len(rows)],
            f"To {name}": ends[len(rows) :],
            "Optimum": [_line(a, b, name) for a, b in zip(intercepts, slopes, strict=True)],
        }
        last = {"Command": map(self.command, at)} if commands else {"--at": map(exact, at)}
        return as_table(ranges | self.described(rows) | last)

    def size_table(self) -> Table:
        rows = _best_pieces(self.columns)
        return as_table(self.described(rows) | {"Command": map(self.command, self.columns["at"][rows])})


def _best_pieces(columns: dict[str, Any]) -> Ints:
    return best_rows(columns, -columns["low"] / columns["high"])


def _line(intercept: float, slope: float, name: str) -> str:
    """As in "42.67 + 261.5·lam". A term that is only a rounding error is left out."""
    terms, noise = ((intercept, ""), (slope, f"·{name}")), 1e-11 * max(abs(intercept), abs(slope))
    return " + ".join(number(value, DIGITS) + factor for value, factor in terms if abs(value) > noise) or "0"


def path_report(view: PathView) -> str:
    return render(
        "kernel/path.html",
        view=view,
        short=view.count <= _MOST_MARKED,
        optimum=_optimum_figure(view),
        models=_model_figure(view),
        decisions=decision_figure(view.data, _panels(view)) if has_plane(view.data) else None,
        ranges=None if view.chosen is None else range_table(view.chosen),
        pieces=view.piece_table(_MOST_TABULATED, commands=True),
    )


def _optimum_figure(view: PathView) -> Markup:
    """Ragona's Figures 2 and 3: z* and m* against the parameter."""
    columns, knots = view.columns, _knots(view)
    figure, every = new_figure(1, 1 + ("margin" in columns), height=3.1)
    # A few pieces are drawn as the paper draws them, on a linear axis, which a long last piece must not fill.
    short = view.count <= _MOST_MARKED
    end = min(knots[-1], 1.7 * knots[-2]) if short and view.count > 1 else knots[-1]
    t = np.union1d(knots[:-1], np.geomspace(knots[0] or knots[1] / 100, end, 200))  # lines bend on a log axis
    piece = np.searchsorted(knots[1:-1], t)
    optimum = columns["intercept"][piece] + columns["slope"][piece] * t
    every[0].plot(t, optimum, color=BLUE)
    if short:
        every[0].plot(knots[1:-1], optimum[np.isin(t, knots[1:-1])], "o", color=BLUE, markersize=4)
    if "margin" in columns:
        _steps(every[1], view, columns["margin"].round(9), RED)
    for axes, title in zip(every, ("The optimum z*", "The largest margin m*"), strict=False):
        _finish(axes, view, title, (knots[0], end), logarithmic=not short)
    return image(figure, "The optimum and the margin along the path", "svg" if view.count < _MOST_VECTORS else "png")


def _model_figure(view: PathView) -> Markup:
    columns, headings = view.columns, view.headings
    figure, (left, right) = new_figure(1, 2, height=3.1)
    _steps(left, view, columns["centres"], GREEN)
    left.locator_params("y", integer=True, min_n_ticks=1)
    _finish(left, view, headings["centres"], view.path.bounds)
    _steps(right, view, columns["training_errors"] / len(view.data.X), BLUE, "training")
    if view.validation_rows:
        _steps(right, view, columns["validation_errors"] / view.validation_rows, RED, "validation")
        right.legend(frameon=False, fontsize=9)
    right.yaxis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")
    _finish(right, view, "Errors" if view.validation_rows else headings["training_errors"], view.path.bounds)
    for axes in left, right:
        top = axes.get_ylim()[1]
        axes.set_ylim(-0.03 * top, top)
    return image(figure, "Centres and errors along the path", "svg" if view.count < _MOST_VECTORS else "png")


def _knots(view: PathView) -> Floats:
    return np.append(view.columns["low"], view.path.bounds[1])


def _steps(axes: "Axes", view: PathView, values: Floats, colour: str, name: str | None = None) -> None:
    width = 1.7 if view.count <= _MOST_MARKED else 1.1
    axes.plot(_knots(view), np.append(values, values[-1]), drawstyle="steps-post", color=colour, lw=width, label=name)


def _finish(axes: "Axes", view: PathView, title: str, window: tuple[float, float], logarithmic: bool = True) -> None:
    """Label the axes, and mark the chosen model and any few breakpoints."""
    knots = _knots(view)
    if logarithmic and knots[0] == 0 and knots[-1] > _WIDE * knots[1]:
        axes.set_xscale("symlog", linthresh=10 ** np.ceil(np.log10(knots[1])))
    elif logarithmic and knots[-1] > _WIDE * knots[0] > 0:
        axes.set_xscale("log")
    axes.minorticks_off()
    axes.xaxis.set_major_formatter("{x:g}")
    if view.count <= _MOST_MARKED:
        axes.grid(visible=False, axis="x")
        for t in knots[1:-1]:
            axes.axvline(t, color=GREY, linewidth=0.6, linestyle=":", zorder=1)
    if view.chosen is not None:
        axes.axvline(getattr(view.chosen, view.path.parameter), color=INK, linewidth=0.9, linestyle="--")
    axes.set(xlabel=view.path.parameter, xlim=window)
    axes.set_title(title, loc="left", fontsize=10)


def _panels(view: PathView) -> list[tuple[str, KernelModel]]:
    """Models from end to end of the path, the chosen one among them."""
    shown = evenly_spaced(view.count, _PANELS)
    if view.chosen_index is not None:
        shown[np.abs(shown - view.chosen_index).argmin()] = view.chosen_index
    panels = []
    for piece in shown:
        chosen = piece == view.chosen_index
        model = view.example if chosen else view.path.at(view.columns["at"][piece])
        value, size = getattr(model, view.path.parameter), counted(len(model.support_), unit(model))
        panels.append((f"{view.path.parameter} {exact(value)}\n{size}{' (chosen)' if chosen else ''}", model))
    return panels
