"""The report of a path: in λ, in C, or over a regression's quantile."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from pivotfit.arrays import Floats, Ints
from pivotfit.errors import Option, Words
from pivotfit.estimators.sensitivity import Path
from pivotfit.reports.document import Columns, Document, Explanation, Figure, PageOnly, Section, Table, Text, records
from pivotfit.reports.shared.cells import counted, distinct, exact, number, span
from pivotfit.reports.shared.figures import BLUE, GREEN, GREY, INK, RED, labels, line_look, new_figure
from pivotfit.reports.subjects.estimators.kernel import DIGITS, evenly_spaced
from pivotfit.reports.subjects.sensitivity import Models, Place, rerun

if TYPE_CHECKING:
    import matplotlib.figure
    from matplotlib.axes import Axes

_MOST_PRINTED = 25
_MOST_MARKED = 40  # pieces; a path of so few shows each breakpoint
_MOST_VECTORS = 1_000  # pieces; beyond this a figure is smaller as pixels
_PANELS, _MOST_LINES = 6, 12
_WIDE = 20  # a range whose ends differ by this factor gets a log axis


def describe(path: Path[Any], X: Any = None, y: Any = None, *, at: float | None = None) -> Document:
    """`at` chooses a model. The best model of each size, and the chosen one, are judged on `X` and `y`."""
    at = path.chosen if at is None else at
    models = _PathModels(path, None if at is None else (at,), X, y)
    name, breakpoints = path.parameter, counted(models.count - 1, "breakpoint")
    ((held, value),) = models.held.items()
    holding = "a hard margin" if value == np.inf else f"{held} = {number(value, DIGITS)}"
    outcome = (
        f"With {holding}, the path has {breakpoints} for {name} from {span(*path.bounds)}. "
        f"Its models have {models.sizes()}."
    )
    line = {"parameter": name, "bounds": path.bounds, "held": models.held, "breakpoints": path.breakpoints}
    return Document(
        f"Every optimal model along {name}",
        subtitle=models.setting(),
        headline=models.choice() or outcome,
        sections=[
            Section("", [*models.chosen_blocks(), Text(outcome) if models.chosen else None, *models.legend()]),
            _optimum_section(models),
            Section("The models", [_size_figure(models), PageOnly(partial(_coefficients, models))]),
            models.size_section() if path.validation_rows or X is not None else None,
            Section("Decision regions along the path", [PageOnly(lambda: [models.decisions(_panels(models))])]),
            _piece_section(models),
            *models.last_sections(),
        ],
        data=lambda: line | {"pieces": records(models.pieces())} | models.json(),
        sheets={"Pieces": models.pieces},
    )


@dataclass(frozen=True, eq=False)
class _PathModels(Models):
    traced: Path[Any]

    def index(self, place: Place) -> int:
        return self.traced.arrays.lines.index(*place)

    def best_places(self) -> list[Place]:
        """A regression counts no errors, so it gets an even spread."""
        best: list[Place] = [(place,) for place in self.traced.arrays.best_places()]
        return best or [self.place(piece) for piece in evenly_spaced(self.count, _MOST_LINES)]

    def sparse_end(self) -> Place:
        return self.place(self.count - 1 if self.traced.parameter == "lam" else 0)

    @property
    def parameters(self) -> tuple[str, ...]:
        return (self.traced.parameter,)

    def place(self, piece: int) -> Place:
        return (self.traced.arrays.lines.short_place(piece),)

    @property
    def knots(self) -> Floats:
        return self.traced.arrays.lines.knots

    @cached_property
    def held(self) -> dict[str, float]:
        """The parameter that does not move, with its value."""
        options = vars(self.example)
        name = "lam" if self.traced.parameter != "lam" else "C" if {"C", "C_"} & options.keys() else "quantile"
        is_other_loss = name == "quantile" and options.get("loss", "quantile") != "quantile"
        return {"C": 1.0} if is_other_loss else {name: options.get(f"{name}_", options.get(name))}

    def pieces(self) -> Columns:
        lines, places = self.traced.arrays.lines, [self.place(piece) for piece in range(self.count)]
        ends = {"low": self.knots[:-1], "high": self.knots[1:], "intercept": lines.intercepts, "slope": lines.slopes}
        return ends | self.columns | {"at": [at for (at,) in places], "command": list(map(rerun, places))}


def _piece_section(models: _PathModels) -> Section:
    short = _piece_table(models, evenly_spaced(models.count, _MOST_PRINTED))
    remark = f"{_MOST_PRINTED} of {models.count:,} pieces, evenly spaced. The saved tables hold them all. "
    return Section(
        "The pieces",
        [
            short,
            Text(
                Words(
                    remark * (models.count > _MOST_PRINTED),
                    "For a piece's model, give its value to ",
                    Option("at"),
                    ".",
                ),
                aside=True,
            ),
        ],
    )


def _piece_table(models: _PathModels, pieces: Ints) -> Table:
    name, lines = models.traced.parameter, models.traced.arrays.lines
    ends = distinct([*models.knots[pieces], *models.knots[pieces + 1]], DIGITS)
    ranges = {
        "Piece": pieces + 1,
        f"From {name}": ends[: len(pieces)],
        f"To {name}": ends[len(pieces) :],
        "Optimum": [_line(lines.intercepts[piece], lines.slopes[piece], name) for piece in pieces],
    }
    return Table(ranges | models.described(pieces) | {"At": [exact(*models.place(piece)) for piece in pieces]})


def _line(intercept: float, slope: float, name: str) -> str:
    """As in "42.67 + 261.5·lam". A term that is only a rounding error is left out."""
    terms, noise = ((intercept, ""), (slope, f"·{name}")), 1e-11 * max(abs(intercept), abs(slope))
    written = " + ".join(number(value, DIGITS) + factor for value, factor in terms if abs(value) > noise)
    return written.replace("+ -", "- ") or "0"


def _optimum_section(models: _PathModels) -> Section:
    name = models.traced.parameter
    how = f"Between two breakpoints one model stays optimal, and the optimum is linear in {name}. Nothing is on a grid."
    is_cut = _window(models) < models.knots[-1]
    caption = "A dashed line marks the chosen model. " * bool(models.chosen) + (
        f"The last piece runs on to {name} = {number(models.knots[-1])}." if is_cut else ""
    )
    figure = Figure(partial(_draw_optimum, models), "The optimum along the path", caption, _is_dense(models))
    return Section("The optimum", [Explanation(how), figure])


def _is_dense(models: _PathModels) -> bool:
    return models.count >= _MOST_VECTORS


def _window(models: _PathModels) -> float:
    """A few pieces are drawn as the paper draws them, on a linear axis, which a long last piece must not fill."""
    knots = models.knots
    return float(min(knots[-1], 1.7 * knots[-2]) if 1 < models.count <= _MOST_MARKED else knots[-1])


def _draw_optimum(models: _PathModels) -> "matplotlib.figure.Figure":
    """Ragona's Figures 2 and 3: z* and m* against the parameter."""
    lines, knots, end, is_short = (
        models.traced.arrays.lines,
        models.knots,
        _window(models),
        models.count <= _MOST_MARKED,
    )
    figure, every = new_figure(1, 1 + ("margin" in models.columns), height=3.1)
    t = np.union1d(knots[:-1], np.geomspace(knots[0] or knots[1] / 100, end, 200))  # lines bend on a log axis
    piece = np.searchsorted(knots[1:-1], t)
    optimum = lines.intercepts[piece] + lines.slopes[piece] * t
    every[0].plot(t, optimum, color=BLUE)
    if is_short:
        every[0].plot(knots[1:-1], optimum[np.isin(t, knots[1:-1])], "o", color=BLUE, markersize=4)
    if "margin" in models.columns:
        _steps(every[1], models, models.columns["margin"].round(9), RED)
    for axes, title in zip(every, ("The optimum", "The largest margin m"), strict=False):
        _finish(axes, models, title, end, logarithmic=not is_short)
    return figure


def _size_figure(models: _PathModels) -> Figure:
    return Figure(partial(_draw_sizes, models), "The size and the errors along the path", dense=_is_dense(models))


def _draw_sizes(models: _PathModels) -> "matplotlib.figure.Figure":
    columns, headings, path = models.columns, models.headings, models.traced
    figure, every = new_figure(1, 1 + ("training_errors" in columns), height=3.1)
    _steps(every[0], models, columns["centres"], GREEN)
    every[0].locator_params("y", integer=True, min_n_ticks=1)
    _finish(every[0], models, headings["centres"])
    for axes in every[1:]:
        _steps(axes, models, columns["training_errors"] / path.rows, BLUE, "training")
        if path.validation_rows:
            _steps(axes, models, columns["validation_errors"] / path.validation_rows, RED, "validation")
            axes.legend(frameon=False, fontsize=9)
        axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")
        _finish(axes, models, "Errors" if path.validation_rows else headings["training_errors"])
    for axes in every:
        top = axes.get_ylim()[1]
        axes.set_ylim(-0.03 * top, top)
    return figure


def _coefficients(models: _PathModels) -> list[Figure]:
    """Of a model on a fixed list of columns: a regression's features, or learned centres."""
    if models.is_kernel:
        return []
    pieces = evenly_spaced(models.count, _MOST_MARKED)
    places = [models.place(piece) for piece in pieces]
    values = np.array([np.ravel(models.estimator_at(place).coef_) for place in places])
    is_learned = models.unit == "centre"
    names = models.example.get_feature_names_out() if is_learned else models.fitted.names
    largest = np.argsort(-np.abs(values).max(axis=0), kind="stable")[:_MOST_LINES]

    def draw() -> "matplotlib.figure.Figure":
        figure, (axes,) = new_figure(height=3.8)
        for index, (column, name) in enumerate(zip(largest, labels(names[at] for at in largest), strict=True)):
            axes.plot(places, values[:, column], marker=".", label=name, **line_look(index))
        _finish(axes, models, "The largest coefficients")
        figure.legend(loc="outside right upper", frameon=False, fontsize=9)
        return figure

    caption = f"At {len(pieces)} of the {counted(models.count, 'piece')}. The lines only join them."
    return [Figure(draw, "The coefficients along the path", caption)]


def _steps(axes: "Axes", models: _PathModels, values: Floats, colour: str, name: str | None = None) -> None:
    width = 1.7 if models.count <= _MOST_MARKED else 1.1
    axes.plot(models.knots, np.append(values, values[-1]), drawstyle="steps-post", color=colour, lw=width, label=name)


def _finish(axes: "Axes", models: _PathModels, title: str, end: float | None = None, logarithmic: bool = True) -> None:
    """Label the axes, and mark the chosen model and any few breakpoints."""
    knots, logarithmic = models.knots, logarithmic and models.traced.parameter != "quantile"
    if logarithmic and knots[0] == 0 and knots[-1] > _WIDE * knots[1]:
        axes.set_xscale("symlog", linthresh=10 ** np.ceil(np.log10(knots[1])))
    elif logarithmic and knots[-1] > _WIDE * knots[0] > 0:
        axes.set_xscale("log")
    axes.minorticks_off()
    axes.xaxis.set_major_formatter("{x:g}")
    if models.count <= _MOST_MARKED:
        axes.grid(visible=False, axis="x")
        for t in knots[1:-1]:
            axes.axvline(t, color=GREY, linewidth=0.6, linestyle=":", zorder=1)
    if models.chosen:
        axes.axvline(models.chosen[0], color=INK, linewidth=0.9, linestyle="--")
    axes.set(xlabel=models.traced.parameter, xlim=(knots[0], end or knots[-1]))
    axes.set_title(title, loc="left", fontsize=10)


def _panels(models: _PathModels) -> list[Place]:
    """Places from end to end of the path, the chosen one among them."""
    pieces = evenly_spaced(models.count, _PANELS)
    places = [models.place(piece) for piece in pieces]
    if models.chosen:
        places[np.abs(pieces - models.index(models.chosen)).argmin()] = models.chosen
    return places
